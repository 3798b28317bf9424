"""How well each cheap score predicts retraining: python -m benchmarks.agreement.report FOLDER... --cache DIR

Reads the retrain scores that `benchmarks.agreement.truth` left in truth/. Costs are CPU seconds for all candidates.
"""

import argparse
from functools import partial
from itertools import combinations
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.agreement.candidates import CANDIDATES, candidate
from benchmarks.agreement.rivals import RIVALS
from benchmarks.agreement.truth import better_half, outcome_of, read_truth, scores_of
from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.domain import Embeddings
from evalcore.metrics.correlation import kendall, regret, spearman
from evalcore.scores import SCORES

HEADER = [
    "Score",
    "Spearman",
    "Kendall",
    "Spearman, better half",
    "Regret",
    "Error",
    "CPU seconds",
    "Cheaper than retraining",
]


def cheap_scores(
    method: str, runs: dict[str, Embeddings], data: DataSet, task: str
) -> tuple[pd.Series, float]:
    if method in RIVALS:
        started = process_time()
        return pd.Series(
            {name: RIVALS[method](run, data, task) for name, run in runs.items()}
        ), process_time() - started

    outcome = partial(outcome_of, SCORES.named(method, task), data=data)
    outcome(runs["random-32"])  # Loads the compiled code.
    started = process_time()
    outcomes = {name: outcome(run) for name, run in runs.items()}
    seconds = process_time() - started
    return pd.Series({name: scores_of(each, data)[0] for name, each in outcomes.items()}), seconds


def ceiling(by_model: pd.DataFrame) -> float:
    """The square root of the Spearman–Brown reliability of the mean over the models."""
    agreement = np.mean([spearman(by_model[a], by_model[b]).value for a, b in combinations(by_model, 2)])
    n_models = by_model.shape[1]
    return float(np.sqrt(max(0, n_models * agreement / (1 + (n_models - 1) * agreement))))


def paired_error(truth: pd.DataFrame, first: str, second: str) -> float:
    """The standard error, over test cases, of the gap between two candidates' retrain scores."""
    first_scores, second_scores = (
        np.mean(list(truth[truth["candidate"] == name]["resampled"]), axis=0) for name in (first, second)
    )
    return float(np.std(first_scores - second_scores, ddof=1))


def stray(scores: pd.Series, retrained: pd.Series, better: list[str]) -> float:
    """How far scores lie from their line on the retrain scores, as a share, where it matters: near the top."""
    residuals = scores - np.polyval(np.polyfit(retrained, scores, 1), retrained)
    return float(np.sqrt(np.square(residuals[better]).sum() / np.square(scores[better]).sum()))


def report(data: DataSet, runs: dict[str, Embeddings], task: str, truth: pd.DataFrame) -> None:
    by_model = truth.pivot_table("score", "candidate", "model").loc[list(CANDIDATES)]
    retrained, better = by_model.mean(axis=1), better_half(truth)
    cost = truth[truth["seed"] == 0]["cpu_seconds"].sum()
    print(
        f"**{data.name}, {task}.** Ceiling {ceiling(by_model):.2f}, or {ceiling(by_model.loc[better]):.2f} for the "
        f"better half. Retraining every model once took {cost:,.0f} CPU seconds.\n"
    )
    rows = []
    for method in (*SCORES.names(task), *RIVALS):
        scores, seconds = cheap_scores(method, runs, data, task)
        lost = f"{regret(scores, retrained):.1%}"
        if scores.idxmax() != retrained.idxmax():
            lost += f" ± {paired_error(truth, scores.idxmax(), retrained.idxmax()) / retrained.max():.1%}"
        agreements = (
            spearman(scores, retrained),
            kendall(scores, retrained),
            spearman(scores[better], retrained[better]),
        )
        error = f"{stray(scores, retrained, better):.1%}" if method in SCORES.names(task) else ""
        costs = ["", ""] if method == "largest dimension" else [f"{seconds:.2f}", f"{cost / seconds:,.0f}×"]
        rows.append(
            [f"`{method}`" if error else method, *(f"{each:.2f}" for each in agreements), lost, error, *costs]
        )
    print_table(HEADER, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where the candidates' vectors are kept")
    arguments = parser.parse_args()
    for data in map(DataSet.read, arguments.folders):
        runs = {name: candidate(name, data, arguments.cache) for name in CANDIDATES}
        for task, truth in read_truth(data.name).groupby("task", sort=False):
            report(data, runs, task, truth)


if __name__ == "__main__":
    main()
