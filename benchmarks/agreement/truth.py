"""Retrain the candidates: python -m benchmarks.agreement.truth FOLDER... --cache DIR

Each result is appended to truth/<data set>.jsonl as it arrives, so a stopped run goes on where it was.
A line holds one fit: its CPU seconds, and for each metric the score and the same on resamples that all fits share.
The outcome on every test case is kept in the cache, as <data set>/outcomes/<candidate>.<model>.<seed>.npz.
"""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.agreement.candidates import CANDIDATES, candidate, candidate_path
from benchmarks.data_set import DataSet
from evalcore.metrics.cases import f1_of_counts, ranking_metric
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.jobs import NO_VECTORS
from evalcore.tasks.table import TASKS, metrics_of

RETRAINED = ("sasrec", "sasrec-ids", "dense", "gru", "attention", "lr", "svm")
MAIN_METRICS = {"recommend": "ndcg", "classify": "macro_f1"}
N_RESAMPLES = 30

Outcome = RecommendOutcome | ClassifyOutcome


def scores_of(outcome: Outcome, data: DataSet, metric: str | None = None) -> list[float]:
    """The metric (NDCG or macro-F1 by default), then the same on resamples of the users or items."""
    if isinstance(outcome, RecommendOutcome):
        weights = _weights(len(outcome.above))
        gains = ranking_metric(metric or MAIN_METRICS["recommend"], outcome.above, outcome.tied)
        return list(weights @ gains / weights.sum(axis=1))
    split, formula = data.label_split, partial(f1_of_counts, metric or MAIN_METRICS["classify"])
    assert split is not None
    actual, predicted = split.labels[split.test].ravel(), outcome.predicted.ravel()
    scores = []
    for weight in _weights(len(split.labels))[:, split.test.ravel()]:
        parts = ((actual, weight * (actual == predicted)), (actual, weight), (predicted, weight))
        scores.append(float(formula(*(np.bincount(*part, split.n_classes) for part in parts))))
    return scores


def _weights(n_units: int) -> NDArray[np.float64]:
    return np.vstack([np.ones(n_units), np.random.default_rng(0).exponential(size=(N_RESAMPLES, n_units))])


def truth_path(name: str) -> Path:
    return Path(__file__).parent / "truth" / f"{name}.jsonl"


def read_truth(name: str) -> pd.DataFrame:
    """One row for each fit and metric. Of two lines for one fit, the later counts."""
    lines = truth_path(name).read_text().splitlines() if truth_path(name).exists() else []
    rows = [
        fit | {"metric": metric, "score": score, "resampled": resampled}
        for fit in map(json.loads, lines)
        for metric, (score, *resampled) in fit["metrics"].items()
    ]
    key = ["task", "candidate", "model", "seed", "metric"]
    table = pd.DataFrame(rows, columns=[*key, "score", "cpu_seconds", "resampled"])
    return table.drop_duplicates(key, keep="last", ignore_index=True)


def best_first(truth: pd.DataFrame) -> list[str]:
    """The candidates by their main metric under the first seed, which every one has."""
    first = truth[(truth["seed"] == 0) & truth["metric"].isin(MAIN_METRICS.values())]
    means = first[first["candidate"].isin(CANDIDATES)].groupby("candidate")["score"].mean()
    return list(means.sort_values(ascending=False).index)


def better_half(truth: pd.DataFrame) -> list[str]:
    return best_first(truth)[: len(CANDIDATES) // 2]


def outcome_of(method: Method, run: Any, data: DataSet, seed: int = 0) -> Outcome:
    split = data.label_split if method.task == "classify" else data.log_split
    outcome: Outcome = TASKS[method.task].evaluate(method, run, split, seed, alpha=DEFAULT_ALPHA)
    return outcome


def retrain(data: DataSet, cache: Path, model: Method, name: str, seed: int) -> None:
    """Fit one candidate, unless the truth already has all its metrics."""
    stored = read_truth(data.name).set_index(["candidate", "model", "seed", "metric"]).index
    if all((name, model.name, seed, metric) in stored for metric in metrics_of(model.task)):
        return
    run = None if name == NO_VECTORS else candidate(name, data, cache)
    started = process_time()
    outcome = outcome_of(model, run, data, seed)
    fit = {"task": model.task, "candidate": name, "model": model.name, "seed": seed}
    fit["cpu_seconds"] = round(process_time() - started, 2)
    metrics = {each: np.round(scores_of(outcome, data, each), 6).tolist() for each in metrics_of(model.task)}
    folder = cache / data.name / "outcomes"
    folder.mkdir(parents=True, exist_ok=True)
    arrays = {field: values for field, values in vars(outcome).items() if isinstance(values, np.ndarray)}
    np.savez(
        folder / f"{name.removeprefix('baseline:')}.{model.name}.{seed}.npz", allow_pickle=False, **arrays
    )
    with truth_path(data.name).open("a") as file:
        file.write(json.dumps(fit | {"metrics": metrics}, separators=(",", ":")) + "\n")
    print(data.name, *fit.values(), metrics[MAIN_METRICS[model.task]][0], flush=True)


def names_for(data: DataSet, model: Method, chosen: Sequence[str], seed: int, better_only: bool) -> list[str]:
    """What to fit, in order. Later seeds start with the best candidates."""
    truth = read_truth(data.name)
    order = better_half if better_only else best_first
    names = order(truth[truth["model"] == model.name]) if seed else CANDIDATES
    baseline = [NO_VECTORS] if model.without_vectors == model.name else []
    return [*baseline, *(name for name in names if name in chosen)]


def main() -> None:
    import jax

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps vectors, outcomes and compiled code")
    parser.add_argument("--models", nargs="+", default=RETRAINED, choices=MODELS.names())
    parser.add_argument("--candidates", nargs="+", default=list(CANDIDATES), choices=CANDIDATES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--better-half", action="store_true", help="give only the better half more seeds")
    parser.add_argument("--ready", action="store_true", help="skip candidates that are not in the cache")
    arguments = parser.parse_args()
    jax.config.update("jax_compilation_cache_dir", str(arguments.cache / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    for data in map(DataSet.read, arguments.folders):
        models = [MODELS.named(name) for name in arguments.models]
        models = [model for model in models if model.task == "recommend" or data.label_split is not None]
        chosen = [
            name
            for name in arguments.candidates
            if not arguments.ready or candidate_path(name, data, arguments.cache).exists()
        ]
        for seed in arguments.seeds:
            for model in (model for model in models if model.seeded or not seed):
                for name in names_for(data, model, chosen, seed, arguments.better_half):
                    retrain(data, arguments.cache, model, name, seed)


if __name__ == "__main__":
    main()
