"""Small tasks and inputs that exercise the machinery of jobs without any real model."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evalcore.domain import (
    Candidate,
    Catalogue,
    Embeddings,
    Interactions,
    LogSplit,
    Origin,
    Progress,
    TrainingError,
)
from evalcore.jobs import job_kind
from evalcore.store import memory


@dataclass(frozen=True, eq=False)
class Sums:
    columns: np.ndarray
    pid: int


def vectors(seed=0, n=20, dim=4):
    return Embeddings([f"i{row}" for row in range(n)], np.random.default_rng(seed).normal(size=(n, dim)))


def candidate(name, *seeds):
    return Candidate(name, tuple(map(vectors, seeds)))


def stored(study, run):
    return study.update(candidates=[Candidate("stored", (run,))])[0].runs[0]


def log():
    events = np.arange(60)
    return Interactions.from_events([f"u{n % 6}" for n in events], [f"i{n * 7 % 20}" for n in events], events)


def catalogue():
    columns = {"label": ["a", "b"] * 10, "title": [None, *"bcdefghijklmnopqrst"], "price": np.arange(20.0)}
    return Catalogue(pd.DataFrame(columns, index=vectors().item_ids))


@job_kind(version=1, seconds=lambda arguments: arguments["pause"])
def toy_sums(run: Embeddings, scale: float = 1.0, pause: float = 0.0, *, progress: Progress) -> Sums:
    for step in range(int(pause * 50)):
        progress(step / (pause * 50), "adding")
        time.sleep(0.02)
    return Sums(run.vectors.sum(axis=0) * scale, os.getpid())


@job_kind(version=1, quick=True)
def toy_targets(split: LogSplit) -> Sums:
    return Sums(split.test.targets, os.getpid())


@job_kind(version=1)
def toy_train(seed: int, dim: int = 4) -> Embeddings:
    run = vectors(seed, dim=dim)
    return Embeddings(run.item_ids, run.vectors, Origin("toy", {"dim": dim}, seed))


@job_kind(version=1)
def toy_fault(kind: str) -> Sums:
    if kind == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if kind == "memory":
        np.ones(1 << 50, np.uint8)
    raise TrainingError("The loss diverged.") if kind == "diverged" else KeyError(kind)


@job_kind(version=1)
def toy_gated(run: Embeddings, gate: str, number: int, progress: Progress) -> Sums:
    """Leaves its process id in the folder ``gate``, then waits until the folder holds a file named open."""
    Path(gate, f"{number}-{os.getpid()}").touch()
    while not Path(gate, "open").exists():
        progress(0.5, "waiting")
        time.sleep(0.02)
    return Sums(run.vectors.sum(axis=0) * number, os.getpid())


@job_kind(version=1)
def toy_threads(number: int) -> dict[str, int]:
    from threadpoolctl import threadpool_info

    blas = max(pool["num_threads"] for pool in threadpool_info())
    return {"blas": blas, "numba": int(os.environ["NUMBA_NUM_THREADS"]), "xla": int(os.environ["PJRT_NPROC"])}


def states(study, jobs):
    return [status.state for status in study.status(jobs)]


def until(condition):
    """Wait for another process or thread to get there."""
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("It never happened.")


def waiting_at(gate):
    """The process id of each job that has reached the gate, by the job's number."""
    return {int(number): int(pid) for number, pid in (path.name.split("-") for path in gate.glob("*-*"))}


def forget_loaded():
    """As if in a new process."""
    memory.forget()


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    forget_loaded()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
