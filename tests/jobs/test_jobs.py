import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from numpy.testing import assert_allclose

from evalcore.domain import InputError, Protocol
from evalcore.domain.cores import thread_budget
from evalcore.jobs import Study
from evalcore.jobs.pool import Backlog, LocalPool
from evalcore.jobs.status import in_words
from evalcore.study.library import APP_ROOT
from tests.jobs import toys
from tests.jobs.toys import states, toy_fault, toy_gated, toy_sums, toy_targets, toy_train, until


@pytest.fixture
def run(study):
    return study.update(log=toys.log(), candidates=[toys.candidate("a", 0)])[0].runs[0]


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setenv("EVALCORE_WORKERS", "2")


def test_a_key_follows_content_settings_and_version_but_not_names(study, run):
    job = toy_sums.job(run)
    same = study.update(candidates=[toys.candidate("another name", 0)])[0].runs[0]
    assert toy_sums.job(same, scale=1.0).labelled("other words").key == job.key
    others = [
        toy_sums.job(toys.stored(study, toys.vectors(1))),
        toy_sums.job(run, 2.0),
        replace(toy_sums, version=2).job(run),
    ]
    assert len({job.key, *(other.key for other in others)}) == 4


def test_only_the_settings_of_its_own_split_make_a_job_stale(study, run):
    key = toy_targets.job(study.log_split()).key
    assert toy_targets.job(study.log_split(Protocol(repeats=2))).key == key
    assert toy_targets.job(study.log_split(Protocol(exclude_seen=True))).key != key


def test_a_result_is_computed_once_and_a_quick_one_in_this_process(study, run, two_workers):
    jobs = [toy_targets.job(study.log_split(Protocol(seed=seed))) for seed in range(3)]
    assert study.run(jobs) == []
    assert {study.result(job).pid for job in jobs} == {os.getpid()}
    before = toys.contents(study.folder)
    toys.forget_loaded()
    assert len(Study(study.folder).compute(jobs[0]).columns) == 6
    assert toys.contents(study.folder) == before


def test_trained_runs_join_their_candidate_once_in_the_order_of_their_seeds(study):
    jobs = [toy_train.job(seed).into("trained") for seed in (2, 0, 1)]
    study.run(jobs)
    study.run([*jobs, toy_train.job(1).into("copy")])
    assert [run.origin.seed for run in study.candidates["trained"].runs] == [0, 1, 2]
    assert study.candidates["copy"].runs == (study.trained_run(jobs[2]),)


def test_removing_a_trained_candidate_frees_its_space_and_it_can_be_trained_again(study):
    job = toy_train.job(0).into("trained")
    study.run([job])
    study.remove_candidate("trained")
    assert study.files.total_bytes() == 0
    assert study.compute(job).digest == study.candidates["trained"].runs[0].digest


def test_runs_in_training_follow_a_renamed_candidate_and_stop_with_a_removed_one(study, run):
    study.run([toy_train.job(0).into("kept"), toy_train.job(1).into("dropped")])
    jobs = [toy_train.job(2).into("kept"), toy_train.job(3).into("dropped")]

    def change_meanwhile(share, step):
        if "kept" in study.candidates:
            study.rename_candidate("kept", "renamed")
            study.remove_candidate("dropped")

    study.run(jobs, change_meanwhile)
    assert states(study, jobs) == ["done", "cancelled"]
    assert {name: len(each.runs) for name, each in study.candidates.items()} == {"a": 1, "renamed": 2}


def test_a_caller_finishes_a_job_that_another_gave_up(study, run):
    job = toy_sums.job(run)
    study._ledger.enqueue([job], retry=True)
    study._ledger.start(job.key)
    waits = iter([lambda: study._ledger.withdraw([job.key])])
    assert study.run([job], lambda share, step: next(waits, lambda: None)()) == []
    assert states(study, [job]) == ["done"]


def test_each_fault_fails_its_own_job_and_no_other(study, run, two_workers):
    faults = [toy_fault.job(kind) for kind in ("killed", "memory", "diverged", "bug")]
    sound = [toy_sums.job(run, scale) for scale in (1.0, 2.0)]
    killed, memory, diverged, bug = (failure.error for failure in study.run([*faults, *sound]))
    assert "memory ran out" in killed
    assert "ran out of memory" in memory
    assert diverged == "The loss diverged."
    assert "unexpected KeyError" in bug
    assert_allclose(study.result(sound[1]).columns, 2 * toys.vectors().vectors.sum(axis=0))
    assert study.result(sound[1]).pid != os.getpid()


def test_a_failed_job_is_not_started_again_unless_asked(study):
    job = toy_fault.job("diverged")
    with pytest.raises(InputError, match="diverged"):
        study.compute(job)
    study.submit([job])
    assert states(study, [job]) == ["failed"]


