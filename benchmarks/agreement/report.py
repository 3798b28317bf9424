"""How well each cheap score predicts retraining: python -m benchmarks.agreement.report [FOLDER... --cache DIR]

Scores the candidates, holds that against the retraining that `benchmarks.agreement.truth` left in truth/, and
writes the errors that the product reads to evalcore/scores/errors.json.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.agreement.bounds import (
    PLAIN_RULE,
    SIZES,
    coverage,
    held,
    least_stray,
    lift_error,
    measured_lift_errors,
    measured_strays,
    model_stray,
    model_trials,
    score_stray,
    score_trials,
)
from benchmarks.agreement.candidates import DIMENSIONS
from benchmarks.agreement.judging import Judge, measured_errors, scored_truth
from benchmarks.agreement.rivals import RIVALS
from benchmarks.agreement.scoring import LEADING, read_scores, score_all
from benchmarks.agreement.truth import MAIN_METRICS
from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.metrics.correlation import regret, spearman
from evalcore.scores import ITEM_SCORES, SCORES
from evalcore.scores.errors import ERRORS_FILE
from evalcore.tasks.method import Method
from evalcore.tasks.table import metrics_of

REPORTED = [
    (score, metric) for score in LEADING for metric in (MAIN_METRICS[score.task], metrics_of(score.task)[0])
]


def judged(score: Method, metric: str) -> Iterator[tuple[str, Judge]]:
    for data in read_scores():
        if judge := Judge.of(score, scored_truth(data), metric):
            yield data, judge


def stored_values(data: str, task: str, name: str, key: str, judge: Judge) -> pd.Series:
    return pd.Series(read_scores()[data][task][name][key])[judge.truth.index]


def label(score: Method) -> str:
    return f"{score.use or score.task}, `{score.name}`"


def print_agreement() -> None:
    rows = []
    for score in LEADING:
        metric, other = MAIN_METRICS[score.task], metrics_of(score.task)[0]
        others = dict(judged(score, other))
        for data, judge in judged(score, metric):
            truth, better = judge.truth, judge.better_half
            scores = stored_values(data, score.task, score.name, metric, judge)
            rho, lost = spearman(scores, truth), f"{regret(scores, truth):.1%}"
            if scores.idxmax() != truth.idxmax():
                lost += f" ± {judge.gap_error(scores.idxmax(), truth.idxmax()) / truth.max():.1%}"
            second = np.nan
            if also := others.get(data):
                second = spearman(stored_values(data, score.task, score.name, other, also), also.truth).value
            seconds = stored_values(data, score.task, score.name, "cpu_seconds", judge).mean()
            retraining = judge.fits.pivot_table("cpu_seconds", "candidate", "model", "min").mean(axis=None)
            figures = judge.ceiling, spearman(scores[better], truth[better]).value, second
            rows.append(
                [
                    *(
                        label(score),
                        data,
                        len(truth),
                        f"{rho.value:.2f} ({rho.low:.2f} to {rho.high:.2f})",
                    ),
                    *("–" if np.isnan(figure) else f"{figure:.2f}" for figure in figures),
                    *(lost, f"{seconds:.2f}", f"{retraining / seconds:.0f}×"),
                ]
            )
    header = [
        "Use and score",
        "Data set",
        "Candidates",
        "Spearman",
        "Ceiling",
        "Better half",
        "Recall@10 or micro-F1",
    ]
    print_table([*header, "Regret", "CPU seconds", "Cheaper"], rows)


def print_rivals() -> None:
    """Every score and rival against every use's judge."""
    rows, names = [], [*dict.fromkeys(each.name for each in ITEM_SCORES), *RIVALS]
    for score in LEADING:
        metric = MAIN_METRICS[score.task]
        for data, judge in judged(score, metric):
            keys = {each.name: metric for each in ITEM_SCORES if each.task == score.task} | dict.fromkeys(
                RIVALS, "value"
            )
            found = {
                name: f"{spearman(stored_values(data, score.task, name, key, judge), judge.truth).value:.2f}"
                for name, key in keys.items()
            }
            rows.append([score.use or score.task, data, *(found.get(name, "") for name in names)])
    print_table(["Use", "Data set", *(name if name in RIVALS else f"`{name}`" for name in names)], rows)


