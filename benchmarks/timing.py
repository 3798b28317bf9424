"""Timing and printing that the benchmarks share."""

from collections.abc import Callable, Sequence
from time import perf_counter


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several tries, which is the one least disturbed by compiling and by other programs."""
    times = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return min(times)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
