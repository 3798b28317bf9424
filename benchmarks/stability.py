"""Stability's time and memory at 1× and 10× the items, and its neighbour search beside its peers.

python -m benchmarks.stability [--items N] [--dim D]
"""

import argparse
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_seconds, print_table, seconds_and_bytes
from evalcore.domain import Embeddings
from evalcore.features.stability.drift.change import measure_change
from evalcore.features.stability.drift.maps import pca_map
from evalcore.features.stability.drift.summary import measure_stability
from evalcore.geometry.neighbours import NEIGHBOURS, nearest, unit_length
from evalcore.geometry.shared import SharedItems

RUNS = 3
QUERIES = 2_000


def noisy_runs(n_items: int, dim: int) -> list[Embeddings]:
    rng = np.random.default_rng(0)
    item_ids, base = pd.Index(np.arange(n_items).astype(str)), rng.standard_normal((n_items, dim))
    turns = (np.linalg.qr(rng.standard_normal((dim, dim)))[0] for _ in range(RUNS))
    return [Embeddings(item_ids, (base + 0.3 * rng.standard_normal(base.shape)) @ turn) for turn in turns]


def print_growth(small: list[Embeddings], large: list[Embeddings]) -> None:
    stages: dict[str, Callable[[list[Embeddings]], object]] = {
        f"Stability of {RUNS} runs": measure_stability,
        "Change between two versions": lambda runs: measure_change(runs[:1], runs[1:2]),
        "PCA map": lambda runs: pca_map(runs[0]),
    }
    rows = []
    for name, work in stages.items():
        work(noisy_runs(100, small[0].dim))
        one, ten = (seconds_and_bytes(partial(work, runs)) for runs in (small, large))
        sizes = (f"{spent:.2f} s, {peak / 1e6:.0f} MB" for spent, peak in (one, ten))
        rows.append([name, *sizes, f"{ten[0] / one[0]:.1f}×", f"{ten[1] / one[1]:.1f}×"])
    print_table(
        ["Stage", f"{len(small[0]):,} items", f"{len(large[0]):,} items", "Time grows", "Memory grows"], rows
    )


def print_peers(run: Embeddings) -> None:
    shared, queries = SharedItems.at([run], run.item_ids), np.arange(min(QUERIES, len(run)))
    units = unit_length(run.vectors.astype(np.float64))
    single = units.astype(np.float32)
    brute = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(units)
    searches: dict[str, Callable[[], object]] = {
        "Evalcore, float64": lambda: nearest(shared, 0, queries),
        "scikit-learn, float64": lambda: brute.kneighbors(units[queries]),
        "faiss, float32": lambda: faiss.knn(
            single[queries], single, NEIGHBOURS + 1, faiss.METRIC_INNER_PRODUCT
        ),
    }
    times = {name: best_seconds(search, repeats=2) for name, search in searches.items()}
    print_table(
        [f"Exact neighbours of {len(queries):,} among {len(run):,}", "Time", "Evalcore's speed-up"],
        [
            [name, f"{spent:.2f} s", f"{spent / times['Evalcore, float64']:.2f}×"]
            for name, spent in times.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--dim", type=int, default=32)
    given = parser.parse_args()
    small, large = noisy_runs(given.items, given.dim), noisy_runs(10 * given.items, given.dim)
    print(f"One thread, {given.dim} dimensions; memory is beyond the vectors themselves.\n")
    with threadpool_limits(1):
        print_growth(small, large)
        print_peers(large[0])


if __name__ == "__main__":
    main()
