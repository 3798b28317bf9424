"""The same jobs on a Dask cluster. Inputs and results travel as bytes, so no disk is shared."""

import asyncio
import io
import os
import threading
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.cores import THREAD_VARIABLES
from evalcore.jobs.job import Job, throttled
from evalcore.jobs.ledger import Ledger, explain
from evalcore.jobs.pool import Backlog
from evalcore.store.codec import read_value, write_value
from evalcore.store.refs import files_of

CONNECT_SECONDS: float = 5
_POLL_SECONDS = 0.1


@cache
def cluster_at(address: str) -> "DaskPool":
    return DaskPool(address)


@dataclass(frozen=True, eq=False)
class _Flight:
    ledger: Ledger
    job: Job[Any]
    future: Any


class DaskPool:
    """One thread keeps as many jobs in flight as the cluster has threads, and stores what comes back."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._topic = f"evalcore-{uuid.uuid4().hex}"
        self._reports: dict[str, tuple[float, str]] = {}
        self._client = self._connect()
        self._lock = threading.Lock()
        self._backlog = Backlog()
        self._tending = False
        self._n_wanting: Counter[tuple[str, str]] = Counter()
        self._sent: dict[tuple[str, str], Any] = {}

    @property
    def size(self) -> int:
        try:
            return max(1, sum(self._client.nthreads().values()))
        except Exception:  # noqa: BLE001 - a lost scheduler is reported by the jobs that needed it
            return 1

    def submit(self, ledger: Ledger, jobs: Sequence[Job[Any]]) -> None:
        with self._lock:
            self._backlog.add(ledger, jobs)
            self._n_wanting.update(file for job in jobs for file in _files(ledger, job))
            if not self._tending:
                self._tending = True
                threading.Thread(target=self._tend, daemon=True).start()

    def _connect(self) -> Any:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise InputError(
                "A scheduler needs Dask. Install Evalcore Workbench with its extra: pip install '.[cluster]'."
            ) from None
        # Inputs are sent as tasks on purpose; see _input.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        try:
            # A thread of its own, since a notebook's already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _greet(self._address)).result()
            client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # noqa: BLE001 - Dask fails in many ways on another program's answer
            raise InputError(
                f"No Dask scheduler answers at {self._address} ({str(error) or 'timed out'}). Check that `dask "
                "scheduler` runs there. Its address looks like tcp://HOST:8786; port 8787 is only its dashboard."
            ) from None
        client.subscribe_topic(self._topic, lambda event: self._reports.update({event[1][0]: event[1][1:]}))
        return client

    def _tend(self) -> None:
        flights: list[_Flight] = []
        unreachable: InputError | None = None
        while True:
            flights = [flight for flight in flights if not self._has_landed(flight)]
            for _ in range(self.size - len(flights)):
                with self._lock:
                    if not self._backlog:
                        self._tending = bool(flights)
                        if not flights:
                            return
                        break
                    ledger, job = self._backlog.pop()
                # One failed attempt to reconnect answers for the whole backlog.
                unreachable = unreachable or self._reconnect()
                if flight := self._launch(ledger, job, unreachable):
                    flights.append(flight)
            time.sleep(_POLL_SECONDS if flights else 0)

    def _reconnect(self) -> InputError | None:
        if self._client.status != "running":
            self._sent.clear()
            try:
                self._client = self._connect()
            except InputError as error:
                return error
        return None

    def _launch(self, ledger: Ledger, job: Job[Any], unreachable: InputError | None) -> _Flight | None:
        try:
            if unreachable:
                raise unreachable
            if ledger.start(job.key):
                files = {name: self._input(ledger, name) for _, name in _files(ledger, job)}
                key = f"{job.kind.name}-{uuid.uuid4().hex}"
                future = self._client.submit(_run_remotely, job.to_order(), files, self._topic, key, key=key)
                return _Flight(ledger, job, future)
        except Exception as error:  # noqa: BLE001 - one job's fault must not end the others
            ledger.fail(job.key, explain(error))
        self._release(ledger, job)
        return None

    def _input(self, ledger: Ledger, name: str) -> Any:
        """Send an input once, and as a task: unlike scattered data, it is restored if a worker dies."""
        file = ledger.inputs.files.scope, name
        if file not in self._sent:
            with ledger.inputs.naming_damage():
                content = bytes(ledger.inputs.files.buffer(name))
            self._sent[file] = self._client.submit(bytes, content, key=f"input-{name}-{uuid.uuid4().hex}")
        return self._sent[file]

    def _has_landed(self, flight: _Flight) -> bool:
        from distributed import Event

        ledger, job, future = flight.ledger, flight.job, flight.future
        try:
            if not ledger.is_running(job.key):
                Event(future.key, self._client).set()
                future.cancel()
            elif future.done() or self._client.status != "running":
                content, seconds = self._answer(future)
                ledger.finish(job.key, read_value(content, job.kind.returns), seconds)
            else:
                if report := self._reports.pop(future.key, None):
                    ledger.report(job.key, *report)
                return False
        except Exception as error:  # noqa: BLE001 - one job's fault must not end the others
            ledger.fail(job.key, explain(error))
        self._reports.pop(future.key, None)
        self._release(ledger, job)
        return True

    def _answer(self, future: Any) -> tuple[bytes, float]:
        from distributed import KilledWorker

        if future.status not in ("finished", "error") or self._client.status != "running":
            raise InputError(
                f"The Dask scheduler at {self._address} was lost, or dropped the job. Finished results are kept. "
                "Check that it runs and has Evalcore Workbench installed, then try again."
            )
        try:
            return future.result()
        except KilledWorker:
            raise InputError(
                "Every worker that took this job died, most likely for lack of memory. Give workers more."
            ) from None
        except ImportError as error:
            raise InputError(
                f"A worker lacks a package ({error}). Install the same ones everywhere."
            ) from None

    def _release(self, ledger: Ledger, job: Job[Any]) -> None:
        """The cluster may forget an input once no job waits for it."""
        with self._lock:
            for file in _files(ledger, job):
                self._n_wanting[file] -= 1
                if not self._n_wanting[file]:
                    del self._n_wanting[file]
                    self._sent.pop(file, None)


async def _greet(address: str) -> None:
    """Raise unless a scheduler answers in time. Dask's client waits for ever on a port that accepts and is silent."""
    from distributed import Security, rpc

    settings = Security().get_connection_args("client")
    if address.startswith(("tls://", "wss://")) and not settings["ssl_context"]:
        raise InputError("it needs certificates: set distributed.comm.tls in Dask's configuration")
    async with rpc(address, connection_args=settings) as node:
        if (await asyncio.wait_for(node.identity(), CONNECT_SECONDS))["type"] != "Scheduler":
            raise InputError("that is a worker")


