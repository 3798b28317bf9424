import numpy as np
import pytest
from scipy import stats

from evalcore.features.experiments.structure_findings import mean_gap, spread_ratio
from evalcore.metrics.intervals import Measurement, side_of


def cell(values, deviations=(0.0,)):
    return [Measurement(value, np.array(deviations), 10_000) for value in values]


def test_twice_the_spread_is_a_ratio_of_two():
    values = np.array([0.1, 0.3, 0.2, 0.5, 0.4])
    assert spread_ratio([cell(2 * values)], [cell(values)]).value == pytest.approx(2, abs=1e-4)


def test_heads_that_never_vary_cannot_be_told_apart():
    ratio = spread_ratio([cell([1.0] * 5)], [cell([0.5] * 5)])
    assert (ratio.value, side_of(ratio, 1)) == (1, 0)


@pytest.mark.parametrize(("true_ratio", "least", "most"), [(1, 0.0, 0.08), (4, 0.8, 1.0)])
def test_ten_runs_seldom_invent_a_difference_in_spread_and_find_a_large_one(true_ratio, least, most):
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        shared, own = rng.standard_normal(10), rng.standard_normal((3, 10))
        inner, *others = 0.01 * (shared + own)
        ratio = spread_ratio([cell(true_ratio * other) for other in others], [cell(inner)])
        found.append(side_of(ratio, 1) != 0)
    assert least <= np.mean(found) <= most


def test_without_sample_noise_a_gap_has_the_paired_t_interval():
    first, second = np.random.default_rng(0).random((2, 10))
    gap, oracle = (
        mean_gap([cell(first)], [cell(second)]),
        stats.ttest_rel(first, second).confidence_interval(),
    )
    assert (gap.low, gap.high) == pytest.approx(tuple(oracle))


def test_sample_noise_widens_a_gap_unless_both_sides_share_it():
    high, low = [0.6] * 4, [0.5] * 4
    assert side_of(mean_gap([cell(high, [0.1, 0])], [cell(low, [0.1, 0])]), 0) == 1
    assert side_of(mean_gap([cell(high, [0.1, 0])], [cell(low, [0, 0.1])]), 0) == 0
