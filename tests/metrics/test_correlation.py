import numpy as np
import pytest
from scipy import stats

from evalcore.metrics.correlation import kendall, regret, spearman


def test_both_correlations_equal_scipys_with_ties():
    first, second = np.random.default_rng(0).integers(6, size=(2, 25))
    assert spearman(first, second).value == pytest.approx(stats.spearmanr(first, second).statistic)
    assert kendall(first, second).value == pytest.approx(stats.kendalltau(first, second).statistic)


def test_a_perfect_order_of_four_could_be_luck_and_of_twelve_could_not():
    assert spearman(range(4), range(4)).low < 0
    assert 0.9 < spearman(range(12), range(12)).low < 1


def test_a_constant_score_has_no_correlation():
    estimate = spearman([1] * 6, range(6))
    assert np.isnan(estimate.value)
    assert (estimate.low, estimate.high) == (-1, 1)


@pytest.mark.parametrize(
    ("correlation", "truth"), [(spearman, 6 / np.pi * np.arcsin(0.4)), (kendall, 2 / np.pi * np.arcsin(0.8))]
)
def test_the_interval_covers_the_true_correlation(correlation, truth):
    samples = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], (600, 15))
    estimates = [correlation(*sample.T) for sample in samples]
    assert 0.92 < np.mean([each.low <= truth <= each.high for each in estimates]) < 0.985


def test_regret_is_the_share_of_the_best_score_lost():
    assert regret([1, 2, 3], [0.1, 0.4, 0.3]) == pytest.approx(0.25)
    assert regret([1, 3, 2], [0.1, 0.4, 0.3]) == 0
    assert regret([3, 3, 2], [0.1, 0.4, 0.3]) == pytest.approx(0.375)
