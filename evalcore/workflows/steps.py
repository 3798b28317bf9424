"""Work that goes in steps, each of which needs all of the one before."""

from collections.abc import Iterable
from typing import Any

from evalcore.domain import Progress, TrainingError
from evalcore.jobs import Job, Study


def finish(study: Study, jobs: Iterable[Job[Any]], progress: Progress) -> None:
    """Run the jobs, and raise the first failure once all have ended. Finished results stay."""
    for failure in study.run(jobs, progress):
        raise TrainingError(f"{failure.label} failed. {failure.error or 'It was cancelled.'}")


def part_of(progress: Progress, number: int, count: int) -> Progress:
    """Progress through step ``number``, counted from 0, of ``count`` equal steps."""
    return lambda share, step: progress((number + share) / count, step)
