"""What one method did on every test case. Keeping cases, not means, makes comparisons paired."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Cases, LogSplit

Ranks = tuple[NDArray[np.int32], NDArray[np.int32]]


@dataclass(frozen=True, eq=False)
class Targets:
    """The right answers to several queries: target ``i`` answers query ``query_of[i]``, and has ``grades[i]``.

    A query names an item once. A grade above zero is the target's gain, and others only say that it was judged.
    Recall, MRR and the hit rate count the gaining grades from ``relevant`` up. Each array of ``groups`` gathers the
    level below it, such as queries into visits and those into users. Intervals are over the last level: the units.
    """

    query_of: NDArray[np.integer]
    grades: NDArray[np.floating]
    n_queries: int
    groups: tuple[NDArray[np.integer], ...] = ()
    relevant: float = 0.0

    def unit_means(self, scores: NDArray[np.floating]) -> NDArray[np.float64]:
        """Average one score a query through the ``groups``, leaving out those that are NaN."""
        with np.errstate(invalid="ignore"):
            for groups in self.groups:
                scores = np.bincount(groups, np.nan_to_num(scores)) / np.bincount(groups, ~np.isnan(scores))
        return np.asarray(scores, np.float64)


def graded_targets(split: LogSplit, cases: Cases | None = None) -> Targets | None:
    """Return the answers of the tested visits, or of other ``cases``, with users as units. Events need none."""
    if not split.protocol.by_visit:
        return None
    cases = split.test if cases is None else cases
    query_of, users = cases.query_of.astype(np.int32), cases.unit_of.astype(np.int32)
    return Targets(query_of, np.ones(len(query_of), np.float32), len(cases), (users,))


@dataclass(frozen=True, eq=False)
class RecommendOutcome:
    """A ranking's count of the items ``above`` each target, and of those ``tied`` with it (itself included).

    Without ``targets``, each target is the one answer to its own query, which is its own unit. A target that is not
    ranked at all has ``tied`` 0, and a rank beyond ``depth`` counts as a miss. ``covered`` says whether the target has
    a vector. ``details`` holds tuned settings and diagnostics, and ``curve`` one row an epoch: training loss,
    validation Recall@10.
    """

    above: NDArray[np.int32]
    tied: NDArray[np.int32]
    covered: NDArray[np.bool_]
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)
    curve: NDArray[np.float64] | None = None
    depth: int | None = None
    targets: Targets | None = None


@dataclass(frozen=True, eq=False)
class ClassifyOutcome:
    """The class ``predicted`` for each of ``LabelSplit.test`` (repeats × items), and who has a vector."""

    predicted: NDArray[np.int32]
    covered: NDArray[np.bool_]
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)
