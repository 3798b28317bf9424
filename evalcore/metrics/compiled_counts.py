"""The counts behind ranks, compiled, and without ever holding a score matrix. ``plain_counts`` is its oracle."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.compiled import compiled
from evalcore.domain.threads import thread_budget
from evalcore.metrics import plain_counts
from evalcore.metrics.count_tile import TILE_ITEMS, TILE_QUERIES, count_tile, multiply_add

_PANEL_BYTES = 1 << 18  # Stays in a core's L2 cache while all queries pass over it.
_SMALLEST_THREADED_WORK = 10**8
_FEW_BARS = 32


def count_all(queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, bars: NDArray) -> NDArray:
    """Count the items that score above, and equal to, each bar. ``cases`` gives each bar's query, ascending."""
    if len(bars) > len(queries) * max(_FEW_BARS, queries.shape[1]):
        # Sorting a query's scores costs the same for any number of bars, and from here on it is quicker.
        return plain_counts.count_all(queries, items, covered, cases, bars, _all_scores)
    queries = np.pad(queries, ((0, -len(queries) % TILE_QUERIES), (0, 0)))
    starts, rows = np.searchsorted(cases, np.arange(len(queries) + 1)), np.flatnonzero(covered)
    counts = np.zeros((len(bars), 2), np.int32)

    def count(part: slice) -> None:
        _count_all(queries[part], items, rows, starts[part.start :], bars, counts)

    threads = thread_budget() if queries.size * len(rows) > _SMALLEST_THREADED_WORK else 1
    edges = np.linspace(0, len(queries) // TILE_QUERIES, threads + 1).astype(int) * TILE_QUERIES
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(count, [slice(*edge) for edge in pairwise(edges)]))
    above, reached = counts.T
    return np.stack([above, np.where(bars == -np.inf, len(items), reached) - above])


@compiled(nogil=True)
def _all_scores(queries: NDArray, columns: NDArray) -> NDArray[np.float32]:
    scores = np.zeros((len(queries), columns.shape[1]), np.float32)
    for case in range(len(queries)):
        for k in range(len(columns)):
            value, column, totals = queries[case, k], columns[k], scores[case]
            for item in range(len(totals)):
                totals[item] = multiply_add(value, column[item], totals[item])
    return scores


@compiled(nogil=True)
def listed_scores(
    queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, rows: NDArray
) -> NDArray[np.float32]:
    """The scores of the listed (case, item row) pairs, rounded as ``count_all`` rounds them."""
    scores = np.empty(len(cases), np.float32)
    for entry in range(len(cases)):
        case, row, total = np.uint64(cases[entry]), np.uint64(rows[entry]), np.float32(0)
        for k in range(queries.shape[1]):
            total = multiply_add(queries[case, k], items[row, k], total)
        scores[entry] = total if covered[row] and not np.isnan(total) else np.float32(-np.inf)
    return scores


@compiled()
def row_keys(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    """A hash of each row, the same for equal rows."""
    bits = vectors.view(np.uint32)
    hashes = np.zeros(len(bits), np.uint64)
    for row in range(len(bits)):
        state = np.uint64(0)
        for column in range(bits.shape[1]):
            value = np.uint64(bits[row, column] if vectors[row, column] != 0 else 0)
            state = (state ^ (state >> np.uint64(29)) ^ value) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        hashes[row] = state
    return hashes


@compiled(nogil=True)
def _count_all(
    queries: NDArray, items: NDArray, rows: NDArray, starts: NDArray, bars: NDArray, counts: NDArray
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
            tile, tile_starts = queries[first:], starts[first:]
            for panel in range(used):
                count_tile(tile, panels[panel], tile_starts, bars, counts)
