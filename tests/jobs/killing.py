"""Kills a process that is busy with a study, or its workers, at random moments; then inspects the study.

The tests do it a few times. For a longer trial, from the repository's root:

    python -m tests.jobs.killing 100
"""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress

import psutil
from numpy.testing import assert_array_equal

from evalcore.domain import Candidate
from evalcore.jobs import Study
from evalcore.store.processes import is_alive, is_running
from tests.jobs import toys

VICTIMS = ("a command", "the app", "a worker, then the app", "the app and its worker")


def jobs_of(run, step):
    return [toys.toy_sums.job(run, float(step)), toys.toy_train.job(step).into(f"trained {step // 50}")]


def keep_busy(folder, with_workers, finished):
    """Works as the app does, or else as a command does, and reports each step that it has seen finished."""
    os.environ["EVALCORE_WORKERS"] = "1"
    study = Study(folder)
    study.resume() if with_workers else study.run(study.abandoned())
    (base,) = study.update(candidates=[toys.candidate("base", 0)])
    for step in itertools.count((study.note("step") or 0) + 1):
        study.set_note("step", step)
        jobs = jobs_of(base.runs[0], step)
        study.submit(jobs) if with_workers else study.run(jobs)
        study.update(candidates=[Candidate("upload", (toys.vectors(step, n=2000, dim=32),) * 2)])
        study.wait(jobs)
        if toys.states(study, jobs) == ["done", "done"]:
            finished.send(step)


def kill_once(folder, victims, rng):
    """Returns the steps that were reported finished before the kill."""
    # Forking from a server that has the imports saves a second for each kill.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.jobs.toys"])
    reports, finished = context.Pipe(duplex=False)
    busy = context.Process(target=keep_busy, args=(folder, victims != "a command", finished))
    busy.start()
    finished.close()
    try:
        steps = [reports.recv()]
        time.sleep(rng.uniform(0, 0.3))
        workers = psutil.Process(busy.pid).children()
        if "worker" in victims:
            for worker in workers:
                worker.kill()
        if victims == "a worker, then the app":
            time.sleep(rng.uniform(0, 0.3))
            workers += psutil.Process(busy.pid).children()
    finally:
        busy.kill()
        busy.join()
    assert busy.exitcode == -signal.SIGKILL, "It had stopped by itself."
    with reports, suppress(EOFError):
        while True:
            steps.append(reports.recv())
    toys.until(lambda: not any(is_running(worker.pid) for worker in workers))
    return steps


def inspect(folder, finished):
    toys.forget_loaded()
    study = Study(folder)
    assert study.check() == []
    assert len(study.load_candidate("upload").runs) == 2
    assert not any(
        is_alive(row[0]) for row in study.index.query("SELECT owner FROM jobs WHERE owner NOT NULL")
    )
    run = study.candidates["base"].runs[0]
    for step in finished:
        sums, trained = jobs_of(run, step)
        assert_array_equal(study.result(sums).columns, toys.vectors().vectors.sum(axis=0) * float(step))
        assert study.trained_run(trained) in study.candidates[trained.candidate].runs
    return study


def trial(folder, kills, seed=0):
    rng, finished, tally = random.Random(seed), [], Counter()
    for victims in itertools.islice(itertools.cycle(VICTIMS), kills):
        steps = kill_once(folder, victims, rng)
        finished += steps
        study = inspect(folder, steps)
        tally[f"kills of {victims}"] += 1
        tally["half-written files found"] += len(list(study.files.folder.glob("*.part")))
        tally["unfinished jobs found"] += len(study.abandoned())
    left = study.abandoned()
    study.resume()
    study.wait()
    assert set(toys.states(study, left)) <= {"done"}
    assert not list(study.files.folder.glob("*.part"))
    assert not study.index.query("SELECT * FROM jobs WHERE state != 'done'")
    inspect(folder, finished)
    return {**tally, "finished steps, all kept": len(finished), "jobs left": len(study.active())}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as passing:
        for fact, count in trial(passing, int(sys.argv[1])).items():
            print(f"{fact}: {count:,}")
