"""What a recommend score or model returns, and how its targets are ranked."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.item_lists import ItemLists
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents

Ranks = tuple[NDArray[np.int32], NDArray[np.int32]]

_SCORES_A_BLOCK = 1 << 23


@dataclass(frozen=True, eq=False)
class Ranker:
    """Items score ``queries(histories) @ items.T``; without ``items``, the queries are the scores themselves.

    Items that are not ``covered`` tie for last place. ``details`` holds tuned settings, and ``curve`` one row an
    epoch: training loss, validation Recall@10. ``serving`` gives the same fit on another run's vectors.
    """

    queries: Callable[[Histories], NDArray[np.floating]]
    items: NDArray[np.floating] | None
    covered: NDArray[np.bool_]
    details: dict[str, float] = field(default_factory=dict)
    curve: NDArray[np.float64] | None = None
    serving: Callable[[ItemVectors], "Ranker"] | None = None

    def scores(self, histories: Histories) -> NDArray[np.floating]:
        """Histories × all items, so for a few histories at a time. Last place is minus infinity."""
        found = self.queries(histories) if self.items is None else self.queries(histories) @ self.items.T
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
        seen = histories.seen() if exclude_seen else None
        if self.items is not None:
            from evalcore.metrics.ranks import rank_cases

            return rank_cases(self.queries(histories), self.items, self.covered, targets, seen, recall_set)
        above, tied = np.zeros((2, len(targets)), np.int32)
        step = max(1, _SCORES_A_BLOCK // len(self.covered))
        for start in range(0, len(targets), step):
            block = slice(start, start + step)
            scores = self.scores(histories.part(block))
            # NaN is neither above nor equal to anything, which takes an item out of the ranking.
            if seen is not None:
                scores[seen.mask(start, scores.shape)] = np.nan
            if recall_set is not None:
                scores[~recall_set.mask(start, scores.shape)] = np.nan
            bars = scores[np.arange(len(scores)), targets[block], None]
            above[block], tied[block] = (scores > bars).sum(axis=1), (scores == bars).sum(axis=1)
        return above, tied
