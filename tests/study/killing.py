"""Kills a process that is busy with a study, or its workers, at random moments; then inspects the study.

The tests do it a few times. For a longer trial, from the repository's root:

    python -m tests.study.killing 100
"""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress

import psutil
from numpy.testing import assert_array_equal

from evalcore.domain import Candidate
from evalcore.study import Study
from evalcore.study.owners import is_alive
from evalcore.study.shelf import APP_ROOT
from tests.study import toys


def jobs_of(run, step):
    return [toys.toy_sums.job(run, float(step)), toys.toy_train.job(step).into(f"trained {step // 50}")]


def keep_busy(folder):
    """Does what the app does, as fast as it can, and prints each result that it has seen finished."""
    study = Study(folder)
    study.resume()
    (base,) = study.update(candidates=[toys.candidate("base", 0)])
    first = (study.note("step") or 0) + 1
    for step in itertools.count(first):
        study.set_note("step", step)
        study.submit(jobs_of(base.runs[0], step))
        study.update(candidates=[Candidate("upload", (toys.vectors(step, n=2000, dim=32),) * 2)])
        if step > first + 1:
            study.wait(jobs := jobs_of(base.runs[0], step - 2))
            if toys.states(study, jobs) == ["done", "done"]:
                print(json.dumps(step - 2), flush=True)


def kill_once(folder, rng):
    """Returns whom it killed, and the steps that were reported finished before."""
    line = [sys.executable, "-m", "tests.study.killing", "busy", str(folder)]
    environment = {**os.environ, "EVALCORE_WORKERS": "2"}
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=APP_ROOT, env=environment) as busy:
        try:
            finished = busy.stdout.readline()
            time.sleep(rng.uniform(0, 0.3))
            workers = psutil.Process(busy.pid).children()
            victims = rng.choice(["the app", "the workers, then the app", "all at once"])
            for worker in workers if victims != "the app" else ():
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
            time.sleep(rng.uniform(0, 0.1) if victims.startswith("the workers") else 0)
            workers += psutil.Process(busy.pid).children()
        finally:
            busy.kill()
        finished += busy.stdout.read()
    assert busy.returncode == -signal.SIGKILL, "It had stopped by itself."
    toys.until(lambda: not any(map(_lives, workers)))
    return victims, [json.loads(step) for step in finished.split()]


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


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
    for _ in range(kills):
        victims, steps = kill_once(folder, rng)
        finished += steps
        study = inspect(folder, steps)
        tally[victims] += 1
        tally["half-written files found"] += len(list(study.files.folder.glob("*.part")))
        tally["unfinished jobs found"] += len(study.abandoned())
    left = study.abandoned()
    study.resume()
    study.wait()
    assert set(toys.states(study, left)) <= {"done"}
    assert not list(study.files.folder.glob("*.part"))
    assert not study.failed()
    inspect(folder, finished)
    return {**tally, "finished steps, all kept": len(finished), "jobs left": len(study.active())}


if __name__ == "__main__":
    if sys.argv[1] == "busy":
        keep_busy(sys.argv[2])
    with tempfile.TemporaryDirectory() as passing:
        for fact, count in trial(passing, int(sys.argv[1])).items():
            print(f"{fact}: {count:,}")
