"""Exact search in one pass over the items: each query's best items, and the full ranks of its targets.

Scores are rounded as in ``compiled_counts``, so equal vectors tie wherever they stand. The items are not copied.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.compiled import compiled
from evalcore.domain.cores import thread_budget
from evalcore.domain.coverage import lengths_of
from evalcore.metrics.compiled_counts import TILE_ITEMS, TILE_QUERIES, listed_scores, pack_panels, store_tile
from evalcore.metrics.outcomes import Ranks
from evalcore.metrics.top_items import Top

_BLOCK = 1024  # A tile of queries keeps this many scores each in the L1 cache.
_GROUP = 64


def exact_search(
    queries: NDArray[np.float32],
    items: NDArray[np.float32],
    cases: NDArray[np.integer],
    rows: NDArray[np.integer],
    k: int,
    cosine: bool = True,
) -> tuple[Ranks, Top]:
    """Rank item ``rows[i]`` for query ``cases[i]``, and find each query's ``k`` best by cosine or inner product."""
    n, scales = len(queries), np.ones(len(items), np.float32)
    if cosine:
        scales /= np.maximum(lengths_of(items), np.finfo(np.float32).tiny)
    # A power of two guards against overflow and rounds nothing, so whole numbers keep their ties.
    queries = np.ldexp(queries, -np.frexp(lengths_of(queries))[1][:, None])
    queries = np.pad(queries, ((0, -n % TILE_QUERIES), (0, 0)))
    pairs = cases.astype(np.int32), rows.astype(np.int32)
    bars = listed_scores(queries, items, np.ones(len(items), bool), *pairs) * scales[rows]
    order = np.lexsort((bars, cases))
    bars, starts = bars[order], np.searchsorted(cases[order], np.arange(len(queries) + 1))
    counts = np.zeros((len(bars), 2), np.int32)
    best, best_rows = np.full((len(queries), k), -np.inf, np.float32), np.full((len(queries), k), -1)

    def search(part: slice) -> None:
        _search(queries[part], items, scales, starts[part.start :], bars, counts, best[part], best_rows[part])

    edges = np.linspace(0, len(queries) // TILE_QUERIES, thread_budget() + 1).astype(int) * TILE_QUERIES
    with ThreadPoolExecutor(thread_budget()) as pool:
        list(pool.map(search, [slice(*edge) for edge in pairwise(edges)]))
    above, reached = counts[np.argsort(order)].T
    if n_wrong := np.count_nonzero(reached <= above):
        raise ArithmeticError(f"{n_wrong:,} targets do not tie with themselves, so no ranks are given.")
    places = np.arange(n)[:, None], np.argsort(-best[:n], axis=1)
    return (above, reached - above), (best[places], best_rows[places])


@compiled(nogil=True)
def _search(
    queries: NDArray,
    items: NDArray,
    scales: NDArray,
    starts: NDArray,
    bars: NDArray,
    counts: NDArray,
    best: NDArray,
    best_rows: NDArray,
) -> None:
    """Query ``q`` has ``bars[starts[q]:starts[q + 1]]``, ascending. Each row of ``best`` is a heap, least first."""
    scores = np.empty((TILE_QUERIES, _BLOCK), np.float32)
    for start in range(0, len(items), _BLOCK):
        factors = scales[start : start + _BLOCK]
        panels = pack_panels(items, np.arange(start, start + len(factors)))
        for first in range(0, len(queries), TILE_QUERIES):
            tile = queries[first:]
            for panel in range(len(panels)):
                store_tile(tile, panels[panel], scores, panel * TILE_ITEMS)
            for query in range(first, first + TILE_QUERIES):
                own = scores[query - first, : len(factors)]
                least, n_better = best[query, 0], np.int32(0)
                for item in range(len(own)):
                    own[item] = score = own[item] * factors[item]
                    n_better = np.int32(n_better + (score > least))
                if n_better:
                    _keep_best(own, start, best[query], best_rows[query])
                for bar in range(starts[query], starts[query + 1]):
                    above, reached = _passing(own, bars[bar])
                    if not reached:
                        break
                    counts[bar, 0] += above
                    counts[bar, 1] += reached


@compiled(nogil=True)
def _passing(scores: NDArray, bar: np.float32) -> tuple[np.int32, np.int32]:
    above = reached = np.int32(0)
    for item in range(len(scores)):
        above, reached = np.int32(above + (scores[item] > bar)), np.int32(reached + (scores[item] >= bar))
    return above, reached


@compiled(nogil=True)
def _keep_best(scores: NDArray, start: int, heap: NDArray, rows: NDArray) -> None:
    for group in range(0, len(scores), _GROUP):
        # Counting is vectorised, and most groups hold nothing to keep.
        if not _passing(scores[group : group + _GROUP], heap[0])[0]:
            continue
        for item in range(group, min(group + _GROUP, len(scores))):
            if scores[item] > heap[0]:
                place, child = 0, 1
                while child < len(heap):
                    child += child + 1 < len(heap) and heap[child + 1] < heap[child]
                    if heap[child] >= scores[item]:
                        break
                    heap[place], rows[place] = heap[child], rows[child]
                    place, child = child, 2 * child + 1
                heap[place], rows[place] = scores[item], start + item
