"""The recommend protocol: one event of a user tests, the one before validates, the rest train.

The test is the user's last event, the first after a cutoff, or the first that the analyst has held out. With the
target ``visit``, whole visits take the place of events (``visits.py``).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.catalogue import Catalogue
from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids, rows_of
from evalcore.domain.interactions import PART_NAMES, TEST, TRAIN, UNUSED, VALIDATION, Interactions
from evalcore.domain.ordering import order_by
from evalcore.domain.protocol import Protocol
from evalcore.domain.visits import divide_visits
from evalcore.domain.wording import counted

__all__ = [
    "HISTORY",
    "TEST",
    "TRAIN",
    "UNUSED",
    "VALIDATION",
    "Cases",
    "LogSplit",
    "cutoff_ticks",
    "split_log",
]

HISTORY = 10
MAX_VALIDATION_USERS = 4_000
_DIGIT_DATES = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}


@dataclass(frozen=True, eq=False)
class Cases:
    """Held-out events or visits, in order of user and time. Each is one query.

    ``history`` is cases × 10 item rows, newest last, padded on the left with -1. ``positions`` are the places in
    ``LogSplit.sequence`` where the cases start, and ``n_earlier`` counts all of the user's events before each.
    ``targets`` are the distinct items of one case after another, and ``query_of`` gives the case of each.
    """

    users: NDArray[np.int32]
    targets: NDArray[np.int32]
    history: NDArray[np.int32]
    positions: NDArray[np.int64]
    n_earlier: NDArray[np.int64]
    query_of: NDArray[np.int64]
    times: NDArray[np.int64] | None

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def unit_of(self) -> NDArray[np.int64]:
        """Number each case's user among the users of these cases. Intervals are over those."""
        return np.unique(self.users, return_inverse=True)[1]

    def targets_of(self, case: int) -> slice:
        return slice(*np.searchsorted(self.query_of, [case, case + 1]))


