"""Reading speed and memory, as ratios to each format's own library in the same run.

python -m benchmarks.readers [--items N] [--dim D]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.timing import best_seconds, print_table
from evalcore.domain import Embeddings
from evalcore.domain.digest import digest_of
from evalcore.readers import ReadOptions, read_log, read_runs

# Linux forgets a process's peak when told to, so the imports and a small first read do not count.
_PEAK = """
import re, sys
from pathlib import Path
from evalcore.readers import read_runs

def status(key):
    return 1024 * int(re.search(key + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

read_runs(sys.argv[1])[0]
Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS")
run = read_runs(sys.argv[2])[0]
run.digest
print((status("VmHWM") - before) / run.vectors.nbytes)
"""


def write_files(folder: Path, n_items: int, dim: int) -> Embeddings:
    folder.mkdir()
    rng = np.random.default_rng(0)
    run = Embeddings(
        [f"item{row}" for row in range(n_items)], rng.standard_normal((n_items, dim), np.float32)
    )
    ids = pa.array(run.item_ids.array).cast(pa.string())
    lists = pa.FixedSizeListArray.from_arrays(run.vectors.ravel(), dim).cast(pa.list_(pa.float32()))
    pq.write_table(pa.table({"item": ids, "embedding": lists}), folder / "e.parquet")
    np.save(folder / "e.npy", run.vectors)
    (folder / "ids.txt").write_text("\n".join(run.item_ids))
    wide = pa.table(
        {"item": ids, **{f"d{place}": column for place, column in enumerate(run.vectors.T.copy())}}
    )
    pyarrow.csv.write_csv(
        wide, folder / "e.csv", pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    )
    body = (folder / "e.csv").read_bytes().partition(b"\n")[2].replace(b",", b" ")
    (folder / "e.vec").write_bytes(f"{n_items} {dim}\n".encode() + body)
    events = {
        name: rng.integers(size, size=10 * n_items) for name, size in (("user", n_items), ("item", n_items))
    }
    times = pc.cast(pa.array(1_600_000_000 + rng.integers(10**7, size=10 * n_items)), pa.timestamp("s"))
    pyarrow.csv.write_csv(pa.table({**events, "time": times}), folder / "log.csv")
    return run


def ours(path: Path) -> str:
    options = ReadOptions(ids=path.with_name("ids.txt"))
    return read_log(path).digest if path.stem == "log" else read_runs(path, options)[0].digest


def sorted_log(path: Path) -> pd.DataFrame:
    """The same job by hand: ids as text, dates parsed, each user's events in order."""
    events = pd.read_csv(path, dtype={"user": str, "item": str}, parse_dates=["time"])
    return events.sort_values(["user", "time", "item"])


def peak(small: Path, large: Path) -> str:
    if sys.platform != "linux" or large.stem == "log":
        return ""
    done = subprocess.run(
        [sys.executable, "-c", _PEAK, small, large], capture_output=True, text=True, check=True
    )
    return f"{float(done.stdout):.1f}×"


def main() -> None:
    from gensim.models import KeyedVectors

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--dim", type=int, default=128)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        small, large = Path(temporary, "small"), Path(temporary, "large")
        write_files(small, arguments.items // 10, arguments.dim)
        run = write_files(large, arguments.items, arguments.dim)
        hashing = best_seconds(lambda: digest_of(run.item_ids, run.vectors))
        peers: dict[str, tuple[str, Callable[[Path], object], float]] = {
            "e.parquet": ("pyarrow + digest", pq.read_table, hashing),
            "e.npy": ("numpy + digest", np.load, hashing),
            "e.vec": ("gensim", KeyedVectors.load_word2vec_format, 0),
            "e.csv": ("pandas + digest", pd.read_csv, hashing),
            "log.csv": ("pandas, sorted", sorted_log, 0),
        }
        print(
            f"{len(run):,} items × {run.dim}, and a log of {10 * len(run):,} events. Ours includes the digest.\n"
        )
        rows = []
        for name, (peer, load, extra) in peers.items():
            if name != "log.csv" and ours(large / name) != run.digest:
                raise SystemExit(f"{name} was misread.")
            repeats = 7 if name in ("e.parquet", "e.npy") else 1
            mine = best_seconds(partial(ours, large / name), repeats)
            tenth = best_seconds(partial(ours, small / name), repeats)
            theirs = best_seconds(partial(load, large / name), repeats) + extra
            ratios = f"{mine / theirs:.2f}×", peak(small / name, large / name), f"{mine / tenth:.1f}×"
            rows.append((name, f"{mine:.3f}", peer, f"{theirs:.3f}", *ratios))
    print_table(
        ("File", "Ours (s)", "Peer", "Peer (s)", "Ours / peer", "Peak memory / vectors", "10× the rows"), rows
    )


if __name__ == "__main__":
    main()
