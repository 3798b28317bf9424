"""A study: inputs, and the jobs and results that follow from them."""

import copy
import json
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from evalcore.domain import Embeddings, InputError, Progress, TrainingError, silent
from evalcore.domain.digest import digest_of
from evalcore.jobs.cluster import cluster_at
from evalcore.jobs.job import Job, throttled
from evalcore.jobs.ledger import Ledger, explain
from evalcore.jobs.pool import LOCAL_POOL
from evalcore.jobs.status import JobStatus, current_step, estimate_seconds, share_done
from evalcore.store.files import DamagedFile
from evalcore.store.index import StudyError
from evalcore.store.memory import RESULTS
from evalcore.store.processes import clear_abandoned, passing_prefix
from evalcore.store.refs import RunRef
from evalcore.store.store import Store

T = TypeVar("T")

_POLL_SECONDS = 0.1


class _Cancelled(Exception):
    """Stops a job that runs in this process."""


class Study(Store):
    """A folder of inputs and results. Nothing in it is computed twice. Give it to any verb as ``study=``.

    The public members are ``temporary``, ``folder``, ``name``, ``rename``, ``candidates`` (for its names),
    ``rename_candidate``, ``remove_candidate`` and ``check``. The rest serves the workflows, and may change.

    Args:
        folder: Where the study is kept.
        scheduler: The address of a Dask scheduler, which then gets the long jobs in place of local processes.
        read_only: Change nothing on disk. Quick results are computed in memory, and long jobs are refused.
        durable: Wait for each write to reach the disk, so that a power cut loses nothing.
        create: Make the study if the folder holds none. Without it, that is an error.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        scheduler: str | None = None,
        read_only: bool = False,
        durable: bool = True,
        create: bool = True,
    ) -> None:
        self._pool: Any = cluster_at(scheduler) if scheduler else LOCAL_POOL
        super().__init__(folder, read_only=read_only, durable=durable, create=create)
        self._ledger = Ledger(self)
        if not read_only:
            self.files.clear_partial()
            clear_abandoned(self.folder.parent)

    @classmethod
    def temporary(cls, *, scheduler: str | None = None) -> Self:
        """Make a study that is deleted when nothing refers to it any more."""
        folder = tempfile.mkdtemp(prefix=passing_prefix())
        try:
            study = cls(folder, scheduler=scheduler, durable=False)
        except InputError:
            os.rmdir(folder)
            raise
        weakref.finalize(study, shutil.rmtree, folder, ignore_errors=True)
        weakref.finalize(study, study.index.close)  # Runs first: Windows deletes no open file.
        return study

    def with_scheduler(self, address: str) -> Self:
        """Return a copy that sends its long jobs to this scheduler."""
        other = copy.copy(self)
        other._pool = cluster_at(address)
        return other

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r}, {len(self.candidates)} candidates)"

    def result(self, job: Job[T]) -> T | None:
        """Return the stored result, or None. It is shared, so do not change it."""
        return self._ledger.result(job)

    def remember(self, key: str, compute: Callable[[], T]) -> T:
        """Like ``memo``, but keep a small JSON value on disk. ``key`` must cover inputs, settings and a version."""
        name = f"memo:{digest_of(key)}"
        place = self.files.scope, name
        stored = None if self._ledger.spoiled else self.index.texts(name)[name]
        text = stored or (RESULTS.find(place) if self.read_only else None)
        if text is None:
            text = RESULTS.keep(place, json.dumps(value := compute()))
            # It can be computed again, so a full or read-only disk is no reason to withhold it.
            with suppress(StudyError):
                self.index.set(name, value)
        return json.loads(text)

    def trained_run(self, job: Job[Embeddings]) -> RunRef | None:
        """Return the run that a finished job made, as an input for other jobs."""
        return self._ledger.trained_run(job.key)

    def status(self, jobs: Iterable[Job[Any]]) -> list[JobStatus]:
        statuses = self._ledger.statuses(list(jobs))
        return [self._as_remembered(status) for status in statuses] if self.read_only else statuses

    def active(self) -> list[JobStatus]:
        """Return every queued or running job."""
        return [] if self.read_only else self._ledger.active()

    def check(self) -> list[str]:
        """Read every byte, and name what is damaged. The jobs behind damaged results can then run again."""
        problems = [
            f"{self.index.path} is damaged: {row[0]}"
            for row in self.index.query("PRAGMA integrity_check")
            if row[0] != "ok"
        ]
        done = self.index.query("SELECT key, run FROM jobs WHERE state = 'done'")
        results = {json.loads(run)["digest"] if run else key for key, run in done}
        for name in sorted(self.input_files() | results):
            try:
                with self.naming_damage():
                    self.files.buffer(name)
            except DamagedFile as damage:
                problems.append(str(damage))
                self._ledger.discard(damage)
        return problems

    def estimate(self, jobs: Iterable[Job[Any]]) -> float | None:
        """Guess how many seconds the unfinished jobs would take. With nothing to go by, return None."""
        return estimate_seconds(self.index, self._unfinished(jobs), self._pool.size)

    def compute(self, job: Job[T], progress: Progress = silent) -> T:
        """Return the result, computed now if need be, or raise the job's error."""
        found = None if job.candidate else self.result(job)
        if found is None:
            for failure in self.run([job], progress):
                raise TrainingError(failure.error or f"{job.label} was cancelled. Start it again.")
            found = self.result(job)
        if found is None:
            raise StudyError(f"The result of {job.label} cannot be read back. Check the study's disk.")
        return found

    def run(self, jobs: Iterable[Job[Any]], progress: Progress = silent) -> list[JobStatus]:
        """Finish the jobs, and return those that failed or were cancelled; the others stand.

        Quick jobs run in this process, and so does a lone long one.
        """
        jobs = list(jobs)
        if self.read_only:
            return self._run_unstored(jobs)
        for job in jobs:
            # Reading a damaged result frees its job to run again.
            self.result(job)
        wanted = self._unfinished(jobs)
        if not wanted and not any(job.candidate for job in jobs):
            return []
        mine = self._ledger.enqueue(jobs, retry=True, take_over=True)
        long = [job for job in mine if not job.quick]
        if self._pool is LOCAL_POOL and min(len(long), self._pool.size) < 2:
            long = []
        try:
            for job in mine:
                if job not in long:
                    self._run_here(job, wanted, progress)
            self._send(long)
            self.wait(wanted, progress)
        except BaseException:
            with suppress(StudyError):
                self._ledger.withdraw(job.key for job in mine)
            raise
        self.require_present()
        unfinished = [status for status in self.status(wanted) if status.state != "done"]
        # Another caller, who had some of these in hand, may have been interrupted.
        if withdrawn := {status.key for status in unfinished if status.state == "new"}:
            again = self.run([job for job in jobs if job.key in withdrawn], progress)
            return [status for status in unfinished if status.key not in withdrawn] + again
        return unfinished

    def submit(self, jobs: Iterable[Job[Any]], *, retry: bool = False) -> None:
        """Start the jobs in the background. Without ``retry``, failed and cancelled ones stay as they are."""
        jobs = list(jobs)
        wanted = [
            job
            for job, status in zip(jobs, self.status(jobs), strict=True)
            if status.state == "new" or job.candidate or (retry and status.state in ("failed", "cancelled"))
        ]
        if self.read_only:
            self._run_unstored([job for job in wanted if job.quick])
        elif wanted:
            self._send(self._ledger.enqueue(wanted, retry=retry))

    def wait(self, jobs: Iterable[Job[Any]] | None = None, progress: Progress = silent) -> None:
        """Block until the jobs, or else all of the study's, have ended."""
        listed = None if jobs is None else list(jobs)
        while True:
            statuses = self.active() if listed is None else self.status(listed)
            if not any(status.active for status in statuses):
                return
            progress(share_done(statuses), current_step(statuses))
            time.sleep(_POLL_SECONDS)
            self.resume(statuses)

    def cancel(self, jobs: Iterable[Job[Any] | JobStatus] | None = None) -> None:
        """Stop these jobs, or else all. Finished results stay."""
        self.require_writable()
        self._ledger.cancel(job.key for job in (self.active() if jobs is None else jobs))

    def abandoned(self) -> list[Job[Any]]:
        """Return the jobs that a process left unfinished when it died."""
        return [] if self.read_only else self._ledger.abandoned()

    def resume(self, among: Sequence[Job[Any] | JobStatus] | None = None) -> None:
        """Restart these abandoned jobs in the background; or else all, and clear what a kill left."""
        if among is None and not self.read_only:
            self.files.clear_partial()
            with suppress(StudyError):
                self.files.sweep()
        keys = None if among is None else {job.key for job in among}
        if jobs := [job for job in self.abandoned() if keys is None or job.key in keys]:
            self._send(self._ledger.enqueue(jobs, retry=False))

    def _send(self, jobs: Sequence[Job[Any]]) -> None:
        for pool in {LOCAL_POOL, self._pool}:
            if share := [job for job in jobs if pool is (LOCAL_POOL if job.quick else self._pool)]:
                pool.submit(self._ledger, share)

    def _unfinished(self, jobs: Iterable[Job[Any]]) -> list[Job[Any]]:
        distinct = list({job.key: job for job in jobs}.values())
        return [
            job for job, status in zip(distinct, self.status(distinct), strict=True) if status.state != "done"
        ]

    def _run_here(self, job: Job[Any], among: Sequence[Job[Any]], progress: Progress) -> None:
        if not self._ledger.start(job.key):
            return
        before = share_done(self.status(among)) if progress is not silent else 0.0
        in_callers_code = False

        @throttled
        def record(share: float, step: str) -> None:
            if not self._ledger.is_running(job.key):
                raise _Cancelled
            self._ledger.report(job.key, share, step)

        def report(share: float, step: str) -> None:
            nonlocal in_callers_code
            in_callers_code = True
            progress(before + share / max(1, len(among)), f"{job.label}: {step}".rstrip(": "))
            in_callers_code = False
            record(share, step)

        report(0.0, "")
        started = time.perf_counter()
        try:
            with self.naming_damage():
                value = job.call(self.files, report)
            self._ledger.finish(job.key, value, time.perf_counter() - started)
        except _Cancelled:
            pass
        except Exception as error:
            # As in a worker, one job's fault must not end the others. A caller may stop all from ``progress``.
            if in_callers_code:
                raise
            self._ledger.fail(job.key, explain(error))

    def _run_unstored(self, jobs: Sequence[Job[Any]]) -> list[JobStatus]:
        """A read-only study answers quick questions from memory, and leaves long jobs undone."""
        for job in jobs:
            try:
                if self.result(job) is None:
                    if not job.quick or job.candidate:
                        self.require_writable()
                    RESULTS.keep((self.files.scope, job.key), job.call(self.files, silent))
            except Exception as error:  # noqa: BLE001 - one job's fault must not end the others
                self._ledger.fail(job.key, explain(error))
        return [status for status in self.status(jobs) if status.state != "done"]

    def _as_remembered(self, status: JobStatus) -> JobStatus:
        if RESULTS.find((self.files.scope, status.key)) is not None:
            return replace(status, state="done", error=None)
        # Nobody here will run what the study's owner left waiting.
        return replace(status, state="new") if status.state in ("queued", "running", "cancelled") else status
