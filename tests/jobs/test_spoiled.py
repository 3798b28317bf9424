"""Stored results with wrong ranks are computed again, sound ones stay, and stored tables follow."""

from dataclasses import replace

import numpy as np
import pytest

from evalcore.domain import Candidate, Embeddings, Protocol, silent
from evalcore.features.compare import snapshot
from evalcore.features.compare.plan import Plan
from evalcore.features.compare.snapshot import Snapshot
from evalcore.features.stability.jobs import swap_towers
from evalcore.jobs import Study
from evalcore.jobs.spoiled import COLLAPSED, WRONG_RANKS
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.store.memory import RESULTS
from tests.planted import make_shop

KERNEL, DENSE = SCORES.named("kernel", "recommend"), MODELS.named("dense")


def filled(study, exclude_seen=False, scale=1.0):
    shop = make_shop()
    candidate = Candidate("a", (Embeddings(shop.item_ids, shop.vectors().vectors * scale),))
    study.update(log=shop.log, candidates=[candidate], protocol=Protocol(exclude_seen=exclude_seen))
    return Plan(study)


def store(study, job, value):
    assert study._ledger.enqueue([job], retry=True)
    study._ledger.finish(job.key, value, 1.0)
    study.index.query("DELETE FROM entries WHERE name LIKE 'audit:%'")  # As 0.1.0 would have left it.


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
    jobs, job = plan.score_jobs(), plan.job(KERNEL, "a")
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
    outcome = plan.job(KERNEL, "a").call(study.files, silent)
    retrain = plan.job(DENSE, "a")
    swap = swap_towers.job("dense", study.candidates["a"].runs, study.log_split())
    store(study, retrain, with_one_rank_lost(outcome) if spoil else outcome)
    store(study, swap, {})
    found = [(status.state, status.error) for status in reopened(study).status([retrain, swap])]
    assert found == [("failed", WRONG_RANKS) if spoil else ("done", None)] * 2


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (1e6, ["done", "done"]),
        (1e30, ["new", "done"]),
        (1e-30, ["new", "done"]),
        (np.where(np.arange(180) == 3, 1e6, 1)[:, None], ["new", "failed"]),
    ],
)
def test_results_for_extreme_vectors_are_dropped_once(study, scale, expected):
    plan = filled(study, scale=scale)
    jobs = [plan.job(KERNEL, "a"), plan.job(DENSE, "a")]
    outcome = jobs[0].call(study.files, silent)
    for job in jobs:
        store(study, job, outcome)
    study = reopened(study)
    assert [status.state for status in study.status(jobs)] == expected
    assert (study.status(jobs)[1].error == COLLAPSED) == ("failed" in expected)
    study.run(jobs[:1])
    assert reopened(study).result(jobs[0]) is not None


def test_a_new_metric_reaches_a_study_with_stored_tables(study, monkeypatch):
    study.run(filled(study).score_jobs())
    with monkeypatch.context() as earlier:
        earlier.setattr(snapshot, "metrics_of", lambda task: ("ndcg",))
        assert {metric for *_, metric in scores(study)} == {"ndcg"}
    assert {metric for *_, metric in scores(reopened(study))} == set(snapshot.metrics_of("recommend"))


def test_a_job_starts_once_and_without_sql_that_old_sqlite_lacks(study):
    job, statements = filled(study).score_jobs()[0], []
    study.index._db.set_trace_callback(statements.append)
    study._ledger.enqueue([job], retry=False)
    assert [study._ledger.start(job.key) for _ in range(2)] == [True, False]
    assert not [statement for statement in statements if "RETURNING" in statement]
