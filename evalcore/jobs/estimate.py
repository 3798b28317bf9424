"""How long jobs will take, from each task's own guess corrected by the jobs that this study has finished."""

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
    paces = {task: _paces(index, task) for task in {job.kind for job in jobs}}
    seconds = []
    for job in jobs:
        seen = paces[job.kind].get(_kind(job.arguments))
        if not seen and not job.kind.seconds:
            if job.quick:
                continue
            return None
        seconds.append(_guess(job.kind, job.arguments) * median(seen or [1.0]))
    return max([sum(seconds) / max(1, workers), *seconds])


def _paces(index: Index, task: JobKind[Any]) -> dict[tuple[str, ...], list[float]]:
    """Time taken over time guessed, for each kind of job of this task."""
    paces = defaultdict(list)
    done = (
        "SELECT arguments, seconds FROM jobs WHERE task = ? AND state = 'done' ORDER BY queued DESC LIMIT ?"
    )
    for text, seconds in index.query(done, task.name, _RECENT):
        arguments = from_json(json.loads(text))
        if arguments.keys() == task.signature.parameters.keys() - {"progress", *task.unstored}:
            paces[_kind(arguments)].append(seconds / _guess(task, arguments))
    return paces


def _guess(task: JobKind[Any], arguments: Arguments) -> float:
    return max(task.seconds(arguments), 1e-3) if task.seconds else 1.0


def _kind(arguments: Arguments) -> tuple[str, ...]:
    """Text settings name the model or method, and those differ far more in cost than numbers do."""
    return tuple(value for value in arguments.values() if isinstance(value, str))


def in_words(seconds: float) -> str:
    """No more exact than an estimate deserves."""
    if seconds < 8:
        return "a few seconds"
    if seconds < 90:
        return f"about {10 * round(seconds / 10)} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.0f} hours"
