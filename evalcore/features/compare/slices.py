"""Scores on parts of the test cases: where a candidate gains, and where it fails."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.slices import Slices
from evalcore.tasks.task import Conditions, Grader
from evalcore.verdict.scoreboard import Grade, Outcomes, grade

_COLUMNS = ["slice", "candidate", "value", "low", "high", "n"]


def slice_scores(grader: Grader, metric: str, outcomes: Outcomes, slices: Slices) -> pd.DataFrame:
    records = [
        {"slice": label, "candidate": name, **asdict(score.estimate)}
        for label, keep in slices.items()
        for name, score in grade(grader.within(keep), metric, outcomes).items()
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def class_scores(conditions: Conditions, outcomes: Outcomes) -> pd.DataFrame:
    """Return each class's F1, largest class first."""
    grader = CLASSIFY.grader(conditions)
    split, scores = grader.split, {}
    for name, runs in outcomes.items():
        measured = [[grader.resamples.measure_classes(one.predicted) for one in seeds] for seeds in runs]
        for label in range(split.n_classes):
            scores[label, name] = Grade.of([[classes[label] for classes in seeds] for seeds in measured])
    records = [
        {"slice": split.class_names[label], "candidate": name, **asdict(scores[int(label), name].estimate)}
        for label in np.argsort(-np.bincount(split.labels), kind="stable")
        for name in outcomes
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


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
