"""Local worker processes. They belong to this process, not to a page, so a click or a reload does not stop them."""

import atexit
import json
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evalcore.study.cores import core_count, worker_count, worker_environment
from evalcore.study.index import StudyError
from evalcore.study.job import Job
from evalcore.study.ledger import Ledger
from evalcore.study.refs import to_json

_IDLE_SECONDS = 120
_CHECK_EVERY = 0.25


class Worker:
    """One process, which runs one job at a time."""

    def __init__(self, threads: int) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evalcore.study.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=worker_environment(threads),
            # Ctrl-C is for the parent to handle.
            start_new_session=True,
        )
        self._answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, ledger: Ledger, job: Job[Any]) -> None:
        """Returns when the job has ended. Cancelling it ends the process, since no library can be trusted to yield."""
        self._send(ledger, job)
        while True:
            try:
                answer = self._answers.get(timeout=_CHECK_EVERY)
            except queue.Empty:
                answer = {}
            if answer is None:
                return ledger.fail(job.key, _death_notice(self.process.wait()))
            if "error" in answer:
                return ledger.fail(job.key, answer["error"]) if answer["error"] else None
            if not ledger.is_running(job.key) and ledger.statuses([job])[0].state != "done":
                return self.stop()
            if answer:
                ledger.report(job.key, answer["share"], answer["step"])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]

    def _send(self, ledger: Ledger, job: Job[Any]) -> None:
        inputs = ledger.inputs
        order = {
            "folder": str(inputs.folder),
            "durable": inputs.files.durable,
            "quota": inputs.quota,
            "module": job.task.function.__module__,
            "task": job.task.name,
            "key": job.key,
            "arguments": to_json(dict(job.arguments)),
        }
        # A dead worker shows itself by the end of its answers.
        with suppress(OSError):
            print(json.dumps(order), file=self.process.stdin, flush=True)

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


class LocalPool:
    """Studies take turns, so that one long queue does not hold up another's first job."""

    def __init__(self) -> None:
        self._queues: dict[Ledger, deque[Job[Any]]] = {}
        self._changed = threading.Condition()
        self._n_threads = self._n_idle = 0
        self._closing = False
        atexit.register(setattr, self, "_closing", True)

    @property
    def size(self) -> int:
        return worker_count()

    def submit(self, ledger: Ledger, jobs: Sequence[Job[Any]]) -> None:
        with self._changed:
            waiting = self._queues.setdefault(ledger, deque())
            # Someone is looking at a page that waits for the quick ones.
            waiting.extendleft(job for job in reversed(jobs) if job.quick)
            waiting.extend(job for job in jobs if not job.quick)
            for _ in range(min(len(waiting) - self._n_idle, self.size - self._n_threads)):
                self._n_threads += 1
                threading.Thread(target=self._serve, daemon=True).start()
            self._changed.notify_all()

    def _next(self) -> tuple[Ledger, Job[Any]] | None:
        with self._changed:
            self._n_idle += 1
            self._changed.wait_for(lambda: any(self._queues.values()), _IDLE_SECONDS)
            self._n_idle -= 1
            for ledger in list(self._queues):
                if waiting := self._queues.pop(ledger):
                    job = waiting.popleft()
                    if waiting:
                        self._queues[ledger] = waiting
                    return ledger, job
            self._n_threads -= 1
            return None

    def _serve(self) -> None:
        worker = None
        while not self._closing and (order := self._next()):
            worker = self._run(worker, *order)
            # A temporary study is deleted when the last reference to it goes.
            del order
        if worker:
            worker.stop()

    def _run(self, worker: Worker | None, ledger: Ledger, job: Job[Any]) -> Worker | None:
        try:
            if ledger.start(job.key):
                if worker is None or worker.process.poll() is not None:
                    worker = Worker(max(1, core_count() // self.size))
                worker.run(ledger, job)
        except (StudyError, OSError) as error:
            if worker:
                worker.stop()
            ledger.fail(job.key, str(error))
        return worker


LOCAL_POOL = LocalPool()
