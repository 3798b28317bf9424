"""The popularity correction: a case counts for less the more often its target was shown anyway."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.metrics.outcomes import Targets

DEFAULT_CLIP = 99.0


def popularity_weights(target_counts: NDArray[np.integer], clip: float = DEFAULT_CLIP) -> NDArray[np.float64]:
    """Weigh by 1 / (the target's training events + 1), capped at the percentile ``clip``, with a mean of one."""
    require_clip(clip)
    weights = 1 / (target_counts + 1.0)
    weights = np.minimum(weights, np.percentile(weights, clip))
    return weights / weights.mean()


def unit_weights(
    weights: NDArray[np.float64], targets: Targets | None, keep: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Return each unit's mean weight over the targets in ``keep``, taken a query at a time as its score is."""
    if targets is None:
        return weights
    totals, counts = (
        np.bincount(targets.query_of, each, targets.n_queries) for each in (weights * keep, keep)
    )
    return targets.unit_means(totals / np.where(counts > 0, counts, np.nan))


def effective_sample_size(weights: NDArray[np.float64]) -> float:
    """Return how many equally weighted cases would be as informative (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def require_clip(clip: float) -> None:
    if not 0 < clip <= 100:
        raise InputError(
            f"The clipping percentile is {clip:g}. Use a number above 0, up to 100 for no clipping."
        )