@dataclass(frozen=True, eq=False)
class LogSplit:
    """A log in protocol order. Item rows refer to ``item_ids``: all items of the log and the catalogue.

    ``order`` lists the log's events user by user; ``sequence`` and ``parts`` give the item row and the
    part of each. User ``u`` owns ``offsets[u]:offsets[u + 1]``. ``own_words`` describes a split that the
    analyst gave, and what it left out. ``visit_starts`` are the places where visits start, if they are the target.
    """

    log: Interactions
    protocol: Protocol
    item_ids: pd.Index
    order: NDArray[np.int64]
    sequence: NDArray[np.int32]
    offsets: NDArray[np.int64]
    parts: NDArray[np.int8]
    own_words: str = ""
    visit_starts: NDArray[np.int64] | None = None

    @property
    def is_own(self) -> bool:
        return bool(self.own_words)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def words(self) -> str:
        """Return what is held out, in plain words."""
        if self.is_own:
            return self.own_words
        if (cutoff := self.protocol.cutoff) and self.protocol.by_visit:
            return f"Every visit from {cutoff} on is held out, and tested on the user's history before it."
        if cutoff:
            return f"Each user's first event from {cutoff} on is held out as the test."
        return f"Each user's last {self.protocol.target} is held out as the test."

    @cached_property
    def train_items(self) -> NDArray[np.int32]:
        """Return the training events, user after user; ``train_offsets`` divides them."""
        return self.sequence[self.parts == TRAIN]

    @cached_property
    def train_offsets(self) -> NDArray[np.int64]:
        return self.offsets - np.searchsorted(np.flatnonzero(self.parts != TRAIN), self.offsets)

    @cached_property
    def train_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.train_items, minlength=self.n_items)

    @cached_property
    def training_key(self) -> str:
        """Name the training events. A run with another key may have seen these test events."""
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
        """Count the users with a test event. ``test`` may hold a sample of them."""
        return len(np.unique(self.log.users[self.order[self.parts == TEST]]))

    @cached_property
    def same_time_share(self) -> float:
        """Return the share of targets with the time of the event before. Above half, the task is basket completion."""
        if self.log.timestamps is None or self.protocol.by_visit or not len(self.test):
            return 0.0
        times, positions = self.log.timestamps, self.test.positions
        return float((times[self.order[positions]] == times[self.order[positions - 1]]).mean())

    def cases_at(self, positions: NDArray[np.int64]) -> Cases:
        """Return the cases that start at these places: events, or the visits that they open."""
        users = self.log.users[self.order[positions]]
        starts = self.offsets[users]
        window = positions[:, None] + np.arange(-HISTORY, 0)
        history = np.where(window >= starts[:, None], self.sequence[np.maximum(window, 0)], np.int32(-1))
        query_of, targets = np.arange(len(positions)), self.sequence[positions]
        if (opens := self.visit_starts) is not None:
            sizes = np.diff(opens, append=len(self.log))[np.searchsorted(opens, positions)]
            owners = np.repeat(query_of, sizes)
            places = np.arange(len(owners)) + (positions + sizes - np.cumsum(sizes))[owners]
            pairs = (owners * self.n_items + self.sequence[places])[self.parts[places] != UNUSED]
            query_of, items = np.divmod(np.unique(pairs), self.n_items)
            targets = items.astype(np.int32)
        times = None if self.log.timestamps is None else self.log.timestamps[self.order[positions]]
        return Cases(users, targets, history, positions, positions - starts, query_of, times)

    def visit_names(self, cases: Cases) -> pd.Index:
        """Name each case of a split by visits, as in ``visit-3/ann`` for that user's third."""
        starts = np.asarray(self.visit_starts)
        numbers = starts.searchsorted(cases.positions, "right") - starts.searchsorted(
            self.offsets[cases.users]
        )
        return as_ids(
            [f"visit-{n}/{user}" for n, user in zip(numbers, self.log.user_ids[cases.users], strict=True)]
        )

    def events(self, part: int) -> pd.DataFrame:
        """Return the user, item and timestamp of one part, in protocol order."""
        return self.log.to_frame(self.order[self.parts == part])

    def require_cases(self) -> None:
        """Raise unless there is something to test on. Training alone needs no cases."""
        target, is_enough = self.protocol.target, self.n_testable_users and len(self.validation)
        if self.is_own and not is_enough:
            raise InputError(
                f"No user has a test {target} and two {target}s before it. {self.words} "
                "Check that the test events name users and items as the log does, and come after its events."
            )
        if not is_enough:
            needs = (
                f"two {target}s before the cutoff and one after it"
                if self.protocol.cutoff
                else f"three {target}s"
            )
            raise InputError(
                f"None of the log's {len(self.log.user_ids):,} users has the {needs} that a split needs. "
                "Check the user column and the cutoff, or use a longer log."
            )

    def _sampled_cases(self, part: int, most: int) -> Cases:
        has_history = self.parts == part
        has_history[self.offsets[:-1]] = False
        positions = np.flatnonzero(has_history)
        rng = np.random.default_rng([self.protocol.seed, part])
        if self.visit_starts is not None:
            positions = self.visit_starts[has_history[self.visit_starts]]
            users = self.log.users[self.order[positions]]
            positions = positions[np.isin(users, rng.permutation(np.unique(users))[:most])]
        elif len(positions) > most:
            positions = np.sort(rng.choice(positions, most, replace=False))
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
    marks = _own_marks(log, catalogue, protocol)
    cutoff = None if protocol.cutoff is None else cutoff_ticks(log, protocol.cutoff)
    if protocol.by_visit:
        order, parts, starts = divide_visits(log, order, marks, cutoff)
        words = "" if marks is None else _own_visit_words(log, marks[order], parts, starts)
        return LogSplit(log, protocol, item_ids, order, log.items[order], offsets, parts, words, starts)
    if marks is not None:
        order, parts = _own_parts(log, marks, order, offsets)
        words = _own_words(log, marks[order], parts, offsets)
        return LogSplit(log, protocol, item_ids, order, log.items[order], offsets, parts, words)
    parts = np.full(len(log), TRAIN, np.int8)
    if cutoff is None:
        n_before = sizes - 1
    else:
        late = np.asarray(log.timestamps) >= cutoff
        parts[late] = UNUSED
        n_before = np.bincount(log.users[~late], minlength=len(sizes))
    tested = (offsets[:-1] + n_before)[(n_before >= 2) & (n_before < sizes)]
    parts[tested] = TEST
    parts[tested - 1] = VALIDATION
    return LogSplit(log, protocol, item_ids, order, log.items[order], offsets, parts)


def _own_marks(log: Interactions, catalogue: Catalogue | None, protocol: Protocol) -> NDArray[np.int8] | None:
    """Return each event's part as the analyst gave it: in the log, or else by its item in the catalogue."""
    if log.marks is not None:
        marks, remedy = np.minimum(log.marks, TEST), "the test events (--test '', --column log.split=none)"
    elif catalogue is not None and catalogue.has("split"):
        parts = pd.Index(PART_NAMES).get_indexer(catalogue.column("split", log.item_ids))
        marks = np.maximum(parts, TRAIN).astype(np.int8)[log.items]
        remedy = "the catalogue's split column (--column catalogue.split=none)"
    else:
        return None
    if not (marks == TEST).any():
        return None
    if protocol.cutoff:
        raise InputError(
            f"Your own split and the cutoff {protocol.cutoff} both say what to hold out. "
            f"Drop the cutoff (--cutoff '') or {remedy}."
        )
    if protocol.by_visit and log.marks is None:
        raise InputError(
            "The catalogue's split holds out items, which cuts through visits. "
            f"Hold out events (--target event), or drop {remedy}."
        )
    return marks


