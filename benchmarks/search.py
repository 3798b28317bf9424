"""Exact search against faiss's flat index: python -m benchmarks.search [QUERIES ITEMS DIMENSIONS]

Ours finds the top ten, ranks eleven judged items a query among all, and works out the items' lengths. faiss is
handed unit vectors in a finished index, and finds the top ten. Times are processor seconds.
"""

import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table
from evalcore.domain.cores import thread_budget
from evalcore.metrics.exact_search import exact_search

SHAPES = ((2_246, 21_663, 384), (10_000, 1_000_000, 384))
JUDGED = 11
_LONG_WORK = 1e12


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = process_time()
    found = work()
    return process_time() - started, found


def measure(n_queries: int, n_items: int, dim: int) -> list[str]:
    rng = np.random.default_rng(0)
    items = rng.standard_normal((n_items, dim), np.float32)
    cases = np.repeat(np.arange(n_queries), JUDGED)
    rows = rng.integers(n_items, size=len(cases))
    # A query is a random mix of its judged items. As with real ones, about a third of them miss its top hundred.
    weights = rng.random((n_queries, JUDGED), np.float32)
    queries = np.einsum("qj,qjd->qd", weights, items[rows].reshape(n_queries, JUDGED, dim))
    faiss.normalize_L2(items)
    index = faiss.IndexFlatIP(dim)
    index.add(items)
    ours, theirs = partial(exact_search, queries, items, cases, rows, 10), partial(index.search, queries, 10)
    exact_search(queries[:1], items[:1], cases[:1], cases[:1], 10)
    times = []
    for _ in range(1 if n_queries * n_items * dim > _LONG_WORK else 7):
        tracemalloc.start()
        our_time, ((above, _), (_, top)) = timed(ours)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        their_time, (_, their_top) = timed(theirs)
        alone = timed(partial(exact_search, queries, items, cases[:0], rows[:0], 10))[0]
        times.append((our_time, their_time, alone))
    our_time, their_time, alone = np.median(times, axis=0)
    return [
        f"{n_queries:,} × {n_items:,} × {dim}",
        f"{np.mean(above < 100):.0%}",
        f"{their_time:.2f} s",
        f"{alone / their_time:.2f}",
        f"{our_time / their_time:.2f}",
        f"{1 + peak / (items.nbytes + queries.nbytes):.2f}",
        f"{np.mean(np.sort(top) == np.sort(their_top)):.2%}",
    ]


def main() -> None:
    threadpool_limits(thread_budget())
    faiss.omp_set_num_threads(thread_budget())
    shapes = [tuple(map(int, sys.argv[1:]))] if sys.argv[1:] else SHAPES
    header = [
        "Queries × items × d",
        "Judged in top 100",
        "faiss",
        "Top ten / faiss",
        "With ranks / faiss",
        "Memory/tables",
        "Same top ten",
    ]
    print_table(header, [measure(*shape) for shape in shapes])


if __name__ == "__main__":
    main()
