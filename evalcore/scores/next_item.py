"""`kernel` for recommend: what two towers would learn, in closed form.

score(x) = popularity as far as the vector tells it + how much likelier the history makes x. The second term is
the Gaussian model of history and next item, kept to the towers' width. docs/method.md has the formulas.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.domain.compiled import compiled
from evalcore.domain.log_split import HISTORY
from evalcore.metrics.ranks import twin_rows
from evalcore.scores.paper import history_sums
from evalcore.scores.popularity import predicted_popularity
from evalcore.scores.whitening import row_blocks, whiten_in_place, whitener
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

RANK = 16  # The towers meet in this many dimensions, so they cannot use more either.
RECENCY = 0.7
_VECTOR_RIDGE, _MODEL_RIDGE = 2.0, 0.1
_SAMPLED_HISTORIES = 10_000
# A pass holds two items × columns tables, so a large catalogue takes one cache line of each vector at a time.
_COLUMNS_A_PASS, _COLUMNS_A_LARGE_PASS, _LARGE_CATALOGUE = 64, 16, 250_000


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    vectors, covered = given
    copies, originals = twin_rows(vectors)
    whiten_in_place(vectors, covered, _VECTOR_RIDGE)
    lengths = np.sqrt(np.einsum("id,id->i", vectors, vectors))
    popularity = predicted_popularity(vectors, lengths, covered, events.counts)
    # Half-way to unit length: long vectors would swamp the covariances, yet length does carry signal.
    vectors /= np.sqrt(np.maximum(lengths, 1e-12))[:, None]
    history_axes, history_mean, item_axes, item_mean, strengths = _canonical_axes(vectors, covered, events)
    items = vectors @ item_axes - item_mean
    # The quadratic term keeps an item's average chance over all histories at its popularity.
    items = np.column_stack([items, popularity - np.square(items) @ np.square(strengths) / 2])
    items[copies] = items[originals]
    projected = vectors @ history_axes

    def queries(histories: Histories) -> NDArray[np.float32]:
        history = histories.last(HISTORY)
        weights = (history >= 0) * RECENCY ** np.arange(HISTORY)[::-1]
        means = history_sums(projected, history, weights / weights.sum(axis=1, keepdims=True))
        return np.column_stack([(means - history_mean) * strengths, np.ones(len(means), np.float32)])

    return Ranker(queries, items, covered)


def _canonical_axes(
    vectors: NDArray[np.float32], covered: NDArray[np.bool_], events: TrainingEvents
) -> list[NDArray[np.float32]]:
    """Canonical correlation of history and next item: each side's axes and mean on them, and the correlations."""
    dim = vectors.shape[1]
    counts = (np.bincount(events.items[events.learnable], minlength=len(vectors)) * covered).astype(
        np.float32
    )
    n_events = max(1.0, counts.sum(dtype=float))
    item_mean = (counts @ vectors) / np.float32(n_events)
    item_moments = np.zeros((dim, dim))
    for rows in row_blocks(vectors):
        weighted = (vectors[rows] - item_mean) * np.sqrt(counts[rows, None])
        item_moments += weighted.T @ weighted
    stride = max(1, len(events.learnable) // max(_SAMPLED_HISTORIES, 4 * dim))
    crossed, sampled = [], []
    width = _COLUMNS_A_PASS if len(vectors) < _LARGE_CATALOGUE else _COLUMNS_A_LARGE_PASS
    for start in range(0, dim, width):
        columns = np.ascontiguousarray(vectors[:, start : start + width])
        sums, sample = _sum_histories(columns, events.items, events.offsets, stride)
        crossed.append(sums.T @ vectors - np.outer(covered.astype(np.float32) @ sums, item_mean))
        sampled.append(sample)
        del columns, sums  # Or they would stay in memory while the next are made.
    histories = np.hstack(sampled)
    history_mean = histories.sum(axis=0, dtype=float) / max(1, len(histories))
    histories -= history_mean.astype(np.float32)
    left = whitener(histories.T @ histories / max(1, len(histories)), _MODEL_RIDGE)
    right = whitener(item_moments / n_events, _MODEL_RIDGE)
    correlations = left.T @ np.vstack(crossed) @ right / n_events
    squares, directions = linalg.eigh(
        correlations @ correlations.T, subset_by_index=(max(0, dim - RANK), dim - 1)
    )
    strengths = np.sqrt(np.maximum(squares, 1e-12))
    history_axes, item_axes = left @ directions, right @ (correlations.T @ directions / strengths)
    found = history_axes, history_mean @ history_axes, item_axes, item_mean @ item_axes, strengths
    return [array.astype(np.float32) for array in found]


@compiled(nogil=True, fastmath={"contract"}, error_model="numpy")
def _sum_histories(
    vectors: NDArray, items: NDArray, offsets: NDArray, stride: int
) -> tuple[NDArray, NDArray]:
    """For each item, the sum of the history vectors that led to it; and every ``stride``-th history vector."""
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
