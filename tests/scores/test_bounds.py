"""The stored strays and lift errors are the benchmark's, and with them the product's bound and lifts hold."""

import json
from itertools import combinations

import numpy as np
import pytest

from benchmarks.agreement import bounds
from benchmarks.agreement.bounds import Trial, coverage, model_trials, score_trials
from benchmarks.agreement.scoring import LEADING
from benchmarks.agreement.truth import MAIN_METRICS
from evalcore.metrics.intervals import Measurement
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.scores.errors import ERRORS_FILE, measured_lift_error, measured_stray
from evalcore.tasks.table import metrics_of
from evalcore.verdict.scoreboard import Grade, Loss, Scoreboard

TRANSFORMER = SCORES.named("kernel-transformer")
each_score = pytest.mark.parametrize("score", LEADING, ids=lambda score: score.use or score.task)


def exact(**values):
    return {name: Grade.of([[Measurement(value, np.zeros(1), 1_000)]]) for name, value in values.items()}


@pytest.mark.slow
def test_the_stored_figures_are_those_that_the_benchmark_fits():
    stored = json.loads(ERRORS_FILE.read_text())
    assert stored["stray"] == bounds.measured_strays()
    assert stored["lift_error"] == bounds.measured_lift_errors()


@each_score
def test_the_bound_holds_on_every_data_set(score):
    for metric in MAIN_METRICS[score.task], metrics_of(score.task)[0]:
        for trial in score_trials(score, metric).values():
            for size in 2, 4:
                assert coverage([trial], measured_stray(score, metric), size) >= 0.95


def test_the_transformers_stray_is_the_least_that_holds():
    less = measured_stray(TRANSFORMER, "ndcg") - 0.001
    trials = score_trials(TRANSFORMER, "ndcg").values()
    assert any(coverage([trial], less, size) < 0.95 for size in bounds.SIZES for trial in trials)


@each_score
def test_the_deciding_lifts_cover_retraining_and_the_gate_keeps_out_the_worse(score):
    for metric in MAIN_METRICS[score.task], metrics_of(score.task)[0]:
        for trial in score_trials(score, metric).values():
            found = trial.lifts(measured_lift_error(score, metric))
            assert found["covered"] >= 0.9
            assert found["passed"] <= 0.025


def test_one_small_models_bound_holds_when_another_is_served():
    for trials in model_trials("recommend").values():
        assert coverage(trials, measured_stray(MODELS.named("dense"), "ndcg"), 2) >= 0.95


def test_every_model_strays_and_what_was_not_measured_has_no_bound():
    assert all(measured_stray(model, metric) > 0 for model in MODELS for metric in metrics_of(model.task))
    assert measured_stray(TRANSFORMER, "recall@20") is None
    assert measured_stray(SCORES.named("kernel-paper", "recommend"), "ndcg") is None


def test_the_fit_finds_a_planted_stray():
    # The leader is 5% ahead of its nearest rival, which counts as 4%, and truly 10% behind it.
    others = {f"poor {number}": 0.1 for number in range(6)}
    trial = Trial(exact(a=1.0, b=0.95, **others), {"a": 0.9, "b": 1.0, **others})
    assert coverage([trial], 0.139, 2) == 1 - 1 / len(list(combinations(trial.truth, 2)))
    assert bounds.least_stray(trial) == pytest.approx(0.14, abs=0.0011)


def test_only_a_stand_ins_lead_is_discounted():
    assert Loss(-0.05, stray=0.06).at_worst() == pytest.approx(0.02)
    assert Loss(0.05, stray=0.06).at_worst() == pytest.approx(0.11)
    assert Loss(-0.05, stray=0.0).at_worst() == pytest.approx(-0.05)


def test_a_scores_large_lift_is_doubted_by_a_third_and_a_models_is_not():
    board = Scoreboard(exact(new=0.26, old=0.2))
    assert board.deciding_lift("new", "old", 1, 1e-9).low == pytest.approx(0.2)
    assert board.deciding_lift("new", "old", 1, None).low == pytest.approx(0.3)
