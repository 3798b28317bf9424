"""Retrain every candidate: python -m benchmarks.agreement.truth FOLDER... --cache DIR

Each score is appended to truth/<data set>.jsonl as it arrives, so a stopped run goes on where it was.
"""

import argparse
import json
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.agreement.candidates import CANDIDATES, candidate
from benchmarks.data_set import DataSet
from evalcore.domain import Embeddings
from evalcore.metrics.cases import ranking_metric
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.metrics.table import class_f1
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks import TASKS
from evalcore.tasks.method import Method

RETRAINED = {"recommend": ("dense", "gru", "attention"), "classify": ("lr", "svm")}
N_RESAMPLES = 30


def scores_of(outcome: RecommendOutcome | ClassifyOutcome, data: DataSet) -> list[float]:
    """NDCG or macro-F1, then the same on resamples of the users or items that all candidates share."""
    if isinstance(outcome, RecommendOutcome):
        weights = _weights(len(outcome.above))
        return list(weights @ ranking_metric("ndcg", outcome.above, outcome.tied) / weights.sum(axis=1))
    split = data.label_split
    assert split is not None
    actual, predicted = split.labels[split.test].ravel(), outcome.predicted.ravel()
    scores = []
    for weight in _weights(len(split.labels))[:, split.test.ravel()]:
        parts = ((actual, weight * (actual == predicted)), (actual, weight), (predicted, weight))
        scores.append(float(np.nanmean(class_f1(*(np.bincount(*part, split.n_classes) for part in parts)))))
    return scores


def _weights(n_units: int) -> NDArray[np.float64]:
    return np.vstack([np.ones(n_units), np.random.default_rng(0).exponential(size=(N_RESAMPLES, n_units))])


def truth_path(name: str) -> Path:
    return Path(__file__).parent / "truth" / f"{name}.jsonl"


def read_truth(name: str) -> pd.DataFrame:
    lines = truth_path(name).read_text().splitlines() if truth_path(name).exists() else []
    columns = ["task", "candidate", "model", "seed", "score", "cpu_seconds", "resampled"]
    return pd.DataFrame([json.loads(line) for line in lines], columns=columns)


def better_half(truth: pd.DataFrame) -> list[str]:
    """By the first seed, which every candidate has."""
    return list(
        truth[truth["seed"] == 0].groupby("candidate")["score"].mean().nlargest(len(CANDIDATES) // 2).index
    )


def retrain(data: DataSet, cache: Path, task: str, names: list[str], seed: int) -> None:
    done = set(read_truth(data.name)[["candidate", "model", "seed"]].itertuples(index=False, name=None))
    for name in names:
        for model in RETRAINED[task]:
            if (name, model, seed) in done:
                continue
            run = candidate(name, data, cache)
            started = process_time()
            score, *resampled = np.round(
                scores_of(outcome_of(MODELS.named(model), run, data, seed), data), 6
            ).tolist()
            row = {"task": task, "candidate": name, "model": model, "seed": seed, "score": score}
            row["cpu_seconds"] = round(process_time() - started, 2)
            print(data.name, *row.values(), flush=True)
            truth_path(data.name).parent.mkdir(exist_ok=True)
            with truth_path(data.name).open("a") as file:
                file.write(json.dumps(row | {"resampled": resampled}, separators=(",", ":")) + "\n")


def outcome_of(
    method: Method, run: Embeddings, data: DataSet, seed: int = 0
) -> RecommendOutcome | ClassifyOutcome:
    split = data.label_split if method.task == "classify" else data.log_split
    outcome: RecommendOutcome | ClassifyOutcome = TASKS[method.task].evaluate(
        method, run, split, seed, alpha=DEFAULT_ALPHA
    )
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where the candidates' vectors are kept")
    arguments = parser.parse_args()
    for data in map(DataSet.read, arguments.folders):
        retrain(data, arguments.cache, "recommend", list(CANDIDATES), seed=0)
        if data.label_split is not None:
            retrain(data, arguments.cache, "classify", list(CANDIDATES), seed=0)
        for seed in (1, 2):
            retrain(
                data,
                arguments.cache,
                "recommend",
                better_half(read_truth(data.name).query("task == 'recommend'")),
                seed,
            )


if __name__ == "__main__":
    main()
