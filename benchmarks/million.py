"""A whole comparison by scores, from files, of a million items: python -m benchmarks.million [--items N]

Needs Linux, about 4 GB of disk and some minutes.
"""

import argparse
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np

import evalcore
from benchmarks import synthetic
from benchmarks.timing import print_table, product_rate
from evalcore.domain import Protocol
from evalcore.scores import next_item, sequence

DIM = 128


def write_files(folder: Path, n_items: int, n_candidates: int) -> None:
    folder.mkdir()
    synthetic.events(n_items).to_parquet(folder / "log.parquet")
    (folder / "ids.txt").write_text("\n".join(synthetic.item_ids(n_items)))
    for seed in range(n_candidates):
        np.save(folder / f"candidate-{seed}.npy", synthetic.vectors(n_items, DIM, seed).vectors)


def compare(folder: Path, max_users: int) -> None:
    options = evalcore.ReadOptions(ids=folder / "ids.txt")
    evalcore.compare(
        sorted(folder.glob("*.npy")), log=folder / "log.parquet", max_users=max_users, options=options
    )


def resident_bytes(key: str) -> int:
    return 1024 * int(re.findall(key + r":\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(root: Path, max_users: int) -> tuple[float, int]:
    """Seconds, and peak memory above that of the loaded libraries, which a small first comparison brings in."""
    compare(root / "small", max_users)
    before, started = resident_bytes("VmRSS"), perf_counter()
    compare(root / "large", max_users)
    return perf_counter() - started, resident_bytes("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--candidates", type=int, default=2)
    parser.add_argument("--users", type=int, default=Protocol().max_users)
    chosen = parser.parse_args()
    if sys.platform != "linux":
        parser.error("peak memory is read from /proc, which only Linux has")
    with tempfile.TemporaryDirectory() as root, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        write_files(Path(root, "small"), 1000, 1)
        write_files(Path(root, "large"), chosen.items, chosen.candidates)
        seconds, peak = fresh.submit(measure, Path(root), chosen.users).result()
    n_events = chosen.items * synthetic.EVENTS_AN_ITEM
    users = min(chosen.users, n_events // synthetic.EVENTS_A_USER)
    # All five scores rank the catalogue for every candidate and for the random baseline.
    widths = (chosen.candidates + 1) * (2 * DIM + next_item.RANK + 1 + 2 * (sequence.RANK + 1))
    products = 2 * users * chosen.items * widths / product_rate()
    vectors, log = 4 * chosen.items * DIM, 24 * n_events
    print(
        f"{chosen.items:,} items × {DIM}, {n_events:,} events ({log / 1e6:.0f} MB as three int64 columns).\n"
    )
    row = [
        chosen.candidates,
        f"{users:,}",
        f"{seconds:.0f} s",
        f"{seconds / products:.1f}×",
        f"{peak / 1e9:.2f} GB",
        f"{(peak - log) / vectors:.1f}×",
    ]
    print_table(
        [
            "Candidates",
            "Test users",
            "Time",
            "Of its matrix products",
            "Peak memory",
            "Less the log, of one candidate",
        ],
        [row],
    )


if __name__ == "__main__":
    main()
