"""Where jobs stand, and how long they will take."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from evalcore.jobs.job import Arguments, Job, JobKind
from evalcore.store.index import Index
from evalcore.store.refs import from_json

_RECENT = 60
State = Literal["new", "queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class JobStatus:
    key: str
    kind: str
    label: str
    state: State = "new"
    share: float = 0.0
    step: str = ""
    error: str | None = None
    seconds: float | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


def share_done(statuses: Sequence[JobStatus]) -> float:
    """Return a share from 0 to 1. A job that failed is as far as it will get."""
    shares = [min(1.0, max(0.0, status.share)) if status.active else 1.0 for status in statuses]
    return sum(shares) / max(1, len(shares))


def current_step(statuses: Sequence[JobStatus]) -> str:
    running = next((status for status in statuses if status.state == "running"), None)
    return f"{running.label}: {running.step}".rstrip(": ") if running else "Waiting for a worker"


def estimate_seconds(index: Index, jobs: Sequence[Job[Any]], workers: int) -> float | None:
    """Correct each kind's own guess by the jobs of that kind that the study has finished."""
    paces = {kind: _paces(index, kind) for kind in {job.kind for job in jobs}}
    seconds = []
    for job in jobs:
        seen = paces[job.kind].get(_variant(job.arguments))
        if not seen and not job.kind.seconds:
            if job.quick:
                continue
            return None
        seconds.append(_guess(job.kind, job.arguments) * median(seen or [1.0]))
    return max([sum(seconds) / max(1, workers), *seconds])


def _paces(index: Index, kind: JobKind[Any]) -> dict[tuple[str, ...], list[float]]:
    """Return the time taken over time guessed, for each variant of this kind of job."""
    paces = defaultdict(list)
    done = "SELECT arguments, seconds FROM jobs WHERE task = ? AND state = 'done' ORDER BY queued DESC"
    for text, seconds in index.query(f"{done} LIMIT ?", kind.name, _RECENT):
        arguments = from_json(json.loads(text))
        if arguments.keys() == kind.signature.parameters.keys() - {"progress", *kind.unstored}:
            paces[_variant(arguments)].append(seconds / _guess(kind, arguments))
    return paces


def _guess(kind: JobKind[Any], arguments: Arguments) -> float:
    return max(kind.seconds(arguments), 1e-3) if kind.seconds else 1.0


def _variant(arguments: Arguments) -> tuple[str, ...]:
    """Text settings name the model or method, and those differ far more in cost than numbers do."""
    return tuple(value for value in arguments.values() if isinstance(value, str))


def in_words(seconds: float) -> str:
    """Say a time no more exactly than an estimate deserves."""
    if seconds < 8:
        return "a few seconds"
    if seconds < 90:
        return f"about {10 * round(seconds / 10)} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.0f} hours"
