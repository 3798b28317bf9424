"""How long jobs will take, from each job kind's own guess corrected by the jobs that this study has finished."""

import json
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any

from evalcore.jobs.job import Arguments, Job, JobKind
from evalcore.store.index import Index
from evalcore.store.refs import from_json

_RECENT = 60


def estimate_seconds(index: Index, jobs: Sequence[Job[Any]], workers: int) -> float | None:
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
    """Time taken over time guessed, for each variant of this kind of job."""
    paces = defaultdict(list)
    done = (
        "SELECT arguments, seconds FROM jobs WHERE task = ? AND state = 'done' ORDER BY queued DESC LIMIT ?"
    )
    for text, seconds in index.query(done, kind.name, _RECENT):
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
    """No more exact than an estimate deserves."""
    if seconds < 8:
        return "a few seconds"
    if seconds < 90:
        return f"about {10 * round(seconds / 10)} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.0f} hours"
