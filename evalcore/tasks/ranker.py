"""What a recommend score or model returns, and how its targets are ranked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.item_lists import ItemLists
from evalcore.metrics.outcomes import Ranks
from evalcore.metrics.plain_counts import count_in_rows, sunk
from evalcore.metrics.top_items import top_columns
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents

if TYPE_CHECKING:
    from scipy import sparse

_SCORES_A_BLOCK = 1 << 23
_HISTORIES_A_BONUS = 1020


@dataclass(frozen=True, eq=False)
class Ranker:
    """Items score ``queries(histories) @ items.T``; without ``items``, the queries are the scores themselves.

    Items that are not ``covered`` tie for last place. ``details`` holds tuned settings, and ``curve`` one row an
    epoch: training loss, validation Recall@10. ``serving`` gives the same fit on another run's vectors.
    ``bonus`` is a sparse table of histories × items that is added to those products. ``answers`` says which
    histories get any items at all.
    """

    queries: Callable[[Histories], NDArray[np.floating]]
    items: NDArray[np.floating] | None
    covered: NDArray[np.bool_]
    details: dict[str, float] = field(default_factory=dict)
    curve: NDArray[np.float64] | None = None
    serving: Callable[[ItemVectors], "Ranker"] | None = None
    bonus: Callable[[Histories], "sparse.csr_array"] | None = None
    answers: Callable[[Histories], NDArray[np.bool_]] | None = None

    def scores(self, histories: Histories) -> NDArray[np.floating]:
        """Return histories × all items, so ask for a few histories at a time. Last place is minus infinity."""
        found = self.queries(histories) if self.items is None else self.queries(histories) @ self.items.T
        if self.bonus is not None:
            found = found + self.bonus(histories).toarray()
        return sunk(found, self.covered)

    def validation_ranks(self, events: TrainingEvents) -> Ranks:
        query_of = None if events.validation_visits is None else events.validation_visits.query_of
        return self.ranks(events.validation, events.validation_targets, events.exclude_seen, None, query_of)

    def ranks(
        self,
        histories: Histories,
        targets: NDArray[np.int32],
        exclude_seen: bool = False,
        recall_set: ItemLists | None = None,
        query_of: NDArray[np.integer] | None = None,
    ) -> Ranks:
        """Count the items above, and tied with, each target. A target that is excluded gets ``(0, 0)``.

        ``query_of`` gives each target's history, in ascending order. By default each history has one target.
        """
        from evalcore.metrics.ranks import full_ranks

        query_of = np.arange(len(targets)) if query_of is None else query_of
        ranks = np.zeros((2, len(targets)), np.int32)
        step = max(1, _SCORES_A_BLOCK // len(self.covered))
        if self.items is not None:
            step = max(1, len(histories)) if self.bonus is None else _HISTORIES_A_BONUS
        for start in range(0, len(histories), step):
            block, own = slice(start, start + step), slice(*np.searchsorted(query_of, [start, start + step]))
            asked, cases = histories.part(block), query_of[own] - start
            seen = asked.seen() if exclude_seen else None
            offered = None if recall_set is None else recall_set.part(block)
            if self.items is None:
                scores = _among(self.scores(asked), seen, offered)
                ranks[:, own] = count_in_rows(scores, cases, scores[cases, targets[own]])
            else:
                arrays = self.queries(asked), self.items, self.covered
                bonus = None if self.bonus is None else self.bonus(asked)
                ranks[:, own] = full_ranks(*arrays, targets[own], seen, offered, bonus, cases)
        if self.answers:
            ranks[:, ~self.answers(histories)[query_of]] = 0
        return ranks[0], ranks[1]

    def top(self, histories: Histories, k: int, exclude_seen: bool = False) -> NDArray[np.int64]:
        """Return each history's ``k`` best item rows, best first. Where the items run out, they are -1."""
        step, blocks = max(1, _SCORES_A_BLOCK // len(self.covered)), []
        for start in range(0, len(histories), step):
            asked = histories.part(slice(start, start + step))
            scores = _among(self.scores(asked), asked.seen() if exclude_seen else None, None, -np.inf)
            blocks.append(top_columns(scores, k)[1])
        top = np.vstack(blocks)
        return np.where(self.answers(histories)[:, None], top, -1) if self.answers else top


def _among(
    scores: NDArray, seen: ItemLists | None, offered: ItemLists | None, out: float = np.nan
) -> NDArray:
    """Mark as ``out`` the items that do not compete. NaN is neither above nor equal to anything."""
    if seen is not None:
        scores[seen.cases, seen.items] = out
    if offered is not None:
        scores[~offered.table(scores.shape).toarray()] = out
    return scores
