"""Exact nearest neighbours by cosine, in tiles, and their overlap between runs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.drift.moments import Matrix
from evalcore.drift.shared import SharedItems, sample_places

NEIGHBOURS = 10
# Every item is a query up to 20,000 items; beyond that a sample is, so that the cost grows with the items.
_MOST_PAIRS = 20_000**2
_FEWEST_QUERIES = 2_000
_TILE_ITEMS = 8_192
_TILE_QUERIES = 64
_GROUP = 16
# Just above float64 rounding: among equal vectors the earlier id wins, in every run alike.
_TIE_BREAK = 4e-15


def query_count(n_items: int) -> int:
    return min(n_items, max(_FEWEST_QUERIES, _MOST_PAIRS // n_items))


def query_places(shared: SharedItems) -> NDArray[np.int64]:
    return sample_places(shared.item_ids, query_count(len(shared)))


def unit_length(vectors: Matrix) -> Matrix:
    """Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def nearest(shared: SharedItems, run: int, queries: NDArray[np.integer]) -> NDArray[np.int64]:
    """Queries × 10 places of each query's nearest other items, nearest first, among all shared items.

    The arithmetic is float64 because in few dimensions neighbours' cosines differ by less than float32 holds.
    """
    asked = np.column_stack([unit_length(shared.vectors(run, queries)), np.ones(len(queries))])
    best = np.full((len(queries), NEIGHBOURS), -np.inf)
    best_places = np.zeros(best.shape, np.int64)
    for start in range(0, len(shared), _TILE_ITEMS):
        tile = _tile(shared, run, start)
        buffer = np.empty((min(_TILE_QUERIES, len(queries)), tile.shape[1]))
        for first in range(0, len(queries), _TILE_QUERIES):
            part = slice(first, first + _TILE_QUERIES)
            scores = np.matmul(asked[part], tile, out=buffer[: len(asked[part])])
            own = queries[part] - start
            inside = np.flatnonzero((own >= 0) & (own < _TILE_ITEMS))
            scores[inside, own[inside]] = -np.inf
            columns = _contenders(scores)
            merged = np.hstack([best[part], np.take_along_axis(scores, columns, axis=1)])
            kept = np.argpartition(merged, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
            best_places[part] = np.take_along_axis(np.hstack([best_places[part], columns + start]), kept, 1)
            best[part] = np.take_along_axis(merged, kept, axis=1)
    return np.take_along_axis(best_places, np.argsort(-best, axis=1), axis=1)


def overlap(first: NDArray[np.int64], second: NDArray[np.int64]) -> Matrix:
    """For each query, the share of its neighbours that both lists hold."""
    both = np.sort(np.hstack([first, second]), axis=1)
    return (both[:, 1:] == both[:, :-1]).sum(axis=1) / NEIGHBOURS


def nearest_in_each(
    shared: SharedItems, queries: NDArray[np.int64], progress: Progress
) -> list[NDArray[np.int64]]:
    lists = []
    for run in range(len(shared.runs)):
        progress(run / len(shared.runs), f"neighbours in run {run + 1} of {len(shared.runs)}")
        lists.append(nearest(shared, run, queries))
    return lists


def pairwise_overlap(lists: Sequence[NDArray[np.int64]]) -> tuple[Matrix, Matrix]:
    """The runs × runs mean overlap, and each query's mean overlap over all pairs of runs."""
    n_runs = len(lists)
    by_pair, by_query = np.eye(n_runs), np.zeros(len(lists[0]))
    for a, b in combinations(range(n_runs), 2):
        shares = overlap(lists[a], lists[b])
        by_pair[a, b] = by_pair[b, a] = shares.mean()
        by_query += shares
    return by_pair, by_query / (n_runs * (n_runs - 1) / 2)


def chance_overlap(n_items: int) -> float:
    return NEIGHBOURS / (n_items - 1)


def sampling_variance(by_query: NDArray[np.floating], n_items: int) -> float:
    """Of a mean over sampled queries; zero when every item was asked."""
    return float(by_query.var(ddof=1) / len(by_query) * (1 - len(by_query) / n_items))


def _tile(shared: SharedItems, run: int, start: int) -> Matrix:
    """Unit vectors as columns, with a last row that breaks ties and sinks the padding."""
    units = unit_length(shared.vectors(run, slice(start, start + _TILE_ITEMS)))
    n_groups = max(NEIGHBOURS, -(-len(units) // _GROUP))
    tile = np.zeros((units.shape[1] + 1, n_groups * _GROUP))
    tile[:-1, : len(units)] = units.T
    tile[-1] = -4
    tile[-1, : len(units)] = -_TIE_BREAK * np.arange(start, start + len(units))
    return tile


def _contenders(scores: Matrix) -> NDArray[np.int64]:
    """Columns that surely hold each row's top ten: those of the ten groups with the highest maximum.

    A maximum runs at memory speed, so this spares the much slower partition of every score.
    """
    n_groups = scores.shape[1] // _GROUP
    peaks = scores.reshape(len(scores), _GROUP, n_groups).max(axis=1)
    groups = np.argpartition(peaks, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
    return (groups[:, :, None] + n_groups * np.arange(_GROUP)).reshape(len(scores), -1)
