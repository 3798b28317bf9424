"""Scores on parts of the test cases: where a candidate gains, and where it fails."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.compare.graders import ClassifyGrader, Grader, Outcomes, grade, within
from evalcore.compare.scoreboard import Score

SLICINGS = {"recommend": ("popularity", "category", "history"), "classify": ("class", "popularity")}
_BANDS = 5
_MOST_CATEGORIES = 12
_COLUMNS = ["slice", "candidate", "value", "low", "high", "n"]

Slices = dict[str, NDArray[np.bool_]]


def count_bands(counts: NDArray[np.integer], unit: str) -> Slices:
    """About five equally large bands of a count, such as ``3–7 events``. Equal counts stay together."""
    tops = np.unique(np.quantile(counts, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    bands = np.searchsorted(tops, counts)
    slices = {}
    for band, top in enumerate(tops):
        least = counts[bands == band].min()
        slices[f"{least:,}{f'–{top:,}' if top > least else ''} {unit}"] = bands == band
    return slices


def largest_categories(labels: pd.Series) -> Slices:
    slices = {
        str(name): (labels == name).to_numpy() for name in labels.value_counts().index[:_MOST_CATEGORIES]
    }
    rest = ~np.logical_or.reduce([np.zeros(len(labels), bool), *slices.values()])
    return slices | ({"(all other items)": rest} if rest.any() else {})


def slice_scores(grader: Grader, metric: str, outcomes: Outcomes, slices: Slices) -> pd.DataFrame:
    records = [
        {"slice": label, "candidate": name, **asdict(score.estimate)}
        for label, keep in slices.items()
        for name, score in grade(within(grader, keep), metric, outcomes).items()
    ]
    return pd.DataFrame(records, columns=_COLUMNS)


def class_scores(grader: ClassifyGrader, outcomes: Outcomes) -> pd.DataFrame:
    """Each class's F1, largest class first."""
    split, scores = grader.split, {}
    for name, runs in outcomes.items():
        measured = [[grader.resamples.measure_classes(one.predicted) for one in seeds] for seeds in runs]
        for label in range(split.n_classes):
            scores[label, name] = Score.of(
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
