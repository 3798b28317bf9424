"""Stored results with wrong ranks are computed again, sound ones stay, and stored tables follow."""

from dataclasses import replace

import numpy as np
import pytest
from evalcore.tasks.graders import METRICS

from evalcore.domain import Candidate, Protocol, silent
from evalcore.jobs import Study, ledger
from evalcore.store.memory import RESULTS
from evalcore.workflows.compare.plan import Plan
from evalcore.workflows.compare.snapshot import Snapshot
from evalcore.workflows.stability.jobs import swap_towers
from tests.planted import make_shop


def filled(study, exclude_seen=False):
    shop = make_shop()
    candidate = Candidate("a", (shop.vectors(),))
    study.update(log=shop.log, candidates=[candidate], protocol=Protocol(exclude_seen=exclude_seen))
    return Plan(study)


def store(study, job, value):
    assert study._ledger.enqueue([job], retry=True)
    study._ledger.finish(job.key, value, 1.0)


def with_one_rank_lost(outcome):
    tied = outcome.tied.copy()
    tied[np.flatnonzero(tied)[0]] = 0
    return replace(outcome, tied=tied)


def reopened(study, **how):
    RESULTS.clear()
    return Study(study.folder, **how)


def scores(study):
    rows = Snapshot(study, Plan(study), None).rows()
    return {(row.candidate, row.method, row.metric): row.score.value for row in rows}


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("exclude_seen", [False, True])
def test_only_the_spoiled_score_and_its_table_are_computed_again(study, exclude_seen, read_only):
    plan = filled(study, exclude_seen)
    jobs, job = plan.score_jobs(), plan.grid("recommend", "kernel")["a"][0][0]
    sound = job.call(study.files, silent)
    assert (sound.tied == 0).any() == exclude_seen
    store(study, job, with_one_rank_lost(sound))
    study.run(jobs)
    before = scores(study)

    study = reopened(study, read_only=read_only)
    assert [status.key for status in study.status(jobs) if status.state != "done"] == [job.key]
    assert study.result(job) is None
    assert study.run(jobs) == []
    assert (study.result(job).tied == sound.tied).all()
    assert scores(study)["a", "kernel", "ndcg"] > before["a", "kernel", "ndcg"]
    assert (reopened(study).result(job) is None) == read_only


@pytest.mark.parametrize("spoil", [False, True])
def test_a_spoiled_retrain_says_why_and_takes_the_swap_test_with_it(study, spoil):
    plan = filled(study)
    outcome = plan.grid("recommend", "kernel")["a"][0][0].call(study.files, silent)
    retrain = plan.grid("recommend", "dense")["a"][0][0]
    swap = swap_towers.job("dense", study.candidates["a"].runs, plan.log_split)
    store(study, retrain, with_one_rank_lost(outcome) if spoil else outcome)
    store(study, swap, {})
    found = [(status.state, status.error) for status in reopened(study).status([retrain, swap])]
    assert found == [("failed", ledger.SPOILED) if spoil else ("done", None)] * 2


def test_a_new_metric_reaches_a_study_with_stored_tables(study, monkeypatch):
    study.run(filled(study).score_jobs())
    with monkeypatch.context() as earlier:
        earlier.setitem(METRICS, "recommend", ("ndcg",))
        assert {metric for *_, metric in scores(study)} == {"ndcg"}
    assert {metric for *_, metric in scores(reopened(study))} == set(METRICS["recommend"])


def test_a_job_starts_once_and_without_sql_that_old_sqlite_lacks(study):
    job, statements = filled(study).cases["recommend"], []
    study.index._db.set_trace_callback(statements.append)
    study._ledger.enqueue([job], retry=False)
    assert [study._ledger.start(job.key) for _ in range(2)] == [True, False]
    assert not [statement for statement in statements if "RETURNING" in statement]
