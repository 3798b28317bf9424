"""Confirming in the background. Each round of fits depends on the last, so a thread of the server starts them."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress
from evalcore.features.compare.workflow import Compare
from evalcore.jobs import Job, JobStatus, Study


class Confirmation(threading.Thread):
    """It outlives the page that started it, but not the server. ``share`` and ``step`` are its progress."""

    def __init__(self, study: Study, workflow: Compare) -> None:
        super().__init__(daemon=True)
        self.study, self.workflow = study, workflow
        self.share, self.step, self.error = 0.0, "Choosing the first fits", ""
        self._cancelled = threading.Event()

    def run(self) -> None:
        try:
            self.workflow.confirm_rounds(self.study, self._report, self._finish)
        except InputError as error:
            self.error = str(error)

    def cancel(self) -> None:
        """Stop the fit in hand, and start no other. Finished fits stay."""
        self._cancelled.set()
        self.join()

    def _report(self, share: float, step: str) -> None:
        self.share, self.step = share, step

    def _finish(self, jobs: Sequence[Job[Any]], progress: Progress) -> list[JobStatus]:
        def report(share: float, step: str) -> None:
            progress(share, step)
            if self._cancelled.is_set():
                self.study.cancel(jobs)

        self.study.submit(jobs, retry=True)
        self.study.wait(jobs, report)
        return self.study.status(jobs)


_LATEST: dict[Path, Confirmation] = {}
_STARTING = threading.Lock()


def latest_confirmation(study: Study) -> Confirmation | None:
    return _LATEST.get(study.folder)


def start_confirmation(study: Study, workflow: Compare) -> None:
    """Start one, unless another tab already has."""
    with _STARTING:
        if not ((latest := latest_confirmation(study)) and latest.is_alive()):
            _LATEST[study.folder] = Confirmation(study, workflow)
            _LATEST[study.folder].start()
