"""The directions in which a history and the item that follows it go together: their canonical correlation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.domain.compiled import compiled
from evalcore.domain.log_split import HISTORY
from evalcore.scores.whitening import row_blocks, times_triangle, whitener
from evalcore.tasks.events import TrainingEvents

RECENCY = 0.7
MOST_DIRECTIONS = 128
_RIDGE = 0.1
_SAMPLED_HISTORIES = 10_000
# A pass holds two items × columns tables, so a large catalogue takes one cache line of each vector at a time.
_COLUMNS_A_PASS, _COLUMNS_A_LARGE_PASS, _LARGE_CATALOGUE = 64, 16, 250_000


class Axes(NamedTuple):
    """Each side's axes (dimensions × directions) and its mean on them, and the correlations, strongest first."""

    history: NDArray[np.float32]
    history_mean: NDArray[np.float32]
    item: NDArray[np.float32]
    item_mean: NDArray[np.float32]
    strengths: NDArray[np.float32]


def canonical_axes(
    vectors: NDArray[np.float32], covered: NDArray[np.bool_], events: TrainingEvents, dim: int
) -> Axes:
    """Find the axes. ``dim`` is the run's own width, which sets the ridges even if ``vectors`` are on fewer axes."""
    n_axes = vectors.shape[1]
    counts = np.bincount(events.items[events.learnable], minlength=len(vectors)).astype(np.float32) * covered
    n_events = max(1.0, counts.sum(dtype=float))
    item_mean = (counts @ vectors) / np.float32(n_events)
    item_moments = np.zeros((n_axes, n_axes), np.float32)
    for rows in row_blocks(vectors):
        weighted = (vectors[rows] - item_mean) * np.sqrt(counts[rows, None])
        item_moments += weighted.T @ weighted
    right = whitener(item_moments / np.float32(n_events), _RIDGE, dim)
    del item_moments, weighted

    stride = max(1, len(events.learnable) // max(_SAMPLED_HISTORIES, 4 * dim))
    crossed = np.empty((n_axes, n_axes), np.float32)
    histories = np.empty((-(-len(events.learnable) // stride), n_axes), np.float32)
    width = _COLUMNS_A_PASS if len(vectors) < _LARGE_CATALOGUE else _COLUMNS_A_LARGE_PASS
    for part in (slice(start, start + width) for start in range(0, n_axes, width)):
        columns = np.ascontiguousarray(vectors[:, part])
        sums, histories[:, part] = _sum_histories(columns, events.items, events.offsets, stride)
        crossed[part] = sums.T @ vectors - np.outer(covered.astype(np.float32) @ sums, item_mean)
        del columns, sums  # Or they would stay in memory while the next are made.
    n_histories = max(1, len(histories))
    history_mean = (histories.sum(axis=0, dtype=float) / n_histories).astype(np.float32)
    histories -= history_mean
    left = whitener(histories.T @ histories / np.float32(n_histories), _RIDGE, dim)
    del histories

    crossed /= np.float32(n_events)
    correlations = times_triangle(times_triangle(crossed, right).T.copy(), left).T
    squares, directions = linalg.eigh(
        correlations @ correlations.T, subset_by_index=(max(0, n_axes - MOST_DIRECTIONS), n_axes - 1)
    )
    directions = directions[:, ::-1].copy()
    strengths = np.sqrt(np.maximum(squares[::-1], 1e-12))
    history_axes, item_axes = left @ directions, right @ (correlations.T @ directions / strengths)
    return Axes(history_axes, history_mean @ history_axes, item_axes, item_mean @ item_axes, strengths)


@compiled(nogil=True, fastmath={"contract"}, error_model="numpy")
def _sum_histories(
    vectors: NDArray, items: NDArray, offsets: NDArray, stride: int
) -> tuple[NDArray, NDArray]:
    """Return each item's sum of the history vectors that led to it, and every ``stride``-th history vector."""
    dim = vectors.shape[1]
    sums, sample = np.zeros_like(vectors), np.empty((len(items) // stride + 1, dim), np.float32)
    running, decay = np.empty(dim, np.float32), np.float32(RECENCY)
    n_seen = n_sampled = 0
    for user in range(len(offsets) - 1):
        running[:] = 0
        total = np.float32(0)
        for position in range(offsets[user] + 1, offsets[user + 1]):
            full = position - offsets[user] > HISTORY
            # Unsigned rows spare numba its check for negative indices, which would keep the loops scalar.
            newest, oldest = np.uint64(items[position - 1]), np.uint64(items[position - 1 - HISTORY * full])
            leaving = np.float32(full * RECENCY**HISTORY)
            total = decay * total + np.float32(1) - leaving
            share, target = np.float32(1) / total, np.uint64(items[position])
            for k in range(dim):
                running[k] = decay * running[k] + vectors[newest, k] - leaving * vectors[oldest, k]
                sums[target, k] += share * running[k]
            if n_seen == n_sampled * stride:
                for k in range(dim):
                    sample[n_sampled, k] = share * running[k]
                n_sampled += 1
            n_seen += 1
    return sums, sample[:n_sampled]


# Compiled on import, so that the first candidate's time does not hold the compiler's.
_sum_histories(np.zeros((1, 1), np.float32), np.zeros(1, np.int32), np.arange(2), 1)
