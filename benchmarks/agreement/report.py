"""How well each cheap score predicts retraining: python -m benchmarks.agreement.report FOLDER... --cache DIR

Scores the candidates, holds that against the retraining that `benchmarks.agreement.truth` left in truth/, and
writes the errors that the product reads to evalcore/scores/errors.json.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.agreement.judging import Judge, measured_errors, scored_truth
from benchmarks.agreement.rivals import RIVALS
from benchmarks.agreement.scoring import LEADING, read_scores, score_all, timed_outcome
from benchmarks.agreement.shortlists import SUBSET, grades_of, shortlists
from benchmarks.agreement.truth import MAIN_METRICS
from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.metrics.correlation import regret, spearman
from evalcore.scores import SCORES
from evalcore.scores.errors import ERRORS_FILE
from evalcore.tasks.method import Method
from evalcore.tasks.table import metrics_of


def judged(score: Method, sets: Sequence[DataSet], metric: str) -> Iterator[tuple[DataSet, Judge]]:
    for data in sets:
        if judge := Judge.of(score, scored_truth(data.name), metric):
            yield data, judge


def stored_values(data: DataSet, task: str, name: str, key: str, judge: Judge) -> pd.Series:
    return pd.Series(read_scores()[data.name][task][name][key])[judge.truth.index]


def label(score: Method) -> str:
    return f"{score.use or score.task}, `{score.name}`"


def print_agreement(sets: Sequence[DataSet]) -> None:
    rows = []
    for score in LEADING:
        metric, other = MAIN_METRICS[score.task], metrics_of(score.task)[0]
        others = dict(judged(score, sets, other))
        for data, judge in judged(score, sets, metric):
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
                        data.name,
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


def print_rivals(sets: Sequence[DataSet]) -> None:
    """Every score and rival against every use's judge."""
    rows, names = [], [*SCORES.names(), *RIVALS]
    for score in LEADING:
        metric = MAIN_METRICS[score.task]
        for data, judge in judged(score, sets, metric):
            keys = dict.fromkeys(SCORES.names(score.task), metric) | dict.fromkeys(RIVALS, "value")
            found = {
                name: f"{spearman(stored_values(data, score.task, name, key, judge), judge.truth).value:.2f}"
                for name, key in keys.items()
            }
            rows.append([score.use or score.task, data.name, *(found.get(name, "") for name in names)])
    print_table(["Use", "Data set", *(name if name in RIVALS else f"`{name}`" for name in names)], rows)


def print_shortlists(sets: Sequence[DataSet], cache: Path) -> None:
    errors, elsewhere = measured_errors(), {data: measured_errors(without=data.name) for data in sets}
    rows = []
    for score in LEADING:
        for metric, error in errors.get(score.task, {}).get(score.name, {}).items():
            tables, unseen = [], []
            for data, judge in judged(score, sets, metric):
                outcomes = {name: timed_outcome(score, name, data, cache)[0] for name in judge.truth.index}
                grades = grades_of(outcomes, data, score.task, metric)
                tables.append(shortlists(grades, judge, error))
                unseen.append(
                    shortlists(
                        grades, judge, elsewhere[data].get(score.task, {}).get(score.name, {}).get(metric)
                    )
                )
            table = pd.concat(tables)
            whole, small = table[table["field"] > SUBSET], table[table["field"] == SUBSET]
            rows.append(
                [
                    *(label(score), metric, f"{error:.1%}", f"{whole['near'].sum()} of {len(whole)}"),
                    *(
                        ", ".join(map(str, whole["size"])),
                        f"{small['near'].mean():.1%}",
                        f"{small['best'].mean():.1%}",
                    ),
                    *(f"{small['size'].mean():.1f}", f"{pd.concat(unseen)['near'].mean():.1%}"),
                ]
            )
    header = [
        "Use and score",
        "Metric",
        "Error",
        "Whole field: kept",
        "Its sizes",
        "Of four: kept",
        "The very best",
    ]
    print_table([*header, "Mean size", "Kept, error from the other data sets"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the candidates and their outcomes")
    arguments = parser.parse_args()
    sets = [DataSet.read(folder) for folder in arguments.folders]
    for data in sets:
        score_all(data, arguments.cache)
    ERRORS_FILE.write_text(json.dumps(measured_errors(), indent=2) + "\n", encoding="utf-8")
    print_agreement(sets)
    print_rivals(sets)
    print_shortlists(sets, arguments.cache)


if __name__ == "__main__":
    main()
