"""How much of an item's popularity a small model could read from its vector.

Using the true counts would flatter every candidate alike; a tower has only the vector to go by.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.scores.whitening import row_blocks

N_LANDMARKS = 128
_SHARPNESS, _WEIGHT_POWER, _RIDGE = 6.0, 1.25, 1e-4
_FITTED_HEAD = _FITTED_TAIL = 16_384


def predicted_popularity(
    vectors: NDArray[np.float32],
    lengths: NDArray[np.float32],
    covered: NDArray[np.bool_],
    counts: NDArray[np.int64],
) -> NDArray[np.float32]:
    """Fit a kernel ridge regression of log(count + 1) on whitened vectors, weighted towards what is bought most."""
    by_count = np.argsort(-counts, kind="stable")
    by_count = by_count[covered[by_count]]
    landmarks = by_count[:N_LANDMARKS]
    # A landmark's mean squared distance to all items is 1 + its squared length.
    steepness = np.float32(_SHARPNESS) / (1 + np.square(lengths[landmarks]))
    pulls = 2 * steepness * vectors[landmarks].T

    def features(rows: slice | NDArray[np.int64]) -> NDArray[np.float32]:
        chosen, length = vectors[rows], lengths[rows, None]
        closeness = chosen @ pulls
        closeness -= np.square(length) * steepness
        closeness -= np.square(lengths[landmarks]) * steepness
        np.exp(np.maximum(closeness, -30, out=closeness), out=closeness)  # Denormal numbers are slow.
        return np.hstack([np.full_like(length, 10), length, np.log(length + 0.05), chosen, closeness])

    # In a large catalogue, every so-many-th item of the long tail stands for its neighbours in rank.
    stride = max(1, (len(by_count) - _FITTED_HEAD) // _FITTED_TAIL)
    fitted = np.append(by_count[:_FITTED_HEAD], by_count[_FITTED_HEAD::stride])
    weights = (counts[fitted] + 1.0) ** _WEIGHT_POWER
    weights[_FITTED_HEAD:] *= stride
    roots = np.sqrt(weights / weights.sum())
    fitted_features = features(fitted)
    moments, pull = _RIDGE * np.eye(fitted_features.shape[1]), np.zeros(fitted_features.shape[1])
    for rows in row_blocks(fitted_features):
        design = fitted_features[rows] * roots[rows, None]
        moments += design.T @ design
        pull += (roots[rows] * np.log1p(counts[fitted[rows]])) @ design
    factor = linalg.cho_factor(moments.T, overwrite_a=True, check_finite=False)
    coefficients = linalg.cho_solve(factor, pull, check_finite=False).astype(np.float32)
    if stride > 1:
        return np.concatenate([features(rows) @ coefficients for rows in row_blocks(vectors)])
    predicted = np.zeros(len(vectors), np.float32)
    predicted[fitted] = fitted_features @ coefficients
    return predicted
