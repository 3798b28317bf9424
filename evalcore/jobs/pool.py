"""Local workers. They belong to this process and not to a page, so no click or reload stops them."""

import json
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.cores import worker_count, worker_environment
from evalcore.jobs.job import Job
from evalcore.jobs.ledger import Ledger

_IDLE_SECONDS = 120
_CHECK_EVERY = 0.25


class Worker:
    """One process, which runs one job at a time."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evalcore.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=worker_environment(),
            # Ctrl-C is for the parent to handle. Windows heeds only the second of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, ledger: Ledger, job: Job[Any]) -> bool:
        """Return False if the process died first. Cancelling kills it, since compiled code never yields."""
        self._send(ledger, job)
        while True:
            try:
                answer = self._answers.get(timeout=_CHECK_EVERY)
            except queue.Empty:
                answer = {}
            if answer is None:
                self.process.wait()
                self.stop()
                return False
            if "error" in answer:
                if answer["error"]:
                    ledger.fail(job.key, answer["error"])
                return True
            if not ledger.is_running(job.key) and ledger.statuses([job])[0].state != "done":
                self.stop()
                return True
            if answer:
                ledger.report(job.key, answer["share"], answer["step"])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]

    def _send(self, ledger: Ledger, job: Job[Any]) -> None:
        inputs = ledger.inputs
        order = {"folder": str(inputs.folder), "durable": inputs.files.durable, "quota": inputs.most_bytes}
        # A dead worker shows itself by the end of its answers.
        with suppress(OSError):
            print(json.dumps(order | job.to_order()), file=self.process.stdin, flush=True)

    def _listen(self) -> None:
        with self.process.stdout as lines:  # type: ignore[union-attr]
            for line in lines:
                with suppress(ValueError):
                    self._answers.put(json.loads(line))
        self._answers.put(None)


def _death_notice(status: int) -> str:
    if status == -9:
        return (
            "The system ended this job's worker, most likely because memory ran out. Other jobs are not "
            "affected. Use fewer workers (EVALCORE_WORKERS) or smaller data, and run it again."
        )
    return f"This job's worker stopped with status {status}. Other jobs are not affected. Run it again."


class Backlog:
    """Waiting jobs. Studies take turns, so that one long queue does not hold up another's first job."""

    def __init__(self) -> None:
        self._queues: dict[Ledger, deque[Job[Any]]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, ledger: Ledger, jobs: Sequence[Job[Any]]) -> None:
        waiting = self._queues.setdefault(ledger, deque())
        # Someone is looking at a page that waits for the quick ones.
        waiting.extendleft(job for job in reversed(jobs) if job.quick)
        waiting.extend(job for job in jobs if not job.quick)

    def pop(self) -> tuple[Ledger, Job[Any]]:
        ledger = next(iter(self._queues))
        waiting = self._queues.pop(ledger)
        job = waiting.popleft()
        if waiting:
            self._queues[ledger] = waiting
        return ledger, job


class LocalPool:
    """One thread tends each worker. Workers start when there is work, and end when idle."""

    def __init__(self) -> None:
        self._backlog = Backlog()
        self._changed = threading.Condition()
        self._n_threads = self._n_idle = 0

    @property
    def size(self) -> int:
        return worker_count()

    def submit(self, ledger: Ledger, jobs: Sequence[Job[Any]]) -> None:
        with self._changed:
            self._backlog.add(ledger, jobs)
            for _ in range(min(len(self._backlog) - self._n_idle, self.size - self._n_threads)):
                self._n_threads += 1
                threading.Thread(target=self._serve, daemon=True).start()
            self._changed.notify_all()

    def _next(self) -> tuple[Ledger, Job[Any]] | None:
        with self._changed:
            self._n_idle += 1
            self._changed.wait_for(lambda: self._backlog, _IDLE_SECONDS)
            self._n_idle -= 1
            if self._backlog:
                return self._backlog.pop()
            self._n_threads -= 1
            return None

    def _serve(self) -> None:
        worker = None
        while order := self._next():
            worker = self._run(worker, *order)
            # A temporary study is deleted when the last reference to it goes.
            del order
        if worker:
            worker.stop()

    def _run(self, worker: Worker | None, ledger: Ledger, job: Job[Any]) -> Worker | None:
        try:
            if not ledger.start(job.key):
                return worker
            # A worker may die of a shutdown or of another's use of memory, so a job gets a second one.
            for _ in range(2):
                if worker is None or worker.process.poll() is not None:
                    worker = Worker()
                if worker.run(ledger, job) or not ledger.is_running(job.key):
                    return worker
                status = worker.process.returncode
            ledger.fail(job.key, _death_notice(status))
        except (InputError, OSError) as error:
            if worker:
                worker.stop()
            ledger.fail(job.key, str(error))
        return worker


LOCAL_POOL = LocalPool()
