"""The jobs table: who waits for what, how far it is, and what came of it."""

import json
import sqlite3
import threading
import time
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from evalcore.domain import Embeddings, InputError
from evalcore.jobs.job import Job, kind_named
from evalcore.jobs.spoiled import SUSPECT_KINDS, spoiled_by_0_1
from evalcore.jobs.status import JobStatus
from evalcore.store.codec import write_value
from evalcore.store.files import DamagedFile
from evalcore.store.index import ACTIVE, StudyError
from evalcore.store.memory import RESULTS
from evalcore.store.processes import is_alive, this_process
from evalcore.store.refs import RunRef, from_json, to_json
from evalcore.store.store import Store

_AMONG = "key IN (SELECT value FROM json_each(?))"
_FAIL = f"UPDATE jobs SET state = 'failed', error = ? WHERE key = ? AND {ACTIVE}"
_AUDITED = "audit:spoiled_by_0_1"
_STATUS = "SELECT key, task, label, state, share, step, error, seconds FROM jobs"


class Ledger:
    """An unfinished job has one owner: the process that will see it through, or whose death frees it."""

    def __init__(self, store: Store) -> None:
        self.inputs = store
        self._index = store.index
        self._unrecorded: dict[str, str] = {}
        # Spoiled results that the index still lists as done, with the reason.
        self.spoiled: dict[str, str] = {}
        self._audited = False
        self._looking = threading.Lock()

    def statuses(self, jobs: Sequence[Job[Any]]) -> list[JobStatus]:
        spoiled = self._set_aside_spoiled(jobs)
        rows = self._index.query(f"{_STATUS} WHERE {_AMONG}", json.dumps([job.key for job in jobs]))
        found = {row[0]: row[3:] for row in rows if row[0] not in spoiled}
        statuses = [JobStatus(job.key, job.kind.name, job.label, *found.get(job.key, ())) for job in jobs]
        return [
            replace(each, state="failed", error=error) if (error := self._unrecorded.get(each.key)) else each
            for each in statuses
        ]

    def active(self) -> list[JobStatus]:
        rows = self._index.query(f"{_STATUS} WHERE {ACTIVE} ORDER BY queued, rowid")
        return [JobStatus(*row) for row in rows if row["key"] not in self._unrecorded]

    def enqueue(self, jobs: Sequence[Job[Any]], *, retry: bool, take_over: bool = False) -> list[Job[Any]]:
        """Record the jobs, and return those that this process is now to run.

        ``take_over`` also takes those that stand in a queue, so that a caller who blocks need not wait in line.
        """
        taken: dict[str, Job[Any]] = {}
        if self._set_aside_spoiled(jobs):
            with self._looking:
                self._drop_spoiled()
        with self._index.transaction():
            for key, error in list(self._unrecorded.items()):
                self._index.query(_FAIL, error, key)
            for job in jobs:
                if self._enqueue(job, retry, take_over):
                    taken[job.key] = job
            n_active = self._index.query(f"SELECT count(*) FROM jobs WHERE {ACTIVE}")[0][0]
            most = self.inputs.most_jobs
            if most and n_active > most and not all(job.quick for job in taken.values()):
                raise InputError(
                    f"That makes {n_active:,} waiting jobs, over this study's limit of {most:,}. "
                    "Ask for fewer candidates, runs or seeds at a time."
                )
        self._unrecorded.clear()
        return list(taken.values())

    def _enqueue(self, job: Job[Any], retry: bool, take_over: bool) -> bool:
        row, names = self._row(job.key), [job.candidate] if job.candidate else []
        if row and row["state"] == "done":
            if job.candidate and (run := self.trained_run(job.key)):
                self.inputs.add_runs(job.candidate, [run])
            return False
        if row and row["state"] in ("queued", "running"):
            names = list(dict.fromkeys([*json.loads(row["candidates"]), *names]))
            if is_alive(row["owner"]) and not (take_over and row["state"] == "queued"):
                self._index.query("UPDATE jobs SET candidates = ? WHERE key = ?", json.dumps(names), job.key)
                return False
        elif row and not retry:
            return False
        self._index.query(
            "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, 'queued', ?, 0, '', NULL, NULL, NULL, ?)",
            *(job.key, job.kind.name, json.dumps(to_json(dict(job.arguments))), job.label),
            *(json.dumps(names), this_process(), time.time()),
        )
        return True

    def abandoned(self) -> list[Job[Any]]:
        """Return the unfinished jobs whose owner has died. One that this version cannot rebuild is forgotten."""
        rows = self._index.query(f"SELECT * FROM jobs WHERE {ACTIVE} ORDER BY queued, rowid")
        dead = {owner for owner in {row["owner"] for row in rows} if not is_alive(owner)}
        jobs = []
        for row in (row for row in rows if row["owner"] in dead):
            kind, candidate = kind_named(row["task"]), next(iter(json.loads(row["candidates"])), None)
            job = kind and Job(kind, from_json(json.loads(row["arguments"])), row["label"], candidate)
            if job and job.key == row["key"]:
                jobs.append(job)
            else:
                self._index.query("DELETE FROM jobs WHERE key = ? AND state != 'done'", row["key"])
        return jobs

    def start(self, key: str) -> bool:
        """Mark the job as running. Return False if it has been cancelled or taken over since it was queued."""
        mine = "key = ? AND state = 'queued' AND owner = ?"
        with self._index.transaction():
            self._index.query(f"UPDATE jobs SET state = 'running' WHERE {mine}", key, this_process())
            return bool(self._index.query("SELECT changes()")[0][0])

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
                staging.publish(self.inputs.most_bytes)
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
        """A full or read-only study cannot even record a failure, so this process then bears it in mind."""
        try:
            self.inputs.require_writable()
            self._index.query(_FAIL, error, key)
        except InputError:
            self._unrecorded[key] = error

    def cancel(self, keys: Iterable[str]) -> None:
        self._index.query(
            f"UPDATE jobs SET state = 'cancelled' WHERE {ACTIVE} AND {_AMONG}", json.dumps(list(keys))
        )

    def withdraw(self, keys: Iterable[str]) -> None:
        """Forget this process's unfinished jobs, as if nobody had asked for them."""
        mine = f"{ACTIVE} AND {_AMONG} AND owner = ?"
        self._index.query(f"DELETE FROM jobs WHERE {mine}", json.dumps(list(keys)), this_process())

    def trained_run(self, key: str) -> RunRef | None:
        row = self._row(key)
        return from_json(json.loads(row["run"])) if row and row["state"] == "done" and row["run"] else None

    def result(self, job: Job[Any]) -> Any:
        """Return None unless the job is done. A damaged result turns it into a failed job that names the damage."""
        spoiled = self._set_aside_spoiled([job])
        place, row = (self.inputs.files.scope, job.key), self._row(job.key)
        if not row or row["state"] != "done" or job.key in spoiled:
            return RESULTS.find(place) if self.inputs.read_only else None
        try:
            if row["run"]:
                return self.inputs.load(from_json(json.loads(row["run"])))
            with self.inputs.naming_damage():
                return RESULTS.get(place, lambda: self.inputs.files.read(job.key, job.kind.returns))
        except DamagedFile as error:
            self.discard(error)
            return None

    def discard(self, damage: DamagedFile) -> None:
        """Let the job that made a damaged file be run again."""
        makers, name = "state = 'done' AND (key = ? OR instr(run, ?))", damage.name
        try:
            self._index.query(
                f"UPDATE jobs SET state = 'failed', error = ? WHERE {makers}", str(damage), name, name
            )
        except StudyError:
            rows = self._index.query(f"SELECT key FROM jobs WHERE {makers}", name, name)
            self._unrecorded.update({row["key"]: str(damage) for row in rows})

    def _set_aside_spoiled(self, asked: Sequence[Job[Any]]) -> dict[str, str]:
        """Look once for what 0.1.0 got wrong. Return the spoiled results that a read-only or full study keeps."""
        if not self._audited and any(job.kind.name in SUSPECT_KINDS for job in asked):
            with self._looking:
                if not self._audited and not self._index.get(_AUDITED):
                    self.spoiled = spoiled_by_0_1(self.inputs)
                    if not self.inputs.read_only:
                        with suppress(StudyError):
                            self._drop_spoiled()
                self._audited = True
        return self.spoiled

    def _drop_spoiled(self) -> None:
        """A quick job then runs again unasked. A long one waits as a failed job that says why."""
        with self._index.transaction():
            for key, reason in self.spoiled.items():
                if (row := self._row(key)) and (kind := kind_named(row["task"])) and kind.quick is True:
                    self._index.query("DELETE FROM jobs WHERE key = ?", key)
                else:
                    self._index.query(
                        "UPDATE jobs SET state = 'failed', error = ? WHERE key = ?", reason, key
                    )
                self.inputs.files.remove(key)
            if self.spoiled:
                # Stored tables do not say which results they came from, and are quick to make again.
                self._index.query("DELETE FROM entries WHERE name LIKE 'memo:%'")
            self._index.set(_AUDITED, True)
        self.spoiled = {}

    def _row(self, key: str) -> sqlite3.Row | None:
        rows = self._index.query("SELECT * FROM jobs WHERE key = ?", key)
        return rows[0] if rows else None


def explain(error: BaseException) -> str:
    """Say why a job failed. A fault of the product's own is also printed in full."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The job ran out of memory. Use fewer workers (EVALCORE_WORKERS), or smaller data."
    traceback.print_exception(error)
    return f"The job stopped on an unexpected {type(error).__name__}: {error}"
