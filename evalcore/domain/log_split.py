"""The recommend protocol: each user's last event tests, the one before validates, the rest train."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.catalogue import Catalogue
from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids, rows_of
from evalcore.domain.interactions import Interactions
from evalcore.domain.ordering import order_by
from evalcore.domain.protocol import Protocol

HISTORY = 10
MAX_VALIDATION_USERS = 4_000
TRAIN, VALIDATION, TEST, UNUSED = range(4)


@dataclass(frozen=True, eq=False)
class Cases:
    """Next-item questions. ``history`` is cases × 10 item rows, newest last, padded on the left with -1.

    ``positions`` are the targets' places in ``LogSplit.sequence``, and ``n_earlier`` counts all of the
    user's events before each.
    """

    users: NDArray[np.int32]
    targets: NDArray[np.int32]
    history: NDArray[np.int32]
    positions: NDArray[np.int64]
    n_earlier: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True, eq=False)
class LogSplit:
    """A log in protocol order. Item rows refer to ``item_ids``: all items of the log and the catalogue.

    ``order`` lists the log's events user by user; ``sequence`` and ``parts`` give the item row and the
    part of each. User ``u`` owns ``offsets[u]:offsets[u + 1]``.
    """

    log: Interactions
    protocol: Protocol
    item_ids: pd.Index
    order: NDArray[np.int64]
    sequence: NDArray[np.int32]
    offsets: NDArray[np.int64]
    parts: NDArray[np.int8]

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def words(self) -> str:
        """What is held out, in a plain sentence."""
        if cutoff := self.protocol.cutoff:
            return f"Each user's first event from {cutoff} on is held out as the test."
        return "Each user's last event is held out as the test."

    @cached_property
    def train_items(self) -> NDArray[np.int32]:
        """Training events, user after user; ``train_offsets`` divides them."""
        return self.sequence[self.parts == TRAIN]

    @cached_property
    def train_offsets(self) -> NDArray[np.int64]:
        return self.offsets - np.searchsorted(np.flatnonzero(self.parts != TRAIN), self.offsets)

    @cached_property
    def train_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.train_items, minlength=self.n_items)

    @cached_property
    def train_positions(self) -> NDArray[np.int64]:
        """Training events with at least one event before them: what a model can learn to predict."""
        learnable = self.parts == TRAIN
        learnable[self.offsets[:-1]] = False
        return np.flatnonzero(learnable)

    @cached_property
    def training_key(self) -> str:
        """Names the training events. A run with another key may have seen these test events."""
        log, events = self.log, self.order[self.parts == TRAIN]
        return digest_of("training events", log.user_ids, log.item_ids, log.users[events], log.items[events])

    @cached_property
    def validation(self) -> Cases:
        return self._sampled_cases(VALIDATION, MAX_VALIDATION_USERS)

    @cached_property
    def test(self) -> Cases:
        return self._sampled_cases(TEST, self.protocol.max_users)

    @cached_property
    def n_testable_users(self) -> int:
        """More than ``len(test)`` when the test users are a sample."""
        return int((self.parts == TEST).sum())

    @cached_property
    def same_time_share(self) -> float:
        """The share of test targets with the time of the event before; above half, the task is basket completion."""
        if self.log.timestamps is None or not len(self.test):
            return 0.0
        times, positions = self.log.timestamps, self.test.positions
        return float((times[self.order[positions]] == times[self.order[positions - 1]]).mean())

    def cases_at(self, positions: NDArray[np.int64]) -> Cases:
        users = self.log.users[self.order[positions]]
        starts = self.offsets[users]
        window = positions[:, None] + np.arange(-HISTORY, 0)
        history = np.where(window >= starts[:, None], self.sequence[np.maximum(window, 0)], np.int32(-1))
        return Cases(users, self.sequence[positions], history, positions, positions - starts)

    def events(self, part: int) -> pd.DataFrame:
        """User, item and timestamp of one part, in protocol order."""
        return self.log.to_frame(self.order[self.parts == part])

    def require_cases(self) -> None:
        """Raise unless there is something to test on. Training alone needs no cases."""
        if not self.n_testable_users:
            needs = (
                "two events before the cutoff and one after it" if self.protocol.cutoff else "three events"
            )
            raise InputError(
                f"None of the log's {len(self.log.user_ids):,} users has the {needs} that a split needs. "
                "Check the user column and the cutoff, or use a longer log."
            )

    def _sampled_cases(self, part: int, most: int) -> Cases:
        positions = np.flatnonzero(self.parts == part)
        if len(positions) > most:
            positions = np.sort(
                np.random.default_rng([self.protocol.seed, part]).choice(positions, most, replace=False)
            )
        return self.cases_at(positions)


def split_log(log: Interactions, catalogue: Catalogue | None, protocol: Protocol) -> LogSplit:
    """Order and divide a log. Users with too few events only train."""
    item_ids = log.item_ids
    if catalogue is not None:
        unseen = catalogue.item_ids[rows_of(catalogue.item_ids, log.item_ids) < 0]
        item_ids = as_ids(item_ids.append(unseen.sort_values()))
    order = _protocol_order(log, protocol.seed)
    sizes = np.bincount(log.users, minlength=len(log.user_ids))
    offsets = np.append(0, np.cumsum(sizes))
    parts = np.full(len(log), TRAIN, np.int8)
    if protocol.cutoff is None:
        n_before = sizes - 1
    else:
        cutoff = _cutoff_ticks(log, protocol.cutoff)
        late = np.asarray(log.timestamps) >= cutoff
        parts[late] = UNUSED
        n_before = np.bincount(log.users[~late], minlength=len(sizes))
    tested = (offsets[:-1] + n_before)[(n_before >= 2) & (n_before < sizes)]
    parts[tested] = TEST
    parts[tested - 1] = VALIDATION
    return LogSplit(log, protocol, item_ids, order, log.items[order], offsets, parts)


def _protocol_order(log: Interactions, seed: int) -> NDArray[np.int64]:
    """Break tied times by a seeded hash of user, item and time, since id order and file order leak."""
    order = np.arange(len(log))
    times = log.coarsest_times()
    if times is None:
        return order
    moments = np.append(0, np.cumsum((np.diff(log.users) != 0) | (np.diff(times) != 0)))
    tied = np.flatnonzero(np.bincount(moments)[moments] > 1)
    if not len(tied):
        return order
    hashes = np.full(len(tied), seed, np.uint64)
    for column in (
        pd.util.hash_array(log.user_ids.to_numpy(object), categorize=False)[log.users[tied]],
        pd.util.hash_array(log.item_ids.to_numpy(object), categorize=False)[log.items[tied]],
        times[tied].view(np.uint64),
    ):
        hashes = pd.util.hash_array(hashes ^ column)
    order[tied] = tied[order_by(moments[tied], hashes >> np.uint64(28))]
    return order


def _cutoff_ticks(log: Interactions, cutoff: str) -> int:
    if log.timestamps is None:
        raise InputError(
            "A time cutoff needs times, and the log has none. Add a time column or drop the cutoff."
        )
    if cutoff.removeprefix("-").isdecimal():
        return int(cutoff)
    moment = pd.to_datetime(cutoff, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(moment):
        raise InputError(
            f"The cutoff {cutoff!r} is not a time. Write a date such as 2014-01-31, or a number in the log's unit."
        )
    return int(moment.as_unit("us").asm8.astype(np.int64)) * log.ticks_per_second // 10**6
