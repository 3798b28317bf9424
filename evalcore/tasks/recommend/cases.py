"""The recommend task's test cases, and how outcomes on them are graded."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LogSplit
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.correction import unit_weights
from evalcore.metrics.intervals import Measurement, measure_mean
from evalcore.metrics.outcomes import RecommendOutcome, Targets, graded_targets
from evalcore.tasks.recommend.within_visit import VisitOutcome


@dataclass(frozen=True, eq=False)
class RecommendCases:
    """For each target: its training events, its label and the length of its history. The length counts users."""

    target_counts: NDArray[np.int64]
    target_labels: pd.Series
    n_earlier: NDArray[np.int64]
    n_testable_users: int
    n_items: int
    same_time_share: float
    training_key: str
    repeat_share: float
    """Of targets that are the item of the event before."""
    split_words: str
    visits: Targets | None = None

    @classmethod
    def of(cls, split: LogSplit, catalogue: Catalogue | None) -> Self:
        split.require_cases()
        targets, query_of = split.test.targets, split.test.query_of
        labels = (
            catalogue.column("label", split.item_ids[targets]).array if catalogue else [None] * len(targets)
        )
        return cls(
            split.train_counts[targets],
            pd.Series(labels, dtype="str"),
            split.test.n_earlier[query_of],
            split.n_testable_users,
            split.n_items,
            split.same_time_share,
            split.training_key,
            float((split.test.history[query_of, -1] == targets).mean()),
            split.words,
            graded_targets(split),
        )

    def __len__(self) -> int:
        return self.n_users(np.ones(len(self.target_counts), bool))

    def n_users(self, keep: NDArray[np.bool_]) -> int:
        """Count the users with a target in ``keep``."""
        if self.visits is None:
            return int(keep.sum())
        return len(np.unique(self.visits.groups[0][self.visits.query_of[keep]]))


@dataclass(frozen=True, eq=False)
class RecommendGrader:
    """Scores an outcome on the targets in ``keep``.

    ``weights`` holds each target's popularity correction, if any. The units in one of the ``groups`` are one draw.
    """

    keep: NDArray[np.bool_]
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None

    def measure(self, metric: str, outcome: RecommendOutcome | VisitOutcome) -> Measurement:
        if isinstance(outcome, VisitOutcome):
            scores = outcome.unit_scores(metric, self.keep, self.weights)
        else:
            scores = unit_scores(metric, outcome, self.keep, self.weights)
        scored = ~np.isnan(scores)
        weights = (
            None if self.weights is None else unit_weights(self.weights, outcome.targets, self.keep)[scored]
        )
        mean = measure_mean(scores[scored], weights)
        if self.groups is None:
            return mean
        deviations = np.bincount(self.groups[scored], mean.deviations, self.groups.max() + 1)
        return replace(mean, deviations=deviations.astype(float))

    def within(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, keep=keep)


class Copies(NamedTuple):
    """The ``share`` of test cases that repeat another, and how many independent cases all of them are ``worth``."""

    share: float = 0.0
    worth: float = np.inf

    @property
    def abound(self) -> bool:
        """A few users agree by chance, and each of those is evidence."""
        return self.share > 0.1


def count_copies(split: LogSplit) -> Copies:
    """Count the test users who have another's histories and targets."""
    sizes = np.bincount(copy_groups(split))
    return Copies(1 - len(sizes) / int(sizes.sum()), int(sizes.sum()) ** 2 / float(np.square(sizes).sum()))


def copy_groups(split: LogSplit) -> NDArray[np.intp]:
    cases = split.test
    questions = pd.DataFrame(np.column_stack([cases.history, cases.n_earlier]))
    asked = pd.util.hash_pandas_object(questions, index=False).to_numpy()[cases.query_of]
    answered = pd.util.hash_array(asked + cases.targets.astype(np.uint64))
    firsts = np.flatnonzero(np.diff(cases.unit_of[cases.query_of], prepend=-1))
    return pd.factorize(np.add.reduceat(answered, firsts))[0]
