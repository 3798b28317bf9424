"""Exact ranks of targets among all items, with ties, and without ever holding a score matrix."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evalcore.domain import Cases, LogSplit
from evalcore.domain.threads import thread_budget
from evalcore.metrics.count_tile import TILE_ITEMS, TILE_QUERIES, count_tile, multiply_add
from evalcore.metrics.item_lists import ItemLists, seen_items

Ranks = tuple[NDArray[np.int32], NDArray[np.int32]]

_PANEL_BYTES = 1 << 18  # Stays in a core's L2 cache while all queries pass over it.
_SMALLEST_THREADED_WORK = 10**8


def rank_cases(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    split: LogSplit,
    cases: Cases,
    recall_set: ItemLists | None = None,
) -> Ranks:
    """Items above, and tied with, each case's target under the protocol; scores are ``queries @ items.T``.

    With a recall set only its items compete. A target that is excluded gets ``(0, 0)``.
    """
    seen = seen_items(split, cases) if split.protocol.exclude_seen else None
    if recall_set is not None:
        allowed = recall_set if seen is None else recall_set.without(seen)
        above, tied = ranks_within(queries, items, covered, cases.targets, allowed)
        return _keep(allowed.holds(cases.targets), above, tied)
    above, tied = full_ranks(queries, items, covered, cases.targets)
    if seen is None:
        return above, tied
    seen_above, seen_tied = ranks_within(queries, items, covered, cases.targets, seen)
    return _keep(~seen.holds(cases.targets), above - seen_above, tied - seen_tied)


def full_ranks(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
) -> Ranks:
    """Ranks among all ``items``. Items that are not ``covered``, or that score NaN, tie for last place."""
    n_cases = len(targets)
    queries = np.pad(np.asarray(queries, np.float32), ((0, -n_cases % TILE_QUERIES), (0, 0)))
    queries, items = _as_matrix(queries), _as_matrix(items)
    bars = _target_scores(queries, items, covered, np.asarray(targets, np.int32))
    above, reached = np.zeros((2, len(queries)), np.int32)
    rows = np.flatnonzero(covered)

    def count(part: slice) -> None:
        _count_all(queries[part], items, rows, bars[part], above[part], reached[part])

    threads = thread_budget() if queries.size * len(rows) > _SMALLEST_THREADED_WORK else 1
    edges = np.linspace(0, len(queries) // TILE_QUERIES, threads + 1).astype(int) * TILE_QUERIES
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(count, [slice(*edge) for edge in pairwise(edges)]))
    reached[bars == -np.inf] = len(items)
    return above[:n_cases], (reached - above)[:n_cases]


def ranks_within(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
    lists: ItemLists,
) -> Ranks:
    """How many items of each case's own list score above, and equal to, its target."""
    queries, items = _as_matrix(queries), _as_matrix(items)
    bars = _target_scores(queries, items, covered, np.asarray(targets, np.int32))
    return _count_listed(queries, items, covered, bars, lists.cases, lists.items)


@njit(cache=True)
def row_hashes(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    bits = vectors.view(np.uint32)
    hashes = np.zeros(len(bits), np.uint64)
    for row in range(len(bits)):
        state = np.uint64(0)
        for column in range(bits.shape[1]):
            value = np.uint64(bits[row, column] if vectors[row, column] != 0 else 0)
            state = (state ^ (state >> np.uint64(29)) ^ value) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        hashes[row] = state
    return hashes


def twin_rows(vectors: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Rows that repeat an earlier vector, and that earlier row.

    Whatever is computed from vectors through BLAS must be copied along these pairs, or rounding would
    break their tie.
    """
    _, first, group = np.unique(row_hashes(vectors), return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(vectors)))
    return copies, first[group[copies]]


@cache
def load_compiled_code() -> None:
    """Call before starting a clock, so that the first candidate does not pay for the compiler."""
    one = np.ones((1, 1), np.float32)
    full_ranks(one, one, np.ones(1, bool), np.zeros(1, np.int32))
    twin_rows(one)


def _as_matrix(values: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.require(values, np.float32, ["C", "W", "E"])


def _keep(ranked: NDArray[np.bool_], above: NDArray[np.int32], tied: NDArray[np.int32]) -> Ranks:
    return above * ranked, tied * ranked


@njit(cache=True, inline="always")
def _score(query: NDArray[np.float32], item: NDArray[np.float32], covered: bool) -> np.float32:
    total = np.float32(0)
    for k in range(len(query)):
        total = multiply_add(query[k], item[k], total)
    return total if covered and not np.isnan(total) else np.float32(-np.inf)


@njit(cache=True, nogil=True)
def _target_scores(
    queries: NDArray, items: NDArray, covered: NDArray, targets: NDArray
) -> NDArray[np.float32]:
    bars = np.zeros(len(queries), np.float32)
    for case, target in enumerate(targets):
        bars[case] = _score(queries[case], items[target], covered[target])
    return bars


@njit(cache=True, nogil=True)
def _count_all(
    queries: NDArray, items: NDArray, rows: NDArray, bars: NDArray, above: NDArray, reached: NDArray
) -> None:
    dim = queries.shape[1]
    n_panels = max(1, _PANEL_BYTES // (4 * dim * TILE_ITEMS))
    size = n_panels * dim * TILE_ITEMS
    spare = np.empty(size + 16, np.float32)
    skip = np.int64(-np.int64(spare.ctypes.data) % 64) // 4  # Loads that cross a cache line cost double.
    panels = spare[skip : skip + size].reshape(n_panels, dim, TILE_ITEMS)
    for start in range(0, len(rows), n_panels * TILE_ITEMS):
        block = rows[start : start + n_panels * TILE_ITEMS]
        used = -(-len(block) // TILE_ITEMS)
        panels[used - 1] = np.nan
        for place, row in enumerate(block):
            for k in range(dim):
                panels[place // TILE_ITEMS, k, place % TILE_ITEMS] = items[row, k]
        for first in range(0, len(queries), TILE_QUERIES):
            tile, tile_bars, tile_above, tile_reached = (
                queries[first:],
                bars[first:],
                above[first:],
                reached[first:],
            )
            for panel in range(used):
                count_tile(tile, panels[panel], tile_bars, tile_above, tile_reached)


@njit(cache=True, nogil=True)
def _count_listed(
    queries: NDArray, items: NDArray, covered: NDArray, bars: NDArray, cases: NDArray, rows: NDArray
) -> Ranks:
    above, tied = np.zeros(len(queries), np.int32), np.zeros(len(queries), np.int32)
    for entry in range(len(cases)):
        case, row = cases[entry], rows[entry]
        score = _score(queries[case], items[row], covered[row])
        above[case] += score > bars[case]
        tied[case] += score == bars[case]
    return above, tied
