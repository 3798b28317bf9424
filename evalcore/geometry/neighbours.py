"""Exact nearest neighbours by cosine, in tiles, and their overlap between runs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.domain.coverage import lengths_of
from evalcore.geometry.moments import Matrix
from evalcore.geometry.rotation import Table
from evalcore.geometry.shared import WIDEST_NARROW, SharedItems, sample_places

NEIGHBOURS = 10
# Every item is a query up to 20,000 items, or fewer wide ones; then a sample is, so that the cost grows with the items.
_MOST_PAIRS = 20_000**2
_WIDEST_AT_FULL_COUNT = 384
_FEWEST_QUERIES = 2_000
_TILE_ITEMS = 8_192
_TILE_QUERIES = 64
_GROUP = 16
# Just above float64 rounding: among equal vectors the earlier id wins, in every run alike.
_TIE_BREAK = 4e-15
# Several times the rounding of a float32 cosine.
_SURE_GAP = 4e-6
_SCREENED_QUERIES = 512


def query_count(n_items: int, dim: int) -> int:
    pairs = _MOST_PAIRS * _WIDEST_AT_FULL_COUNT // max(dim, _WIDEST_AT_FULL_COUNT)
    return min(n_items, max(_FEWEST_QUERIES, pairs // n_items))


def query_places(shared: SharedItems) -> NDArray[np.int64]:
    return sample_places(shared.item_ids, query_count(len(shared), max(run.dim for run in shared.runs)))


def unit_length(vectors: Matrix) -> Matrix:
    """Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def nearest(shared: SharedItems, run: int, queries: NDArray[np.integer]) -> NDArray[np.int64]:
    """Queries × 10 places of each query's nearest other items, nearest first, among all shared items.

    Neighbours' cosines can differ by less than float32 holds: always in few dimensions, and in many for the few
    queries that are then asked again in float64.
    """
    if shared.runs[run].dim <= WIDEST_NARROW or len(shared) <= NEIGHBOURS + 1:
        return _in_float64(shared, run, queries)
    cosines, places = _in_float32(shared, run, queries)
    if (unsure := (-np.diff(cosines, axis=1) < _SURE_GAP).any(axis=1)).any():
        places[unsure, :NEIGHBOURS] = _in_float64(shared, run, queries[unsure])
    return places[:, :NEIGHBOURS]


def _in_float32(
    shared: SharedItems, run: int, queries: NDArray[np.integer]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The eleven highest cosines of each query, highest first, and their places."""

    def units(places: slice | NDArray[np.integer]) -> NDArray[np.float32]:
        vectors = shared.runs[run].vectors[shared.rows[run, places]]
        lengths = lengths_of(vectors)
        return np.divide(vectors, np.where(lengths > 0, lengths, 1)[:, None], out=vectors)

    count = NEIGHBOURS + 1
    best = np.full((len(queries), count), -np.inf, np.float32)
    best_places = np.zeros(best.shape, np.int64)
    # With every item a query the cosines are symmetric, and BLAS works out only half of them.
    whole = len(shared) <= _TILE_ITEMS and np.array_equal(queries, np.arange(len(shared)))
    asked = units(queries)
    for start in range(0, len(shared), _TILE_ITEMS):
        tile = asked if whole else units(slice(start, start + _TILE_ITEMS))
        known = tile @ tile.T if whole else None
        for first in range(0, len(queries), _SCREENED_QUERIES):
            part = slice(first, first + _SCREENED_QUERIES)
            scores = np.full((len(asked[part]), _padded(len(tile), count)), -4, np.float32)
            scores[:, : len(tile)] = asked[part] @ tile.T if known is None else known[part]
            _keep_best(best[part], best_places[part], scores, queries[part], start)
    order = np.argsort(-best, axis=1)
    return np.take_along_axis(best, order, axis=1), np.take_along_axis(best_places, order, axis=1)


def _in_float64(shared: SharedItems, run: int, queries: NDArray[np.integer]) -> NDArray[np.int64]:
    asked = np.column_stack([unit_length(shared.vectors(run, queries)), np.ones(len(queries))])
    best = np.full((len(queries), NEIGHBOURS), -np.inf)
    best_places = np.zeros(best.shape, np.int64)
    for start in range(0, len(shared), _TILE_ITEMS):
        tile = _tile(shared, run, start)
        buffer = np.empty((min(_TILE_QUERIES, len(queries)), tile.shape[1]))
        for first in range(0, len(queries), _TILE_QUERIES):
            part = slice(first, first + _TILE_QUERIES)
            scores = np.matmul(asked[part], tile, out=buffer[: len(asked[part])])
            _keep_best(best[part], best_places[part], scores, queries[part], start)
    return np.take_along_axis(best_places, np.argsort(-best, axis=1), axis=1)


def _keep_best(
    best: Table, places: NDArray[np.int64], scores: Table, queries: NDArray[np.integer], start: int
) -> None:
    """Merges the scores of the tile from ``start`` on into ``best`` and ``places``. No query finds itself."""
    own, count = queries - start, best.shape[1]
    inside = np.flatnonzero((own >= 0) & (own < _TILE_ITEMS))
    scores[inside, own[inside]] = -np.inf
    columns = _contenders(scores, count)
    merged = np.hstack([best, np.take_along_axis(scores, columns, axis=1)])
    kept = np.argpartition(merged, -count, axis=1)[:, -count:]
    places[:] = np.take_along_axis(np.hstack([places, columns + start]), kept, axis=1)
    best[:] = np.take_along_axis(merged, kept, axis=1)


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
    # Wide vectors are slow to transpose, and BLAS reads them as well in either order.
    shape = units.shape[1] + 1, _padded(len(units), NEIGHBOURS)
    tile = np.zeros(shape, order="F" if units.shape[1] > WIDEST_NARROW else "C")
    tile[:-1, : len(units)] = units.T
    tile[-1] = -4
    tile[-1, : len(units)] = -_TIE_BREAK * np.arange(start, start + len(units))
    return tile


def _padded(n_items: int, count: int) -> int:
    return _GROUP * max(count, -(-n_items // _GROUP))


def _contenders(scores: Table, count: int) -> NDArray[np.int64]:
    """Columns that surely hold each row's top ``count``: those of as many groups with the highest maximum.

    A maximum runs at memory speed, so this spares the much slower partition of every score.
    """
    n_groups = scores.shape[1] // _GROUP
    peaks = scores.reshape(len(scores), _GROUP, n_groups).max(axis=1)
    groups = np.argpartition(peaks, -count, axis=1)[:, -count:]
    return (groups[:, :, None] + n_groups * np.arange(_GROUP)).reshape(len(scores), -1)
