"""How often the check for leaks is right.

    python -m benchmarks.leaks CACHE DATA_SET...

Each method is trained on the whole log and on the training part, under the last-event split and under a cutoff that
holds out a fifth of the events. A leak's lift is its gain in the kernel score's NDCG. CACHE keeps the vectors.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.agreement.candidates import candidate
from benchmarks.data_set import DataSet
from benchmarks.leak_candidates import TRAINERS, trained
from evalcore.domain import Embeddings, LogSplit, Protocol, split_log
from evalcore.domain.log_split import TRAIN, VALIDATION
from evalcore.features.health.checks.leak_check import check_leak
from evalcore.geometry.neighbours import unit_length
from evalcore.metrics.cases import ranking_metric
from evalcore.scores import DEFAULT_ALPHA, SCORES
from evalcore.tasks.recommend.task import RECOMMEND

USERS = 5_000
JOINED = {"skip-gram": "minilm-384", "svd-32": "title-svd-64"}
TEXTS = ("minilm-384", "e5-small-384", "albert-768", "title-svd-64")


def records(data: DataSet, cache: Path) -> Iterator[dict[str, Any]]:
    log, folder = data.log_split.log, cache / data.name
    last = split_log(log, data.catalogue, Protocol(max_users=USERS))
    cutoff = str(int(np.quantile(np.asarray(log.timestamps), 0.8)))
    cut = split_log(log, data.catalogue, Protocol(cutoff=cutoff, max_users=USERS))
    # The frozen encoders take minutes, so only those that are in the cache are used.
    texts = {
        name: candidate(name, data, cache)
        for name in TEXTS
        if name in JOINED.values() or (folder / f"{name}.npz").exists()
    }
    fair_parts = {"last-train": last.parts == TRAIN, "cutoff-validation": cut.parts <= VALIDATION}
    for split, (part, fair) in zip((last, cut), fair_parts.items(), strict=True):
        where = {"data": data.name, "split": part.split("-")[0]}
        for name, run in texts.items():
            yield where | {"name": name, "truth": "text", "lift": np.nan} | _checked(run, split)
        for name, twins in _twins(split, {"all": np.ones_like(fair), part: fair}, texts, folder):
            lift = _ndcg(twins[0], split) / _ndcg(twins[1], split) - 1
            yield where | {"name": name, "truth": _size(lift), "lift": lift} | _checked(twins[0], split)
            yield where | {"name": name, "truth": "honest", "lift": np.nan} | _checked(twins[1], split)


def _twins(
    split: LogSplit, parts: dict[str, Any], texts: dict[str, Embeddings], folder: Path
) -> Iterator[tuple[str, list[Embeddings]]]:
    for name in TRAINERS:
        twins = [
            trained(name, split, chosen, folder / f"{name}.{part}.npy") for part, chosen in parts.items()
        ]
        yield name, twins
        if name in JOINED:
            yield f"{name}+{JOINED[name]}", [_joined(texts[JOINED[name]], run) for run in twins]


def _joined(text: Embeddings, run: Embeddings) -> Embeddings:
    parts: tuple[Any, Any] = text.arranged(run.item_ids)[0], run.vectors
    return Embeddings(run.item_ids, np.hstack([unit_length(part) for part in parts]).astype(np.float32))


def _size(lift: float) -> str:
    return "leak of 3% or more" if lift >= 0.03 else "smaller leak"


def _ndcg(run: Embeddings, split: LogSplit) -> float:
    outcome = RECOMMEND.evaluate(SCORES.named("kernel", RECOMMEND.name), run, split, alpha=DEFAULT_ALPHA)
    return float(ranking_metric("ndcg", outcome.above, outcome.tied).mean())


def _checked(run: Embeddings, split: LogSplit) -> dict[str, Any]:
    started = time.process_time()
    return {"found": check_leak(run, split).state, "seconds": time.process_time() - started}


if __name__ == "__main__":
    rows = []
    for path in sys.argv[2:]:
        for row in records(DataSet.read(Path(path)), Path(sys.argv[1])):
            print(
                *(f"{value:.3f}" if isinstance(value, float) else value for value in row.values()), flush=True
            )
            rows.append(row)
    table = pd.DataFrame(rows)
    print(pd.crosstab([table["truth"], table["data"]], table["found"], margins=True))
    print(f"The median check took {table['seconds'].median():.1f} s.")
