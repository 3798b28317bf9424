"""What a recommend score or model returns, and how its targets are ranked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.item_lists import ItemLists
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents

if TYPE_CHECKING:
    from scipy import sparse

Ranks = tuple[NDArray[np.int32], NDArray[np.int32]]

_SCORES_A_BLOCK = 1 << 23
_HISTORIES_A_BONUS = 1020


@dataclass(frozen=True, eq=False)
class Ranker:
    """Items score ``queries(histories) @ items.T``; without ``items``, the queries are the scores themselves.

    Items that are not ``covered`` tie for last place. ``details`` holds tuned settings, and ``curve`` one row an
    epoch: training loss, validation Recall@10. ``serving`` gives the same fit on another run's vectors.
    ``bonus`` is a sparse table of histories × items that is added to those products.
    """

    queries: Callable[[Histories], NDArray[np.floating]]
    items: NDArray[np.floating] | None
    covered: NDArray[np.bool_]
    details: dict[str, float] = field(default_factory=dict)
    curve: NDArray[np.float64] | None = None
    serving: Callable[[ItemVectors], "Ranker"] | None = None
    bonus: Callable[[Histories], "sparse.csr_array"] | None = None

    def scores(self, histories: Histories) -> NDArray[np.floating]:
        """Histories × all items, so for a few histories at a time. Last place is minus infinity."""
        found = self.queries(histories) if self.items is None else self.queries(histories) @ self.items.T
        if self.bonus is not None:
            found = found + self.bonus(histories).toarray()
        return np.where(self.covered & ~np.isnan(found), found, -np.inf)

    def validation_ranks(self, events: TrainingEvents) -> Ranks:
        return self.ranks(events.validation, events.validation_targets, events.exclude_seen)

    def ranks(
        self,
        histories: Histories,
        targets: NDArray[np.int32],
        exclude_seen: bool = False,
        recall_set: ItemLists | None = None,
    ) -> Ranks:
        """Items above, and tied with, each target. A target that is excluded gets ``(0, 0)``."""
        from evalcore.metrics.ranks import full_ranks

        ranks = np.zeros((2, len(targets)), np.int32)
        step = max(1, _SCORES_A_BLOCK // len(self.covered))
        if self.items is not None:
            step = max(1, len(targets)) if self.bonus is None else _HISTORIES_A_BONUS
        for start in range(0, len(targets), step):
            block = slice(start, start + step)
            asked = histories.part(block)
            lists = (
                asked.seen() if exclude_seen else None,
                None if recall_set is None else recall_set.part(block),
            )
            if self.items is None:
                ranks[:, block] = _ranks_among(self.scores(asked), targets[block], *lists)
            else:
                bonus = None if self.bonus is None else self.bonus(asked)
                ranks[:, block] = full_ranks(
                    self.queries(asked), self.items, self.covered, targets[block], *lists, bonus
                )
        return ranks[0], ranks[1]


def _ranks_among(
    scores: NDArray[np.floating],
    targets: NDArray[np.int32],
    seen: ItemLists | None,
    recall_set: ItemLists | None,
) -> Ranks:
    # NaN is neither above nor equal to anything, which takes an item out of the ranking.
    if seen is not None:
        scores[seen.cases, seen.items] = np.nan
    if recall_set is not None:
        scores[~recall_set.table(scores.shape).toarray()] = np.nan
    bars = scores[np.arange(len(scores)), targets, None]
    return (scores > bars).sum(axis=1), (scores == bars).sum(axis=1)
