"""Exact nearest neighbours by cosine, in tiles, and their overlap between runs."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.domain.coverage import lengths_of
from evalcore.geometry.moments import Matrix
from evalcore.geometry.shared import WIDEST_NARROW, SharedItems, sample_places
from evalcore.metrics.item_lists import ItemLists
from evalcore.metrics.top_items import tiles_of, top_items

NEIGHBOURS = 10
# Every item is a query up to 20,000 items, or fewer wide ones; then a sample is, so that the cost grows with the items.
_MOST_PAIRS = 20_000**2
_WIDEST_AT_FULL_COUNT = 384
_FEWEST_QUERIES = 2_000
# Just above float64 rounding: among equal vectors the earlier id wins, in every run alike.
_TIE_BREAK = 4e-15
# Several times the rounding of a float32 cosine.
_SURE_GAP = 4e-6
_SHORTLIST = NEIGHBOURS + 4


def query_count(n_items: int, dim: int, brief: bool = False) -> int:
    """Where not every item can be asked, a ``brief`` search asks the fewest that give a mean to about a point."""
    affordable = _MOST_PAIRS * _WIDEST_AT_FULL_COUNT // max(dim, _WIDEST_AT_FULL_COUNT) // n_items
    return min(n_items, max(_FEWEST_QUERIES, 0 if brief and affordable < n_items else affordable))


def query_places(shared: SharedItems, brief: bool = False) -> NDArray[np.int64]:
    count = query_count(len(shared), max(run.dim for run in shared.runs), brief)
    return sample_places(shared.item_ids, count)


def unit_length(vectors: NDArray[Any]) -> NDArray[Any]:
    """Scale vectors to length 1. Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def nearest(shared: SharedItems, run: int, queries: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the places of each query's ten nearest other items, nearest first, among all shared items.

    Neighbours' cosines can differ by less than float32 holds: always in few dimensions, and in many for the few
    queries whose shortlist is then ordered in float64, or which are asked again if a tie reaches past it.
    """
    if shared.runs[run].dim <= WIDEST_NARROW or len(shared) <= _SHORTLIST:
        return _in_float64(shared, run, queries)

    def units(places: NDArray[np.integer]) -> NDArray[np.float32]:
        vectors = shared.runs[run].vectors[shared.rows[run, places]]
        lengths = lengths_of(vectors)
        return np.divide(vectors, np.where(lengths > 0, lengths, 1)[:, None], out=vectors)

    asked = units(queries)
    tiles = (
        asked if np.array_equal(tile, queries) else units(tile) for tile in tiles_of(np.arange(len(shared)))
    )
    cosines, places = top_items(asked, tiles, _SHORTLIST, ItemLists.of(np.arange(len(queries)), queries))
    is_open = cosines[:, NEIGHBOURS - 1] - cosines[:, -1] < _SURE_GAP
    is_close = (-np.diff(cosines[:, : NEIGHBOURS + 1], axis=1) < _SURE_GAP).any(axis=1)
    for row in np.flatnonzero(is_close & ~is_open):
        exact = unit_length(shared.vectors(run, places[row])) @ unit_length(shared.vectors(run, queries[row]))
        places[row] = places[row, np.argsort(_TIE_BREAK * places[row] - exact, kind="stable")]
    if is_open.any():
        places[is_open, :NEIGHBOURS] = _in_float64(shared, run, queries[is_open])
    return places[:, :NEIGHBOURS]


def _in_float64(shared: SharedItems, run: int, queries: NDArray[np.integer]) -> NDArray[np.int64]:
    def units(places: NDArray[np.integer], tie_break: NDArray) -> Matrix:
        return np.column_stack([unit_length(shared.vectors(run, places)), tie_break])

    tiles = (units(tile, -_TIE_BREAK * tile) for tile in tiles_of(np.arange(len(shared))))
    themselves = ItemLists.of(np.arange(len(queries)), queries)
    return top_items(units(queries, np.ones(len(queries))), tiles, NEIGHBOURS, themselves)[1]


def overlap(first: NDArray[np.int64], second: NDArray[np.int64]) -> Matrix:
    """Return, for each query, the share of its neighbours that both lists hold."""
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
    """Return the runs × runs mean overlap, and each query's mean overlap over all pairs of runs."""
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
    """Return the variance of a mean over sampled queries, which is zero when every item was asked."""
    return float(by_query.var(ddof=1) / len(by_query) * (1 - len(by_query) / n_items))
