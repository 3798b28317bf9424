"""Comparing groups of cells that were measured on the same runs. A cell holds one measurement a run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.intervals import Estimate, Measurement, critical_value, pool, total_variance

Cells = Sequence[Sequence[Measurement]]


def mean_gap(first: Cells, second: Cells) -> Estimate:
    """The mean of ``first`` less that of ``second``, paired by run and by test item."""
    weights = [1 / len(first)] * len(first) + [-1 / len(second)] * len(second)
    gaps = [
        Measurement(
            float(np.dot(weights, [each.value for each in run])),
            np.dot(weights, [each.deviations for each in run]),
            run[0].n,
        )
        for run in zip(*first, *second, strict=True)
    ]
    mean, noise = pool([[gap] for gap in gaps])
    variance, freedom = total_variance(noise.sample, mean.n, [noise])
    half = critical_value(freedom) * float(np.sqrt(variance))
    return Estimate(mean.value, mean.value - half, mean.value + half, mean.n)


def spread_ratio(first: Cells, second: Cells) -> Estimate:
    """How many times the standard deviation across runs of ``second`` that of ``first`` is.

    The interval is Miller's jackknife of the logarithm, leaving out one run at a time: unlike an F test it
    holds for heads that share their runs, and for scores that are not normal.
    """
    scores = [np.array([[each.value for each in cell] for cell in cells]) for cells in (first, second)]
    n_runs = scores[0].shape[1]
    # A score moves in steps of about one test item. A spread below that rounding is not a smaller spread.
    rounding = 1 / (12 * first[0][0].n ** 2)

    def log_ratio(kept: NDArray[np.bool_]) -> float:
        above, below = (np.log(each[:, kept].var(axis=1, ddof=1) + rounding).mean() for each in scores)
        return float(above - below) / 2

    whole = log_ratio(np.ones(n_runs, bool))
    partial = [log_ratio(kept) for kept in ~np.eye(n_runs, dtype=bool)]
    half = critical_value(n_runs - 1) * float(np.sqrt((n_runs - 1) * np.var(partial)))
    return Estimate(float(np.exp(whole)), float(np.exp(whole - half)), float(np.exp(whole + half)), n_runs)


def side_of(estimate: Estimate, neutral: float) -> int:
    """1 if the whole interval is above ``neutral``, -1 if it is below, and 0 if it cannot tell."""
    return int(estimate.low > neutral + 1e-9) - int(estimate.high < neutral - 1e-9)
