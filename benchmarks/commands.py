"""Whole commands on wide vectors, less their start: python -m benchmarks.commands [--items N] [--dim D]

The unit is one thin numpy.linalg.svd of the same float32 table. All use every core, and time is the clock's, so keep
the machine quiet. A command's start is its time on a tiny shop.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks import synthetic
from benchmarks.timing import print_table
from benchmarks.wide import reruns

TINY = 200, 16
COMMANDS = {
    "compare": "compare old.npz --log log.parquet --catalogue items.parquet",
    "ship": "ship old.npz new.npz --swap none",
}


def write_shop(folder: Path, n_items: int, dim: int) -> Path:
    folder.mkdir()
    for name, run in zip(("old", "new"), reruns(n_items, dim, 2), strict=True):
        np.savez(folder / f"{name}.npz", ids=run.item_ids.to_numpy(str), vectors=run.vectors)
    synthetic.events(n_items).to_parquet(folder / "log.parquet")
    synthetic.catalogue(n_items).rename_axis("item").reset_index().to_parquet(folder / "items.parquet")
    return folder


def seconds_of(command: str, folder: Path) -> float:
    started = perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "evalcore", *command.split()], cwd=folder, capture_output=True
    )
    # Status 1 is ship's "no", which is an answer too.
    if done.returncode > 1 or not done.stdout:
        raise SystemExit(done.stderr.decode())
    return perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5_000)
    parser.add_argument("--dim", type=int, default=1_536)
    given = parser.parse_args()
    table = reruns(given.items, given.dim, 1)[0].vectors
    started = perf_counter()
    np.linalg.svd(table, full_matrices=False)
    unit = perf_counter() - started
    rows = [["One SVD", "", f"{unit:.1f}", "1.00"]]
    with tempfile.TemporaryDirectory() as folder:
        tiny = write_shop(Path(folder, "tiny"), *TINY)
        wide = write_shop(Path(folder, "wide"), given.items, given.dim)
        for name, command in COMMANDS.items():
            # The first call may have to compile.
            start = min(seconds_of(command, tiny) for _ in range(2))
            work = seconds_of(command, wide) - start
            rows.append([name, f"{start:.1f}", f"{work:.1f}", f"{work / unit:.2f}"])
    print_table([f"{given.items:,} × {given.dim:,}", "Start, s", "Work, s", "SVDs"], rows)


if __name__ == "__main__":
    main()
