"""How well one score orders candidates the way that another does."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evalcore.metrics.intervals import Estimate

_NORMAL_95 = 1.959964


def spearman(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Return Spearman's rho with Bonett and Wright's interval, which takes the candidates as the sample."""
    ranks = [pd.Series(np.asarray(scores, float)).rank().to_numpy() for scores in (first, second)]
    n = len(ranks[0])
    rho = _cosine(*(rank - (n + 1) / 2 for rank in ranks))
    if n < 4:
        return Estimate(rho, -1.0, 1.0, n)
    return _fisher_interval(rho, (1 + rho**2 / 2) / (n - 3), step=12 / (n**3 - n), n=n)


def kendall(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Return Kendall's tau-b with Fieller's interval."""
    columns = [np.asarray(scores, float) for scores in (first, second)]
    n = len(columns[0])
    tau = _cosine(*(np.sign(column[:, None] - column).ravel() for column in columns))
    if n < 5:
        return Estimate(tau, -1.0, 1.0, n)
    return _fisher_interval(tau, 0.437 / (n - 4), step=4 / (n**2 - n), n=n)


def regret(cheap: ArrayLike, truth: ArrayLike) -> float:
    """Return the share of the best true score that is lost by taking the cheap score's top pick (any, if tied)."""
    cheap, truth = np.asarray(cheap, float), np.asarray(truth, float)
    best = truth.max()
    return float((best - truth[cheap == cheap.max()].mean()) / abs(best)) if best else 0.0


def _cosine(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    scale = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / scale) if scale else np.nan


def _fisher_interval(correlation: float, variance: float, step: float, n: int) -> Estimate:
    if np.isnan(correlation):
        return Estimate(correlation, -1.0, 1.0, n)
    # A perfect order of a few candidates is not certainty: move it half of one swap inwards.
    centre = np.arctanh(np.clip(correlation, step / 2 - 1, 1 - step / 2))
    low, high = np.tanh(centre + np.array([-1, 1]) * _NORMAL_95 * np.sqrt(variance))
    return Estimate(correlation, min(float(low), correlation), max(float(high), correlation), n)
