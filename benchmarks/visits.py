"""What testing whole visits gains over testing events, and what it costs.

    python -m benchmarks.visits DATA_SET [CUTOFF]

Each target gets candidates trained on its own split. A width is half the 95% interval of one candidate's lift over
another, at the median over all pairs. Ranking is timed in CPU seconds, for the same score on the same items.
"""

import sys
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import LogSplit, Protocol, split_log
from evalcore.domain.protocol import TARGETS
from evalcore.pretrain.table import train_run
from evalcore.readers import read_log
from evalcore.scores import SCORES
from evalcore.tasks.recommend.cases import RecommendGrader
from evalcore.tasks.recommend.evaluation import fit_ranker, rank_targets
from evalcore.verdict.scoreboard import Scoreboard, grade

CANDIDATES = {
    "item2vec-32": ("item2vec", {"dim": 32, "epochs": 3}),
    "item2vec-16": ("item2vec", {"dim": 16, "epochs": 3}),
    "svd-16": ("svd", {"dim": 16}),
    "svd-64": ("svd", {"dim": 64}),
}


def records(split: LogSplit) -> Iterator[dict[str, Any]]:
    runs = {
        name: train_run(method, split, None, None, given, 0) for name, (method, given) in CANDIDATES.items()
    }
    cases, grader = split.test, RecommendGrader(np.ones(len(split.test.targets), bool))
    sizes = {"users": split.n_testable_users, "queries": len(cases), "targets": len(cases.targets)}
    for score in ("cosine", "kernel", "kernel-transformer"):
        outcomes, seconds = {}, []
        for name, run in runs.items():
            ranker = fit_ranker(SCORES.named(score, "recommend"), run, split)
            started = time.process_time()
            outcomes[name] = [[rank_targets(ranker, split)]]
            seconds.append(time.process_time() - started)
        widths = {}
        for metric in ("ndcg", "recall@10"):
            board = Scoreboard(grade(grader, metric, outcomes))
            lifts = [board.lift(*pair) for pair in combinations(runs, 2)]
            widths[metric] = np.median([lift.high - lift.value for lift in lifts])
        yield {
            "score": score,
            "target": split.protocol.target,
            **sizes,
            "seconds": np.median(seconds),
            **widths,
        }


def main(folder: str, cutoff: str | None = None) -> None:
    log = read_log(Path(folder) / "log.parquet")
    splits = [split_log(log, None, Protocol(cutoff=cutoff, target=target)) for target in TARGETS]
    table = pd.DataFrame([record for split in splits for record in records(split)]).set_index(
        ["target", "score"]
    )
    print(table.round(4).to_string(), "\n\nEvents over visits:")
    print((table.loc["event"] / table.loc["visit"])[["seconds", "ndcg", "recall@10"]].round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
