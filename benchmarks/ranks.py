"""Exact full ranks against the machine's matrix-product rate and faiss's exact top 10: python -m benchmarks.ranks"""

from functools import partial

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_seconds, print_table, product_rate
from evalcore.domain.cores import thread_budget
from evalcore.metrics.ranks import full_ranks
from evalcore.metrics.top_items import top_items

SHAPES = ((20_000, 12_000, 32), (10_000, 100_000, 32), (10_000, 100_000, 128))


def main() -> None:
    threadpool_limits(thread_budget())
    faiss.omp_set_num_threads(thread_budget())
    rng, peak, rows = np.random.default_rng(0), product_rate(), []
    for n_users, n_items, dim in SHAPES:
        users, items = (rng.standard_normal((n, dim), np.float32) for n in (n_users, n_items))
        index = faiss.IndexFlatIP(dim)
        index.add(items)
        ours = best_seconds(
            partial(
                full_ranks,
                users,
                items,
                np.ones(n_items, bool),
                rng.integers(n_items, size=n_users, dtype=np.int32),
            )
        )
        theirs = best_seconds(partial(index.search, users, 10), 2)
        share = 2 * n_users * n_items * dim / ours / peak
        search = best_seconds(partial(top_items, users, items, 10), 2)
        ratios = [f"{theirs / seconds:.1f}×" for seconds in (ours, search)]
        rows.append([f"{n_users:,} × {n_items:,} × {dim}", f"{ours:.2f} s", f"{share:.0%}", *ratios])
    print(f"{thread_budget()} threads; a large matrix product runs at {peak / 1e9:.0f} GFLOP/s.\n")
    print_table(
        ["Users × items × d", "Time", "Of the product rate", "Faster than faiss", "Top ten, too"], rows
    )


if __name__ == "__main__":
    main()