def test_cancelling_ends_the_worker_and_a_retry_finishes(study, run, tmp_path):
    job = toy_gated.job(run, str(tmp_path), 1)
    study.submit([job])
    until(lambda: study.status([job])[0].share == 0.5)
    assert [status.step for status in study.active()] == ["waiting"]
    study.cancel([job])
    until(lambda: not psutil.pid_exists(toys.waiting_at(tmp_path)[1]))
    assert states(study, [job]) == ["cancelled"]

    (tmp_path / "open").touch()
    study.submit([job], retry=True)
    study.wait()
    assert states(study, [job]) == ["done"]


def test_an_interrupted_caller_leaves_no_job_behind(study, run):
    jobs = [toy_sums.job(run, scale, pause=0.1) for scale in (1.0, 2.0)]

    def interrupt(share, step):
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.run(jobs, interrupt)
    assert states(study, jobs) == ["done", "new"]


def test_workers_start_from_a_script_with_no_main_guard_and_share_the_cores(tmp_path, two_workers):
    script = tmp_path / "script.py"
    script.write_text(
        "from evalcore.jobs import Study\nfrom tests.jobs.toys import toy_threads\n"
        "study, jobs = Study.temporary(), [toy_threads.job(n) for n in range(2)]\n"
        "print(study.run(jobs), max(study.result(jobs[0]).values()))"
    )
    environment = {**os.environ, "PYTHONPATH": str(APP_ROOT)}
    done = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=environment, check=True
    )
    assert done.stdout == f"[] {max(1, thread_budget() // 2)}\n"


def test_studies_take_turns_and_quick_jobs_go_first(study, run):
    backlog, (first, second, other) = Backlog(), (toy_sums.job(run, n) for n in range(3))
    quick = toy_targets.job(study.log_split())
    backlog.add("busy", [first, second, quick])
    backlog.add("newcomer", [other])
    assert [backlog.pop()[1] for _ in range(len(backlog))] == [quick, other, first, second]


def test_a_bad_number_of_workers_is_explained(monkeypatch):
    monkeypatch.setenv("EVALCORE_WORKERS", "many")
    with pytest.raises(InputError, match="EVALCORE_WORKERS is 'many'"):
        _ = LocalPool().size


def test_an_estimate_starts_from_the_tasks_guess_and_learns_from_finished_jobs(study, run, two_workers):
    jobs = [toy_sums.job(run, scale, pause=10) for scale in range(4)]
    assert study.estimate(jobs) == 20
    assert study.estimate(jobs[:1]) == 10
    assert study.estimate([toy_train.job(0)]) is None
    study.run([toy_sums.job(run, pause=0.01)])
    study.index.query("UPDATE jobs SET seconds = 0.03")
    assert study.estimate(jobs) == pytest.approx(60)
    assert [in_words(seconds) for seconds in (3, 44, 600)] == [
        "a few seconds",
        "about 40 seconds",
        "about 10 minutes",
    ]


def test_a_read_only_study_answers_quick_jobs_and_writes_nothing(study, run):
    before = toys.contents(study.folder)
    shown = Study(study.folder, read_only=True)
    quick, long = toy_targets.job(study.log_split()), toy_sums.job(run)
    shown.submit([quick, long])
    assert states(shown, [quick, long]) == ["done", "new"]
    assert len(shown.result(quick).columns) == 6
    assert shown.remember("key", lambda: 1) == shown.remember("key", pytest.fail)
    for change in (lambda: shown.compute(long), lambda: shown.remove_candidate("a"), shown.cancel):
        with pytest.raises(InputError, match="read-only"):
            change()
    assert toys.contents(study.folder) == before


def test_an_unexpected_fault_in_this_process_fails_its_own_job_and_no_other(study, run):
    jobs = [toy_fault.job("bug"), toy_sums.job(run)]
    assert "unexpected KeyError" in study.run(jobs)[0].error
    assert states(study, jobs) == ["failed", "done"]
    quick = replace(toy_fault, quick=True).job("another bug")
    assert "unexpected KeyError" in Study(study.folder, read_only=True).run([quick])[0].error


def test_an_error_from_the_callers_progress_stops_all_and_fails_no_job(study, run):
    job = toy_sums.job(run, pause=0.1)

    def give_up(share, step):
        if share:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        study.run([job], give_up)
    assert states(study, [job]) == ["new"]


@pytest.mark.parametrize(
    ("setting", "expected"), [({}, "false"), ({"XLA_PYTHON_CLIENT_PREALLOCATE": "true"}, "true")]
)
def test_wherever_a_job_is_called_jax_reserves_no_memory_unless_told_to(
    study, monkeypatch, setting, expected
):
    monkeypatch.setattr(os, "environ", dict(setting))
    toy_train.job(0).call(study.files, print)
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == expected
