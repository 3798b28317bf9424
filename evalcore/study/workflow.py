"""The shape of every feature: jobs to do, and a result that follows from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from evalcore.domain import InputError, Progress, TrainingError, silent
from evalcore.jobs import Job, JobStatus, Study
from evalcore.jobs.estimate import in_words
from evalcore.jobs.status import current_step, share_done

Result = TypeVar("Result")


class Workflow(ABC, Generic[Result]):
    """A verb calls ``run``. A page starts and follows ``on(study)``, and shows the same ``result``."""

    @abstractmethod
    def jobs(self, study: Study) -> list[Job[Any]]: ...

    @abstractmethod
    def result(self, study: Study) -> Result | None:
        """From what the study has finished, or None if that is too little. It starts nothing."""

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

    _study: Study
    jobs: Sequence[Job[Any]]

    def __len__(self) -> int:
        return len(self.jobs)

    @cached_property
    def statuses(self) -> list[JobStatus]:
        return self._study.status(self.jobs)

    @property
    def done(self) -> bool:
        return all(status.state == "done" for status in self.statuses)

    @property
    def active(self) -> bool:
        return any(status.active for status in self.statuses)

    @property
    def complete(self) -> bool:
        """Done, and every trained run has joined its candidate, which it does only when asked for."""
        held = self._study.candidates
        return self.done and all(
            job.candidate in held and self._study.trained_run(job) in held[job.candidate].runs
            for job in self.jobs
            if job.candidate
        )

    @property
    def read_only(self) -> bool:
        return self._study.read_only

    @property
    def deleted(self) -> bool:
        """Whether the study is gone."""
        return self._study.deleted

    def count(self, *states: str) -> int:
        return sum(status.state in states for status in self.statuses)

    def progress(self) -> tuple[float, str]:
        """The share done and the current step, of the jobs that were started."""
        started = [status for status in self.statuses if status.state != "new"]
        return share_done(started), current_step(started)

    def failures(self) -> dict[str, str]:
        """The cause of each failed job, by its label."""
        return {status.label: status.error or "" for status in self.statuses if status.state == "failed"}

    def time_left(self) -> str | None:
        """In words, or None with nothing to go by."""
        seconds = self._study.estimate(self.jobs)
        return None if seconds is None else in_words(seconds)

    def refreshed(self) -> "Work":
        return Work(self._study, self.jobs)

    def start(self, *, retry: bool = False) -> "Work":
        """In the background. Without ``retry``, failed and cancelled jobs stay as they are."""
        self._study.submit(self.jobs, retry=retry)
        return self.refreshed()

    def resume(self) -> None:
        """Restart those whose process has died."""
        self._study.resume(self.jobs)

    def cancel(self) -> None:
        self._study.cancel(self.jobs)

    def finish(self, progress: Progress = silent) -> None:
        """Run the jobs, and raise the first failure once all have ended. Finished results stay."""
        for failure in self._study.run(self.jobs, progress):
            raise TrainingError(f"{failure.label} failed. {failure.error or 'It was cancelled.'}")


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Progress through a step that fills the whole from ``start`` to ``end``."""
    return lambda share, step: progress(start + share * (end - start), step)
