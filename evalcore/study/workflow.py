"""The shape of every feature: jobs to do, and a result that follows from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from evalcore.domain import InputError, Progress, TrainingError, silent
from evalcore.jobs import Job, JobStatus, Study
from evalcore.jobs.status import current_step, in_words, share_done

Result = TypeVar("Result")


class Workflow(ABC, Generic[Result]):
    """A verb calls ``run``. A page starts and follows ``on(study)``, and shows the same ``result``."""

    @abstractmethod
    def jobs(self, study: Study) -> list[Job[Any]]: ...

    @abstractmethod
    def result(self, study: Study) -> Result | None:
        """Build the result from what the study has finished, or return None if that is too little."""

    def on(self, study: Study) -> "Work":
        return Work(study, self.jobs(study))

    def run(self, study: Study, progress: Progress = silent) -> Result:
        self.on(study).finish(progress)
        if (found := self.result(study)) is None:
            raise InputError(
                "A finished result cannot be read back. Check the study's disk, and run it again."
            )
        return found


@dataclass(frozen=True, eq=False)
class Work:
    """Some jobs of a study, and where they stood when first asked. ``refreshed`` looks again."""

    study: Study
    jobs: Sequence[Job[Any]]

    def __len__(self) -> int:
        return len(self.jobs)

    @cached_property
    def statuses(self) -> list[JobStatus]:
        return self.study.status(self.jobs)

    @property
    def done(self) -> bool:
        return all(status.state == "done" for status in self.statuses)

    @property
    def active(self) -> bool:
        return any(status.active for status in self.statuses)

    @property
    def complete(self) -> bool:
        """The work is complete once it is done and every trained run has joined its candidate."""
        held = self.study.candidates
        return self.done and all(
            job.candidate in held and self.study.trained_run(job) in held[job.candidate].runs
            for job in self.jobs
            if job.candidate
        )

    @property
    def unfinished(self) -> list[Job[Any]]:
        return [job for job, status in zip(self.jobs, self.statuses, strict=True) if status.state != "done"]

    def count(self, *states: str) -> int:
        return sum(status.state in states for status in self.statuses)

    def progress(self) -> tuple[float, str]:
        """Return the share done and the current step, of the jobs that were started."""
        started = [status for status in self.statuses if status.state != "new"]
        return share_done(started), current_step(started)

    def failures(self) -> dict[str, str]:
        """Return the cause of each failed job, by its label."""
        return {status.label: status.error or "" for status in self.statuses if status.state == "failed"}

    def time_left(self) -> str | None:
        """Return the time left in words, or None with nothing to go by."""
        seconds = self.study.estimate(self.jobs)
        return None if seconds is None else in_words(seconds)

    def refreshed(self) -> "Work":
        return Work(self.study, self.jobs)

    def start(self, *, retry: bool = False) -> "Work":
        """Start the jobs in the background. Without ``retry``, failed and cancelled jobs stay as they are."""
        self.study.submit(self.jobs, retry=retry)
        return self.refreshed()

    def finish(self, progress: Progress = silent) -> None:
        """Run the jobs, and raise the first failure once all have ended. Finished results stay."""
        for failure in self.study.run(self.jobs, progress):
            raise TrainingError(f"{failure.label} failed. {failure.error or 'It was cancelled.'}")


def revision(study: Study) -> tuple[object, ...]:
    """Return a cheap value that differs after any process has changed the inputs, a note or the state of a job."""
    jobs = "SELECT state, count(*), total(queued), total(seconds) FROM jobs GROUP BY state"
    # The use and the current candidate are only defaults for a view, which names its own.
    notes = "SELECT * FROM entries WHERE name LIKE 'note:%' AND name NOT IN ('note:use', 'note:current')"
    return study.digest, *(tuple(row) for sql in (jobs, notes) for row in study.index.query(sql))


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of a step that fills the whole from ``start`` to ``end``."""
    return lambda share, step: progress(start + share * (end - start), step)
