"""Timing and printing that the benchmarks share."""

import tracemalloc
from collections.abc import Callable, Sequence
from time import perf_counter

import numpy as np


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several tries, which is the one least disturbed by compiling and by other programs."""
    times = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return min(times)


def seconds_and_bytes(work: Callable[[], object]) -> tuple[float, int]:
    """Time and peak memory, from separate tries: tracing memory slows whatever makes many Python objects."""
    seconds = best_seconds(work, 2)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def product_rate() -> float:
    """Operations a second in a large float32 matrix product."""
    matrix = np.random.default_rng(0).standard_normal((4096, 4096), np.float32)
    return 2 * 4096**3 / best_seconds(lambda: matrix @ matrix)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
