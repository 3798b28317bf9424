"""All that a recommend score or model is handed. No test event is there to learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Cases, LogSplit
from evalcore.domain.log_split import TRAIN
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.item_lists import ItemLists
from evalcore.metrics.outcomes import Ranks, RecommendOutcome, Targets, graded_targets

_PAIRS_A_VISIT = 4


class ItemVectors(NamedTuple):
    """One run in the order of the items, zero where an item is not ``covered``. ``values`` may be overwritten."""

    values: NDArray[np.float32]
    covered: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Histories:
    """What some users did before the event or visit to predict: ``items[starts[i]:ends[i]]``, oldest first."""

    items: NDArray[np.int32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    users: NDArray[np.integer] | None = None
    """Test and validation histories know their users, as rows of the log's."""

    @classmethod
    def before(cls, cases: Cases, split: LogSplit) -> Self:
        """Keep no event but those before each user's last case. A user's cases share them."""
        lasts = np.flatnonzero(np.diff(cases.users, append=-1))
        ends, lengths = cases.positions[lasts], cases.n_earlier[lasts]
        _, places = cls(split.sequence, ends - lengths, ends).flat()
        starts = (np.cumsum(lengths) - lengths)[cases.unit_of]
        return cls(split.sequence[places], starts, starts + cases.n_earlier, cases.users)

    def __len__(self) -> int:
        return len(self.ends)

    def part(self, cases: slice | NDArray[np.integer]) -> Self:
        users = None if self.users is None else self.users[cases]
        return type(self)(self.items, self.starts[cases], self.ends[cases], users)

    def last(self, n: int) -> NDArray[np.int32]:
        """Return users × ``n`` item rows, newest last, padded on the left with -1."""
        window = self.ends[:, None] + np.arange(-n, 0)
        return np.where(window >= self.starts[:, None], self.items[np.maximum(window, 0)], np.int32(-1))

    def flat(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return, for every event of every history, its history and its place in ``items``."""
        lengths = self.ends - self.starts
        owners = np.repeat(np.arange(len(self)), lengths)
        return owners, np.arange(len(owners)) + (self.ends - np.cumsum(lengths))[owners]

    def seen(self) -> ItemLists:
        owners, places = self.flat()
        return ItemLists.of(owners, self.items[places])


@dataclass(frozen=True, eq=False)
class TrainingEvents:
    """The training part of a log. Items are rows of ``item_ids``.

    User ``u`` had ``items[offsets[u]:offsets[u + 1]]``, oldest first. ``prices`` and ``ratings`` have a value for
    each event, if the log has them. ``validation`` and ``validation_targets`` are there to tune on. Each history
    has one target, unless ``validation_visits`` gathers them.
    """

    item_ids: pd.Index
    items: NDArray[np.int32]
    offsets: NDArray[np.int64]
    validation: Histories
    validation_targets: NDArray[np.int32]
    exclude_seen: bool = False
    prices: NDArray[np.float32] | None = None
    ratings: NDArray[np.float32] | None = None
    validation_visits: Targets | None = None

    @classmethod
    def of(cls, split: LogSplit) -> Self:
        log, cases = split.log, split.validation
        prices, ratings = (
            None if values is None else values[split.order[split.parts == TRAIN]]
            for values in (log.prices, log.ratings)
        )
        return cls(
            split.item_ids,
            split.train_items,
            split.train_offsets,
            Histories.before(cases, split),
            cases.targets,
            split.protocol.exclude_seen,
            prices,
            ratings,
            graded_targets(split, cases),
        )

    def validation_scores(self, metric: str, ranks: Ranks) -> NDArray[np.float64]:
        """Grade the ranks of the validation targets as those of the test will be."""
        everyone = np.ones(len(self.validation_targets), bool)
        return unit_scores(metric, RecommendOutcome(*ranks, everyone, targets=self.validation_visits))

    def in_pairs(self) -> Self:
        """Give each validation history one target, for a likelihood. A few stand for a visit, so visits weigh alike."""
        if (visits := self.validation_visits) is None:
            return self
        sizes = np.bincount(visits.query_of)
        cases = np.repeat(np.arange(len(sizes)), _PAIRS_A_VISIT)
        drawn = (np.cumsum(sizes) - sizes)[cases] + np.random.default_rng(0).integers(sizes[cases])
        pairs = self.validation.part(cases), self.validation_targets[drawn]
        return replace(self, validation=pairs[0], validation_targets=pairs[1], validation_visits=None)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Count each item's events."""
        return np.bincount(self.items, minlength=self.n_items)

    @cached_property
    def learnable(self) -> NDArray[np.int64]:
        """Return the places in ``items`` of events with an earlier one: what a model can learn to predict."""
        follows = np.ones(len(self.items) + 1, bool)
        follows[self.offsets] = False
        return np.flatnonzero(follows)

    def histories_at(self, places: NDArray[np.int64]) -> Histories:
        return Histories(self.items, self.offsets[np.searchsorted(self.offsets, places, "right") - 1], places)
