"""Scores on parts of the test cases: where a candidate gains, and where it fails."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from evalcore.tasks.classify.cases import ClassifyGrader
from evalcore.tasks.slices import Slices
from evalcore.tasks.task import Grader
from evalcore.verdict.scoreboard import Grade, Outcomes, grade

_COLUMNS = ["slice", "candidate", "value", "low", "high", "n"]


def slice_scores(grader: Grader, metric: str, outcomes: Outcomes, slices: Slices) -> pd.DataFrame:
    records = [
        {"slice": label, "candidate": name, **asdict(score.estimate)}
        for label, keep in slices.items()
        for name, score in grade(grader.within(keep), metric, outcomes).items()
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def class_scores(grader: ClassifyGrader, outcomes: Outcomes) -> pd.DataFrame:
    """Each class's F1, largest class first."""
    split, scores = grader.split, {}
    for name, runs in outcomes.items():
        measured = [[grader.resamples.measure_classes(one.predicted) for one in seeds] for seeds in runs]
        for label in range(split.n_classes):
            scores[label, name] = Grade.of(
                [[classes[label] for classes in seeds] for seeds in measured]
            ).estimate
    records = [
        {"slice": split.class_names[label], "candidate": name, **asdict(scores[int(label), name])}
        for label in np.argsort(-np.bincount(split.labels), kind="stable")
        for name in outcomes
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def confusions(grader: ClassifyGrader, outcomes: Outcomes) -> pd.DataFrame:
    """Which class is taken for which: ``cases`` in the mean run, and their ``share`` of the true class."""
    split = grader.split
    truth = split.labels[split.test].astype(np.int64)
    sizes = np.bincount(truth.ravel())
    frames = []
    for name, runs in outcomes.items():
        predicted = np.array([outcome.predicted for seeds in runs for outcome in seeds])
        pairs, counts = np.unique(
            (truth * split.n_classes + predicted)[predicted != truth], return_counts=True
        )
        actual, taken_for = np.divmod(pairs, split.n_classes)
        cases = counts / len(predicted)
        columns = {
            "actual": split.class_names[actual],
            "predicted": split.class_names[taken_for],
            "cases": cases,
        }
        frames.append(pd.DataFrame({"candidate": name, **columns, "share": cases / sizes[actual]}))
    return pd.concat(frames).sort_values("cases", ascending=False, kind="stable", ignore_index=True)