def _own_parts(
    log: Interactions, marks: NDArray[np.int8], order: NDArray[np.int64], offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """Return the order and the parts. A user's first test event that has a history tests; the others are not used."""
    users, places = log.users, np.arange(len(log))

    def so_far(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Return how many of the user's events up to and including each are flagged."""
        sums = np.append(0, np.cumsum(flags))
        return sums[1:] - sums[offsets[users]]

    # Where times cannot tell, the test comes last. Held-out items come at any time, and leave the order alone.
    if log.marks is not None:
        times = [] if log.timestamps is None else [log.timestamps]
        order = order[order_by(users, *times, marks[order], places)]
    # No history may hold a test event, so those that come before all else go to the end.
    too_early = so_far(marks[order] != TEST) == 0
    moved = order_by(users, too_early.astype(np.int8), places)
    order, too_early = order[moved], too_early[moved]
    parts = marks[order]
    is_test = parts == TEST
    n_tests = so_far(is_test)
    tested = np.flatnonzero(is_test & (n_tests == 1) & ~too_early)
    parts[(n_tests > 0) & (parts != TRAIN)] = UNUSED
    parts[tested] = TEST
    if not (parts == VALIDATION).any():
        parts[tested[tested - offsets[users[tested]] >= 2] - 1] = VALIDATION
    return order, parts


def _own_words(
    log: Interactions, marks: NDArray[np.int8], parts: NDArray[np.int8], offsets: NDArray[np.int64]
) -> str:
    tested = np.flatnonzero(parts == TEST)
    held = np.bincount(log.users[marks == TEST], minlength=len(log.user_ids))
    n_further = int(held[log.users[tested]].sum()) - len(tested)
    n_strangers = np.count_nonzero(held) - len(tested)
    trained = np.append(0, np.cumsum(parts == TRAIN))
    n_later = int((trained[offsets[log.users[tested] + 1]] - trained[tested]).sum())
    if log.marks is None:
        words = [
            "Every event on the catalogue's test items is held out, so those items are new to all methods.",
            f"The test is the first such event of each of {counted(len(tested), 'user')}.",
        ]
    else:
        words = [f"Your own test events are held out: one for each of {counted(len(tested), 'user')}."]
    if n_further:
        words.append(f"Neither tested nor trained on: {counted(n_further, 'further test event')} of theirs.")
    if n_strangers:
        words.append(f"Left out: {counted(int(n_strangers), 'test user')} with no earlier event.")
    if n_later and log.marks is not None:
        words.append(f"The training part has {counted(n_later, 'event')} later than the same user's test.")
    return " ".join(words)


def _own_visit_words(
    log: Interactions, marks: NDArray[np.int8], parts: NDArray[np.int8], starts: NDArray[np.int64]
) -> str:
    tested = starts[parts[starts] == TEST]
    users = counted(len(np.unique(log.users[tested])), "user")
    words = [f"Your own test events are held out: {counted(len(tested), 'visit')} of {users}."]
    if n_joined := int(((parts == TEST) & (marks != TEST)).sum()):
        words.append(f"Held out with them: {counted(n_joined, 'other event')} of the same visits.")
    if n_first := int(((parts == UNUSED) & (marks == TEST)).sum()):
        words.append(f"Left out: {counted(n_first, 'test event')} with no earlier visit.")
    later = (parts == TRAIN) & (np.maximum.accumulate(np.where(parts == TEST, log.users, -1)) == log.users)
    if later.any():
        words.append(
            f"The training part has {counted(int(later.sum()), 'event')} later than the same user's test."
        )
    return " ".join(words)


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


def cutoff_ticks(log: Interactions, cutoff: str) -> int:
    """Return a cutoff in the log's unit. Digits like 20140101 are a date, unless the log's times reach around them."""
    if log.timestamps is None:
        raise InputError(
            "A time cutoff needs times, and the log has none. Add a time column or drop the cutoff."
        )
    is_number = cutoff.removeprefix("-").isdecimal()
    layout = _DIGIT_DATES.get(len(cutoff), "%Y") if is_number else "ISO8601"
    moment = pd.to_datetime(cutoff, format=layout, utc=True, errors="coerce")
    if is_number:
        is_date = not pd.isna(moment) and 1970 <= moment.year < 2100
        if not is_date or int(log.timestamps.min()) <= int(cutoff) <= int(log.timestamps.max()):
            return int(cutoff)
    if pd.isna(moment):
        raise InputError(
            f"The cutoff {cutoff!r} is not a time. Write a date such as 2014-01-31, or a number in the log's unit."
        )
    return int(moment.as_unit("us").asm8.astype(np.int64)) * log.ticks_per_second // 10**6