def _files(ledger: Ledger, job: Job[Any]) -> list[tuple[str, str]]:
    return [(ledger.inputs.files.scope, name) for name in files_of(dict(job.arguments))]


@dataclass(frozen=True)
class _Received:
    scope: str
    files: dict[str, bytes]

    def read(self, name: str, hint: Any) -> Any:
        return read_value(self.files[name], hint)


def _run_remotely(
    order: dict[str, Any], files: dict[str, bytes], topic: str, key: str
) -> tuple[bytes, float]:
    from distributed import Event, get_worker

    # Dask holds BLAS to one thread a worker; XLA has to be told before its first import.
    # numba is left alone: once its threads have started, a new count fails every later compilation.
    for name in THREAD_VARIABLES:
        os.environ.setdefault(name, os.environ.get("OMP_NUM_THREADS", "1"))
    cancelled = Event(key)

    @throttled
    def report(share: float, step: str) -> None:
        if cancelled.is_set():
            with suppress(OSError):
                cancelled.clear()
            raise InputError("The job was cancelled.")
        get_worker().log_event(topic, (key, share, step))

    started, sink = time.perf_counter(), io.BytesIO()
    value = Job.from_order(order).call(_Received(topic, files), report)
    seconds = time.perf_counter() - started
    write_value(value, sink)
    return sink.getvalue(), seconds
