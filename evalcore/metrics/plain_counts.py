"""The counts behind ranks in plain NumPy: the oracle of ``compiled_counts``, and its stand-in where that fails."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_TILE_QUERIES, _TILE_ITEMS, _PAIRS_A_BLOCK = 16, 8192, 1 << 16


def count_all(
    queries: NDArray,
    items: NDArray,
    covered: NDArray,
    cases: NDArray,
    bars: NDArray,
    score: Callable | None = None,
) -> NDArray:
    """Count the items that score above, and equal to, each bar. ``cases`` gives each bar's query, ascending."""
    counts = np.zeros((2, len(bars)), np.int32)
    for start in range(0, len(items), _TILE_ITEMS):
        tile = slice(start, start + _TILE_ITEMS)
        columns = np.ascontiguousarray(items[tile].T)
        for first in range(0, len(queries), _TILE_QUERIES):
            asked = queries[first : first + _TILE_QUERIES]
            scores = score(asked, columns) if score else _products(asked.T[:, :, None], columns)
            own = slice(*np.searchsorted(cases, [first, first + _TILE_QUERIES]))
            counts[:, own] += count_in_rows(sunk(scores, covered[tile]), cases[own] - first, bars[own])
    return counts


def count_in_rows(scores: NDArray, cases: NDArray, bars: NDArray) -> NDArray:
    """Count the scores above, and equal to, each bar in its case's row. NaN is neither. The rows may get sorted."""
    if np.array_equal(cases, np.arange(len(scores))):
        return np.stack([(scores > bars[:, None]).sum(axis=1), (scores == bars[:, None]).sum(axis=1)])
    scores.sort(axis=1)
    counts = np.empty((2, len(bars)), np.int32)
    for row, (first, end) in zip(
        scores, pairwise(np.searchsorted(cases, np.arange(len(scores) + 1))), strict=True
    ):
        below, at_most = row.searchsorted(bars[first:end]), row.searchsorted(bars[first:end], "right")
        counts[:, first:end] = row.searchsorted(row.dtype.type(np.nan)) - at_most, at_most - below
    return counts * ~np.isnan(bars)


def sunk(scores: NDArray, covered: NDArray) -> NDArray:
    """Return the scores with minus infinity, which is last place, for NaN and for items that are not covered."""
    return np.where(covered & ~np.isnan(scores), scores, -np.inf)


def listed_scores(
    queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, rows: NDArray
) -> NDArray[np.float32]:
    """Score the listed (case, item row) pairs, rounded as ``count_all`` rounds them."""
    scores = np.empty(len(cases), np.float32)
    for start in range(0, len(cases), _PAIRS_A_BLOCK):
        block = slice(start, start + _PAIRS_A_BLOCK)
        scores[block] = _products(queries[cases[block]].T, items[rows[block]].T)
    return sunk(scores, covered[rows])


def row_keys(vectors: NDArray[np.float32]) -> NDArray[np.void]:
    """Return each row's bytes, the same for equal rows. Adding zero turns -0.0 into 0.0."""
    return np.add(vectors, np.float32(0), order="C").view(f"V{4 * vectors.shape[1]}").ravel()


def _products(queries: NDArray, items: NDArray) -> NDArray[np.float32]:
    """Return inner products along the first axis, summed in order: BLAS may round equal vectors differently."""
    with np.errstate(all="ignore"):
        total = queries[0] * items[0]
        for query, item in zip(queries[1:], items[1:], strict=True):
            total += query * item
    return total
