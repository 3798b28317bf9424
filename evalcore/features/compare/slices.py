"""Scores on parts of the test cases: where a candidate gains, and where it fails."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.task import Conditions, Task
from evalcore.verdict.scoreboard import Grade, Outcomes, grade

_COLUMNS = ["slice", "candidate", "value", "low", "high", "n"]

Grades = dict[str, dict[str, Grade]]
"""Each group has a grade for every candidate."""


def slice_grades(task: Task, by: str, conditions: Conditions, metric: str, outcomes: Outcomes) -> Grades:
    """Grade the candidates on each group of one slicing. A class has its own F1, whatever the metric."""
    if by == "class":
        return _class_grades(conditions, outcomes)
    grader = task.grader(conditions)
    return {
        label: grade(grader.within(keep), metric, outcomes)
        for label, keep in task.slices(by, conditions).items()
    }


def slice_scores(grades: Grades) -> pd.DataFrame:
    records = [
        {"slice": label, "candidate": name, **asdict(score.estimate)}
        for label, scores in grades.items()
        for name, score in scores.items()
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def _class_grades(conditions: Conditions, outcomes: Outcomes) -> Grades:
    """The largest class comes first."""
    grader = CLASSIFY.grader(conditions)
    split, labels = grader.split, np.argsort(-np.bincount(grader.split.labels), kind="stable")
    grades: Grades = {split.class_names[label]: {} for label in labels}
    for name, runs in outcomes.items():
        measured = [[grader.resamples.measure_classes(one.predicted) for one in seeds] for seeds in runs]
        for label, scores in zip(labels, grades.values(), strict=True):
            scores[name] = Grade.of([[classes[label] for classes in seeds] for seeds in measured])
    return grades


def confusions(conditions: Conditions, outcomes: Outcomes) -> pd.DataFrame:
    """Say which class is taken for which, with the ``cases`` in the mean run, and their ``share`` of the true class."""
    split = CLASSIFY.grader(conditions).split
    truth = split.labels[split.test].astype(np.int64)
    sizes = np.bincount(truth.ravel())
    frames = []
    for name, runs in outcomes.items():
        predicted = np.array([outcome.predicted for seeds in runs for outcome in seeds])
        mistakes = (truth * split.n_classes + predicted)[predicted != truth]
        pairs, counts = np.unique(mistakes, return_counts=True)
        (actual, taken_for), cases = np.divmod(pairs, split.n_classes), counts / len(predicted)
        columns = {
            "actual": split.class_names[actual],
            "predicted": split.class_names[taken_for],
            "cases": cases,
        }
        frames.append(pd.DataFrame({"candidate": name, **columns, "share": cases / sizes[actual]}))
    return pd.concat(frames).sort_values("cases", ascending=False, kind="stable", ignore_index=True)
