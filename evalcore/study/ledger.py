"""The jobs table: who waits for what, how far it is, and what came of it."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal

import psutil

from evalcore.domain import Embeddings, InputError
from evalcore.study.codec import write_value
from evalcore.study.files import DamagedFile
from evalcore.study.inputs import Inputs
from evalcore.study.job import Job, task_named
from evalcore.study.memory import RESULTS
from evalcore.study.refs import RunRef, from_json, to_json

State = Literal["new", "queued", "running", "done", "failed", "cancelled"]
ACTIVE = "state IN ('queued', 'running')"
_AMONG = "key IN (SELECT value FROM json_each(?))"
_STATUS = "SELECT key, task, label, state, share, step, error, seconds FROM jobs"


@dataclass(frozen=True)
class JobStatus:
    key: str
    task: str
    label: str
    state: State = "new"
    share: float = 0.0
    step: str = ""
    error: str | None = None
    seconds: float | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Ledger:
    """An unfinished job has one owner, the process that will see it through or whose death frees it."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._index = inputs.index

    def statuses(self, jobs: Sequence[Job[Any]]) -> list[JobStatus]:
        rows = {row["key"]: row for row in self._index.query(f"{_STATUS} WHERE {_AMONG}", _keys(jobs))}
        return [
            replace(JobStatus(*rows[job.key]), label=job.label)
            if job.key in rows
            else JobStatus(job.key, job.task.name, job.label)
            for job in jobs
        ]

    def where(self, condition: str, *values: Any) -> list[JobStatus]:
        rows = self._index.query(f"{_STATUS} WHERE {condition} ORDER BY queued, rowid", *values)
        return [JobStatus(*row) for row in rows]

    def enqueue(self, jobs: Sequence[Job[Any]], *, retry: bool, take_over: bool = False) -> list[Job[Any]]:
        """Record the jobs, and return those that this process is now to run.

        ``take_over`` also takes those that wait in a queue, so that a caller who blocks does not wait in line.
        """
        taken, now = [], time.time()
        with self._index.transaction():
            for job in jobs:
                row = self._row(job.key)
                if row and row["state"] == "done":
                    if job.candidate and row["run"]:
                        self.inputs.add_runs(job.candidate, [from_json(json.loads(row["run"]))])
                    continue
                active = row is not None and row["state"] in ("queued", "running")
                if row and not active and not retry:
                    continue
                names = set(json.loads(row["candidates"]) if row and active else ())
                candidates = json.dumps(sorted(names | ({job.candidate} if job.candidate else set())))
                if row and active and is_alive(row["owner"]) and not (take_over and row["state"] == "queued"):
                    self._index.query("UPDATE jobs SET candidates = ? WHERE key = ?", candidates, job.key)
                    continue
                self._index.query(
                    "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, 'queued', ?, 0, '', NULL, NULL, NULL, ?)",
                    *(job.key, job.task.name, json.dumps(to_json(dict(job.arguments))), job.label),
                    *(candidates, this_process(), now),
                )
                taken.append(job)
        return taken

    def orphans(self) -> list[Job[Any]]:
        """Unfinished jobs whose owner has died."""
        rows = self._index.query(f"SELECT key, owner FROM jobs WHERE {ACTIVE} ORDER BY queued, rowid")
        dead = {owner for owner in {row["owner"] for row in rows} if not is_alive(owner)}
        return [job for row in rows if row["owner"] in dead and (job := self.stored_job(row["key"]))]

    def stored_job(self, key: str) -> Job[Any] | None:
        """The job as it was asked for. One that this version would compute differently is forgotten."""
        row = self._row(key)
        if row and (task := task_named(row["task"])):
            names = json.loads(row["candidates"])
            job = Job(
                task, from_json(json.loads(row["arguments"])), row["label"], names[0] if names else None
            )
            if job.key == key:
                return job
        self._index.query("DELETE FROM jobs WHERE key = ? AND state != 'done'", key)
        return None

    def start(self, key: str) -> bool:
        """False if the job has been cancelled or taken over since it was queued."""
        mine = "key = ? AND state = 'queued' AND owner = ?"
        with self._index.transaction():
            return bool(
                self._index.query(
                    f"UPDATE jobs SET state = 'running' WHERE {mine} RETURNING 1", key, this_process()
                )
            )

    def is_running(self, key: str) -> bool:
        running = "key = ? AND state = 'running' AND owner = ?"
        return bool(self._index.query(f"SELECT 1 FROM jobs WHERE {running}", key, this_process()))

    def report(self, key: str, share: float, step: str) -> None:
        self._index.query(
            "UPDATE jobs SET share = ?, step = ? WHERE key = ? AND state = 'running'", share, step, key
        )

    def finish(self, key: str, value: Any, seconds: float) -> None:
        """Store the result, mark the job done and extend its candidates, all in one step."""
        with self.inputs.files.staging() as staging:
            run = self.inputs.stage(staging, value) if isinstance(value, Embeddings) else None
            if run is None:
                staging.write(key, partial(write_value, value))
            with self._index.transaction():
                self.inputs.publish(staging)
                row = self._row(key)
                if run and row and row["state"] != "cancelled":
                    for name in json.loads(row["candidates"]):
                        self.inputs.add_runs(name, [run])
                self._index.query(
                    "UPDATE jobs SET state = 'done', owner = NULL, share = 1, step = '', error = NULL, "
                    "seconds = ?, run = ? WHERE key = ?",
                    *(seconds, run and json.dumps(to_json(run)), key),
                )

    def fail(self, key: str, error: str) -> None:
        self._index.query(
            f"UPDATE jobs SET state = 'failed', error = ? WHERE key = ? AND {ACTIVE}", error, key
        )

    def cancel(self, keys: Iterable[str], *, only_mine: bool = False) -> None:
        self._index.query(
            f"UPDATE jobs SET state = 'cancelled' WHERE {ACTIVE} AND {_AMONG} AND (owner = ? OR NOT ?)",
            *(json.dumps(list(keys)), this_process(), only_mine),
        )

    def trained_run(self, key: str) -> RunRef | None:
        row = self._row(key)
        return from_json(json.loads(row["run"])) if row and row["state"] == "done" and row["run"] else None

    def result(self, job: Job[Any]) -> Any:
        """None unless the job is done. A damaged result turns it into a failed job that names the damage."""
        place = self.inputs.files.scope, job.key
        if (found := RESULTS.find(place)) is not None:
            return found
        if not (row := self._row(job.key)) or row["state"] != "done":
            return None
        try:
            if run := self.trained_run(job.key):
                return self.inputs.load(run)
            with self.inputs.naming_damage():
                return RESULTS.keep(place, self.inputs.files.read(job.key, job.task.returns))
        except DamagedFile as error:
            self.discard(error)
            return None

    def discard(self, damage: DamagedFile) -> None:
        """Let the job that made a damaged file be run again."""
        if not self.inputs.read_only:
            with self._index.transaction():
                self._index.query(
                    "UPDATE jobs SET state = 'failed', error = ? WHERE state = 'done' AND (key = ? OR instr(run, ?))",
                    *(str(damage), damage.name, damage.name),
                )
                if self._row(damage.name):
                    self.inputs.files.remove(damage.name)

    def _row(self, key: str) -> sqlite3.Row | None:
        rows = self._index.query("SELECT * FROM jobs WHERE key = ?", key)
        return rows[0] if rows else None


def explain(error: BaseException) -> str:
    """Why a job failed, for the person who started it."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The job ran out of memory. Use fewer workers (EVALCORE_WORKERS), or smaller data."
    return f"The job stopped on an unexpected {type(error).__name__}: {error}"


def _keys(jobs: Iterable[Job[Any]]) -> str:
    return json.dumps([job.key for job in jobs])


def this_process() -> str:
    return _own_name(os.getpid())


def is_alive(owner: str | None) -> bool:
    pid = (owner or "").partition("@")[0]
    return owner == this_process() or (pid.isdigit() and _process_name(int(pid)) == owner)


def _process_name(pid: int) -> str | None:
    """The id and the start time, since ids are used again."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot, so that setting the clock changes nothing.
        return f"{pid}@{process.create_time() - psutil.boot_time():.1f}"
    except psutil.Error:
        return None


_own_name: Any = cache(_process_name)
