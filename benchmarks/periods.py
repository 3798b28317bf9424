"""What scoring a version on twelve periods costs, over scoring it on one.

    python -m benchmarks.periods DATA_SET CUTOFF

All visits from the cutoff on are ranked, and then graded whole or in twelve parts by time. Times are CPU seconds.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from evalcore.domain import Embeddings, LogSplit, Protocol, split_log
from evalcore.pretrain.table import train_run
from evalcore.readers import read_log
from evalcore.tasks.recommend.cases import RecommendGrader, copy_groups
from evalcore.tasks.recommend.jobs import visit_neighbours


def seconds(run: Embeddings, split: LogSplit, n_periods: int) -> float:
    started = time.process_time()
    outcome = visit_neighbours.function("within-visit", run, split)
    periods, groups = (
        pd.cut(split.test.times, n_periods, labels=False)[split.test.query_of],
        copy_groups(split),
    )
    for period in np.unique(periods):
        RecommendGrader(periods == period, None, groups).measure("ndcg", outcome)
    return time.process_time() - started


def main(folder: str, cutoff: str) -> None:
    split = split_log(read_log(Path(folder) / "log.parquet"), None, Protocol(cutoff=cutoff, target="visit"))
    run = train_run("svd", split, None, None, {"dim": 32}, 0)
    one, twelve = np.min([[seconds(run, split, n) for n in (1, 12)] for _ in range(2)], axis=0)
    print(f"One period takes {one:.2f} s and twelve take {twelve:.2f} s: {twelve / one:.2f} times as long.")


if __name__ == "__main__":
    main(*sys.argv[1:])
