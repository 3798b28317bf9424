import math

import pytest

from tests.verdict.boards import results_of, rows_of

NINE = {name: 0.2 + 0.02 * place for place, name in enumerate("abcdefghi")}


def test_a_wrong_pick_shows_its_regret_and_the_cost():
    kernel, dense = {"a": 0.5, "b": 0.4, "c": 0.2}, {"a": 0.3, "b": 0.4, "c": 0.2}
    found = results_of(rows_of("kernel", kernel), rows_of("dense", dense)).agreement()
    assert (found.n, found.pick, found.best) == (3, "a", "b")
    assert (found.spearman.value, found.regret, found.loss.value) == pytest.approx((0.5, 0.25, 0.1))
    assert [value for _, value, _ in found.figures()] == ["0.50", "25.0%", "30×"]


def test_the_same_order_of_nine_raises_no_warning():
    found = results_of(rows_of("kernel", NINE), rows_of("dense", NINE)).agreement()
    assert (found.spearman.value, found.regret, found.warnings()) == (1, 0, [])


def test_a_reversed_order_warns_of_poor_agreement():
    backwards = {name: 0.6 - rate for name, rate in NINE.items()}
    (warning,) = results_of(rows_of("kernel", NINE), rows_of("dense", backwards)).agreement().warnings()
    assert "Agreement is poor" in warning


def test_two_candidates_give_no_correlation_and_a_warning():
    found = results_of(rows_of("kernel", NINE), rows_of("dense", {"h": 0.3, "i": 0.4})).agreement()
    assert not found.measurable
    assert "Too few candidates" in found.warnings()[0]
    assert "7 candidates with no result" in found.warnings()[1]


def test_a_lone_retrained_candidate_says_nothing_about_regret():
    found = results_of(rows_of("kernel", NINE), rows_of("dense", {"i": 0.4})).agreement()
    assert math.isnan(found.regret)
    assert not found.measurable


def test_times_are_compared_on_the_same_number_of_runs():
    found = results_of(rows_of("kernel", {"a": [0.3] * 10}), rows_of("dense", {"a": [0.3] * 2})).agreement()
    assert (found.kernel_seconds, found.retrain_seconds) == (2, 60)


def test_there_is_no_agreement_before_retraining():
    assert results_of(rows_of("kernel", NINE)).agreement() is None
