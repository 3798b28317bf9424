"""Time and memory on wide vectors: python -m benchmarks.wide [--items N] [--dim D] [ROW ...]

The unit is one thin numpy.linalg.svd of the same float32 table. Time is CPU time on one thread, less start-up.
Each row has a process of its own, whose whole peak memory is given.
"""

import argparse
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from time import process_time

import numpy as np
from scipy.fft import dct
from threadpoolctl import threadpool_limits

import evalcore
from benchmarks import synthetic
from benchmarks.timing import print_table
from evalcore.domain import Catalogue, Embeddings, Interactions, Protocol, split_labels, split_log
from evalcore.features.health.checks import check_health
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA, ITEM_SCORES
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS

WARM_UP = 200, 160
NOISE = 0.5


def reruns(n_items: int, dim: int, count: int) -> list[Embeddings]:
    """Like text vectors, they share a direction and their variances fall off. Each has its own noise and axes."""
    base, runs = synthetic.vectors(n_items, dim), []
    scales = np.arange(1, dim + 1, dtype=np.float32) ** -0.5
    for seed in range(count):
        rng = np.random.default_rng([seed, 1])
        vectors = (base.vectors + NOISE * rng.standard_normal((n_items, dim), np.float32) + 1) * scales
        runs.append(Embeddings(base.item_ids, dct(vectors[:, rng.permutation(dim)], norm="ortho")))
    return runs


class Shop:
    """The runs, with a log and labels for their items."""

    def __init__(self, n_items: int, dim: int, n_runs: int) -> None:
        self.runs, events = reruns(n_items, dim, n_runs), synthetic.events(n_items)
        self.log = Interactions.from_events(
            events["user"].astype("str"), events["item"].astype("str"), events["timestamp"]
        )
        self.catalogue = Catalogue(synthetic.catalogue(n_items))
        self.splits = {
            "recommend": split_log(self.log, self.catalogue, Protocol()),
            "classify": split_labels(self.catalogue, Protocol()),
        }

    def judge(self, *methods: Method) -> None:
        for method in methods:
            TASKS[method.task].evaluate(method, self.runs[0], self.splits[method.task], alpha=DEFAULT_ALPHA)


ROWS: dict[str, tuple[int, Callable[[Shop], object]]] = {
    "svd": (1, lambda shop: np.linalg.svd(shop.runs[0].vectors, full_matrices=False)),
    "scores": (1, lambda shop: shop.judge(*ITEM_SCORES)),
    "health": (1, lambda shop: check_health(shop.runs[0], shop.log, shop.catalogue)),
    "lr": (1, lambda shop: shop.judge(MODELS.named("lr"))),
    "inspect": (2, lambda shop: evalcore.inspect(*shop.runs).to_text()),
    "ship": (2, lambda shop: evalcore.ship(*shop.runs, swap="none")),
    "stability": (10, lambda shop: evalcore.stability(shop.runs, swap="none").plot()),
}


def measure(row: str, n_items: int, dim: int) -> tuple[float, int]:
    """CPU seconds, and peak bytes."""
    n_runs, work = ROWS[row]
    work(Shop(*WARM_UP, n_runs))
    shop = Shop(n_items, dim, n_runs)
    with threadpool_limits(1):
        started = process_time()
        work(shop)
        seconds = process_time() - started
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}. Default: all.")
    parser.add_argument("--items", type=int, default=5_000)
    parser.add_argument("--dim", type=int, default=1_536)
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"There is no row {', '.join(unknown)}.")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        found = {
            row: pool.submit(measure, row, given.items, given.dim).result()
            for row in dict.fromkeys(["svd", *(given.rows or ROWS)])
        }
    run_bytes = 4 * given.items * given.dim
    print_table(
        [f"{given.items:,} × {given.dim:,}", "Seconds", "SVDs", "Input, MB", "Peak, MB"],
        [
            [
                row,
                f"{seconds:.1f}",
                f"{seconds / found['svd'][0]:.2f}",
                ROWS[row][0] * run_bytes // 10**6,
                peak // 10**6,
            ]
            for row, (seconds, peak) in found.items()
        ],
    )


if __name__ == "__main__":
    main()
