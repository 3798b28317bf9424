"""Undo a shift and stretch of the vectors, as a trained head would."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.domain.coverage import spread_of

_ROWS_A_BLOCK = 8192


def row_blocks(vectors: NDArray[np.floating]) -> Iterator[slice]:
    """Slices to work through a large table by, so that no second table is needed."""
    return (slice(start, start + _ROWS_A_BLOCK) for start in range(0, len(vectors), _ROWS_A_BLOCK))


def whitener(covariance: NDArray[np.floating], ridge: float) -> NDArray[np.float64]:
    """W with Wᵀ (covariance + ridge × its mean variance) W = I, so weak directions stay weak."""
    identity = np.eye(len(covariance))
    floor = ridge * (float(np.trace(covariance)) / len(covariance) or 1.0)
    return linalg.lapack.dtrtri(linalg.cholesky(covariance + floor * identity))[0]


def whiten_in_place(vectors: NDArray[np.float32], covered: NDArray[np.bool_], ridge: float) -> None:
    """Centre and whiten the covered rows, to a mean squared length of 1. Other rows become zero."""
    centre, spread = spread_of(vectors, covered)
    vectors -= centre
    vectors /= spread
    vectors[~covered] = 0
    covariance = (vectors.T @ vectors).astype(np.float64) / covered.sum()
    mapping = whitener(covariance, ridge)
    mapping = (mapping / (np.sqrt((covariance @ mapping * mapping).sum()) or 1.0)).astype(np.float32)
    for rows in row_blocks(vectors):
        vectors[rows] = vectors[rows] @ mapping
