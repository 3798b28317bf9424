import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from evalcore.metrics.intervals import Measurement, measure_mean, pool, score_interval
from evalcore.metrics.resampled_f1 import ItemResamples


def standard_error(measurement):
    return np.linalg.norm(measurement.deviations)


def test_the_error_of_a_mean_is_the_textbook_one():
    values = np.random.default_rng(0).random(40)
    assert standard_error(measure_mean(values)) == pytest.approx(stats.sem(values))


def test_the_error_of_a_weighted_mean_is_that_of_resampling_users():
    rng = np.random.default_rng(0)
    values, weights = rng.random(500), rng.exponential(size=500)
    draws = rng.integers(500, size=(4000, 500))
    resampled = (values * weights)[draws].sum(axis=1) / weights[draws].sum(axis=1)
    assert standard_error(measure_mean(values, weights)) == pytest.approx(resampled.std(), rel=0.05)


@pytest.mark.parametrize("hits", [0, 3, 100, 200])
def test_a_hit_rate_gets_wilsons_interval(hits):
    estimate = score_interval(measure_mean((np.arange(200) < hits) * 1.0))
    wilson = stats.binomtest(hits, 200).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(wilson, abs=1e-3)


def test_one_case_settles_nothing():
    estimate = score_interval(measure_mean(np.array([0.4])))
    assert (estimate.low, estimate.value, estimate.high) == (0, 0.4, 1)


def test_three_runs_get_students_t_on_two_degrees_of_freedom():
    values = [0.500, 0.501, 0.503]
    estimate = score_interval(*pool([[Measurement(value, np.zeros(9), 10_000)] for value in values]))
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(), abs=1e-5
    )


def test_copies_of_a_run_do_not_narrow_the_interval():
    run = measure_mean(np.random.default_rng(0).random(50))
    assert score_interval(*pool([[run]] * 10)).low == pytest.approx(score_interval(run).low)


def test_planted_run_seed_and_sample_variances_come_back():
    rng = np.random.default_rng(0)
    runs, seeds, users = 200, 4, 100
    values = (
        rng.normal(0, 0.2, (runs, 1, 1))
        + rng.normal(0, 0.3, (runs, seeds, 1))
        + stats.zscore(rng.normal(size=users), ddof=1) * 0.1
        + rng.normal(0, 1, (runs, seeds, users))
    )
    _, noise = pool([[measure_mean(seed) for seed in run] for run in values])
    assert noise.seed == pytest.approx(0.3**2 / runs / seeds, rel=0.15)
    assert noise.training - noise.seed == pytest.approx(0.2**2 / runs, rel=0.35)
    assert noise.sample == pytest.approx((0.1**2 + 1 / runs / seeds) / users, rel=0.15)


@pytest.fixture
def classified():
    rng = np.random.default_rng(0)
    truth = rng.choice(5, 300, p=[0.5, 0.25, 0.15, 0.05, 0.05])
    return truth, np.where(rng.random(300) < 0.6, truth, rng.integers(5, size=300))


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_f1_and_its_error_are_those_of_scikit_learn_on_resampled_items(classified, average):
    truth, predicted = classified
    measured = ItemResamples(np.arange(300), truth, 5).measure(f"{average}_f1", predicted)
    draws = np.random.default_rng(1).integers(300, size=(200, 300))
    resampled = [f1_score(truth[draw], predicted[draw], average=average) for draw in draws]
    assert measured.value == pytest.approx(f1_score(truth, predicted, average=average))
    assert standard_error(measured) == pytest.approx(np.std(resampled), rel=0.15)


def test_each_class_f1_is_scikit_learns(classified):
    truth, predicted = classified
    classes = ItemResamples(np.arange(300), truth, 5).measure_classes(predicted)
    assert [each.value for each in classes] == pytest.approx(f1_score(truth, predicted, average=None))


def test_testing_the_same_items_in_five_splits_does_not_narrow_the_interval(classified):
    truth, predicted = classified
    once = ItemResamples(np.arange(300), truth, 5).measure("macro_f1", predicted)
    items, truths, predictions = (np.tile(column, (5, 1)) for column in (np.arange(300), truth, predicted))
    again = ItemResamples(items, truths, 5).measure("macro_f1", predictions)
    assert (again.n, standard_error(again)) == (300, pytest.approx(standard_error(once)))


def test_drawing_many_items_in_blocks_keeps_the_error():
    rng = np.random.default_rng(0)
    truth = np.sort(rng.integers(2, size=30_000))
    predicted = np.where(rng.random(30_000) < 0.2 + 0.7 * truth, truth, 1 - truth)
    measured = ItemResamples(np.arange(30_000), truth, 2).measure("micro_f1", predicted)
    assert standard_error(measured) == pytest.approx(stats.sem(truth == predicted), rel=0.1)