def print_bounds() -> None:
    """Each cell holds the figures for the three sizes of subset."""
    rows = []
    for score, metric in REPORTED:
        stray = score_stray(score, metric)
        for name, trial in score_trials(score, metric).items():
            picks = [trial.picks(stray, size) for size in SIZES]
            smaller = [trial.picks(stray, size, DIMENSIONS) for size in SIZES]
            elsewhere = score_stray(score, metric, without=name)
            cells = (
                map(held, picks),
                [each["at_worst"].median() for each in picks],
                map(held, smaller),
                [coverage([trial], elsewhere, size) for size in SIZES],
            )
            rows.append([label(score), metric, f"{stray:.1%}", name, *map(percents, cells)])
    header = ["Use and score", "Metric", "Stray", "Data set", "Holds, %", "Median bound, %"]
    print_table([*header, "Holds when the smaller is preferred", "Holds with the set left out"], rows)


def print_plain_rule() -> None:
    score, rows = SCORES.named("kernel-transformer"), []
    stray = score_stray(score, "ndcg")
    for size in SIZES:
        picks = pd.concat(
            {name: trial.picks(stray, size) for name, trial in score_trials(score, "ndcg").items()}
        )
        rows.append([str(size)])
        for limit in picks["at_worst"], (PLAIN_RULE - picks["lead"]).clip(lower=0):
            rows[-1] += [
                f"{(picks['lost'] <= limit).groupby(level=0).mean().min():.1%}",
                f"{limit.median():.1%}",
            ]
    print_table(["Candidates", "The bound holds", "Its median", "The plain rule holds", "Its median"], rows)


def print_models() -> None:
    rows = []
    for task in MAIN_METRICS:
        for name, trials in model_trials(task).items():
            holds = (coverage(trials, model_stray(task), size) for size in SIZES)
            rows.append([task, name, f"{least_stray(*trials):.1%}", percents(holds)])
    print_table(["Task", "Data set", "A model's stray from another", "Holds with the largest, %"], rows)


def print_lifts() -> None:
    """Each cell holds a figure for each data set."""
    rows = []
    for score, metric in REPORTED:
        trials, error = score_trials(score, metric), lift_error(score, metric)
        found = pd.DataFrame(trial.lifts(error) for trial in trials.values())
        elsewhere = (
            trial.lifts(lift_error(score, metric, name))["covered"] for name, trial in trials.items()
        )
        cells = *(found[figure] for figure in found), elsewhere
        rows.append([label(score), metric, f"{error:.1%}", ", ".join(trials), *map(percents, cells)])
    header = ["Use and score", "Metric", "Error", "Data sets", "Covered, %", "Median half-width, %"]
    print_table([*header, "Worse and passed, %", "Covered with the set left out"], rows)


def percents(shares: Iterable[float]) -> str:
    return ", ".join(f"{100 * share:.1f}".removesuffix(".0") for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="to score again; else the stored scores serve")
    parser.add_argument("--cache", type=Path, help="keeps the candidates and their outcomes")
    arguments = parser.parse_args()
    if arguments.folders and not arguments.cache:
        parser.error("Scoring needs --cache.")
    for folder in arguments.folders:
        score_all(DataSet.read(folder), arguments.cache)
    measured = {"error": measured_errors(), "lift_error": measured_lift_errors(), "stray": measured_strays()}
    ERRORS_FILE.write_text(json.dumps(measured, indent=2) + "\n", encoding="utf-8")
    for table in print_agreement, print_rivals, print_bounds, print_plain_rule, print_models, print_lifts:
        table()


if __name__ == "__main__":
    main()
