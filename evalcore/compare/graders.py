"""From the outcomes of test cases to a score, the same way for both tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.compare.scoreboard import Score
from evalcore.domain import LabelSplit
from evalcore.metrics.f1 import F1_METRICS
from evalcore.metrics.intervals import Measurement, measure_mean
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.metrics.ranking import RANKING_METRICS, ranking_metric
from evalcore.metrics.resampled_f1 import ItemResamples

METRICS = {"recommend": RANKING_METRICS, "classify": F1_METRICS}
DEFAULT_METRIC = {"recommend": "ndcg", "classify": "macro_f1"}

Outcomes = Mapping[str, Sequence[Sequence[Any]]]
"""Under one method: each candidate's runs, and each run's outcome for every seed."""


@dataclass(frozen=True, eq=False)
class RecommendGrader:
    """Scores the test users marked in ``keep``. ``weights`` holds the popularity correction, if any."""

    keep: NDArray[np.bool_]
    weights: NDArray[np.float64] | None = None
    task = "recommend"

    def measure(self, metric: str, outcome: RecommendOutcome) -> Measurement:
        gains = ranking_metric(metric, outcome.above[self.keep], outcome.tied[self.keep])
        return measure_mean(gains, None if self.weights is None else self.weights[self.keep])


@dataclass(frozen=True, eq=False)
class ClassifyGrader:
    """Scores the test items marked in ``keep`` (repeats × items), with the repeats' cases pooled."""

    keep: NDArray[np.bool_]
    split: LabelSplit
    task = "classify"

    @cached_property
    def resamples(self) -> ItemResamples:
        items = self.split.test[self.keep]
        return ItemResamples(items, self.split.labels[items], self.split.n_classes)

    def measure(self, metric: str, outcome: ClassifyOutcome) -> Measurement:
        return self.resamples.measure(metric, outcome.predicted[self.keep])


Grader = RecommendGrader | ClassifyGrader


def within(grader: Grader, keep: NDArray[np.bool_]) -> Grader:
    return replace(grader, keep=keep)


def grade(grader: Grader, metric: str, outcomes: Outcomes) -> dict[str, Score]:
    return {
        name: Score.of([[grader.measure(metric, outcome) for outcome in seeds] for seeds in runs])
        for name, runs in outcomes.items()
    }
