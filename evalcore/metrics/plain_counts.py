"""The counts behind ranks in plain NumPy: the oracle of ``compiled_counts``, and its stand-in where that fails."""

import numpy as np
from numpy.typing import NDArray

_SCORES_A_BLOCK = 1 << 16


def count_all(queries: NDArray, items: NDArray, covered: NDArray, bars: NDArray) -> tuple[NDArray, NDArray]:
    """How many of all items score above, and equal to, each case's bar."""
    above, tied = np.zeros((2, len(bars)), np.int32)
    columns, step = np.ascontiguousarray(items.T), max(1, _SCORES_A_BLOCK // len(items))
    for start in range(0, len(bars), step):
        block = slice(start, start + step)
        scores = _scores(queries[block].T[:, :, None], columns, covered)
        above[block] = (scores > bars[block, None]).sum(axis=1)
        tied[block] = (scores == bars[block, None]).sum(axis=1)
    return above, tied


def listed_scores(
    queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, rows: NDArray
) -> NDArray[np.float32]:
    """The scores of the listed (case, item row) pairs, rounded as ``count_all`` rounds them."""
    scores = np.empty(len(cases), np.float32)
    for start in range(0, len(cases), _SCORES_A_BLOCK):
        block = slice(start, start + _SCORES_A_BLOCK)
        scores[block] = _scores(queries[cases[block]].T, items[rows[block]].T, covered[rows[block]])
    return scores


def row_keys(vectors: NDArray[np.float32]) -> NDArray[np.void]:
    """Each row's bytes, the same for equal rows. Adding zero turns -0.0 into 0.0."""
    return np.add(vectors, np.float32(0), order="C").view(f"V{4 * vectors.shape[1]}").ravel()


def _scores(queries: NDArray, items: NDArray, covered: NDArray) -> NDArray[np.float32]:
    """Inner products along the first axis, summed in order: BLAS may round equal vectors differently."""
    with np.errstate(all="ignore"):
        total = queries[0] * items[0]
        for query, item in zip(queries[1:], items[1:], strict=True):
            total += query * item
    return np.where(covered & ~np.isnan(total), total, -np.inf)
