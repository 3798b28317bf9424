"""Stability's time and memory at 1× and 10× the items, and its neighbour search beside its peers.

python benchmarks/stability.py [--items N] [--dim D]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from evalcore.domain import Embeddings
from evalcore.stability.change import measure_change
from evalcore.stability.maps import pca_map
from evalcore.stability.neighbours import NEIGHBOURS, nearest, unit_length
from evalcore.stability.shared import SharedItems
from evalcore.stability.summary import measure_stability

RUNS = 3
QUERIES = 2_000


def noisy_runs(n_items: int, dim: int) -> list[Embeddings]:
    rng = np.random.default_rng(0)
    item_ids, base = pd.Index(np.arange(n_items).astype(str)), rng.standard_normal((n_items, dim))
    turns = (np.linalg.qr(rng.standard_normal((dim, dim)))[0] for _ in range(RUNS))
    return [Embeddings(item_ids, (base + 0.3 * rng.standard_normal(base.shape)) @ turn) for turn in turns]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def seconds_and_megabytes(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    tracemalloc.start()
    spent = seconds(work, *arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return spent, peak / 1e6


def print_growth(small: list[Embeddings], large: list[Embeddings]) -> None:
    stages: dict[str, Callable[[list[Embeddings]], object]] = {
        f"Stability of {RUNS} runs": measure_stability,
        "Change between two versions": lambda runs: measure_change(runs[:1], runs[1:2]),
        "PCA map": lambda runs: pca_map(runs[0]),
    }
    print(f"| Stage | {len(small[0]):,} items | {len(large[0]):,} items | Time grows | Memory grows |")
    print("|---|---|---|---|---|")
    for name, work in stages.items():
        work(noisy_runs(100, small[0].dim))
        (time_1, peak_1), (time_10, peak_10) = (seconds_and_megabytes(work, runs) for runs in (small, large))
        print(
            f"| {name} | {time_1:.2f} s, {peak_1:.0f} MB | {time_10:.2f} s, {peak_10:.0f} MB "
            f"| {time_10 / time_1:.1f}× | {peak_10 / peak_1:.1f}× |"
        )


def print_peers(run: Embeddings) -> None:
    shared, queries = SharedItems.at([run], run.item_ids), np.arange(min(QUERIES, len(run)))
    units = unit_length(run.vectors.astype(np.float64))
    single = units.astype(np.float32)
    brute = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(units)
    times = {
        "Evalcore, float64": seconds(nearest, shared, 0, queries),
        "scikit-learn, float64": seconds(brute.kneighbors, units[queries]),
        "faiss, float32": seconds(
            faiss.knn, single[queries], single, NEIGHBOURS + 1, faiss.METRIC_INNER_PRODUCT
        ),
    }
    print(
        f"\n| Exact neighbours of {len(queries):,} among {len(run):,} | Time | Evalcore's speed-up |\n|---|---|---|"
    )
    for name, spent in times.items():
        print(f"| {name} | {spent:.2f} s | {spent / times['Evalcore, float64']:.2f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--dim", type=int, default=32)
    given = parser.parse_args()
    small, large = noisy_runs(given.items, given.dim), noisy_runs(10 * given.items, given.dim)
    print(f"One thread, CPU time, {given.dim} dimensions; memory is beyond the vectors themselves.\n")
    with threadpool_limits(1):
        print_growth(small, large)
        print_peers(large[0])


if __name__ == "__main__":
    main()
