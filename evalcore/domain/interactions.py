"""The event log."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_arrow, as_ids, require_present
from evalcore.domain.ordering import order_by

# As seconds this is the year 5138, so a larger epoch time must be in a finer unit.
_LARGEST_SECONDS = 10**11
TRAIN, VALIDATION, TEST, UNUSED = range(4)
NO_VISIT = -1
PART_NAMES = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Interactions:
    """Events grouped by user and in time order. Build one with ``from_events``.

    ``users`` and ``items`` are rows of the sorted ``user_ids`` and ``item_ids``. ``timestamps`` count
    seconds, or a finer unit, since 1970; without them each user's events keep the order of the file.
    ``marks`` gives each event's part, if the user has split the log; ``TEST`` and above are test events.
    ``kinds`` are the kinds of event that the reader kept, if the file had several. They are only ever shown.
    ``visits`` holds each event's basket, order or session as its ``visit_codes``. It is no part of the digest, since
    only a split by visits reads it.
    """

    user_ids: pd.Index
    item_ids: pd.Index
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    timestamps: NDArray[np.int64] | None = None
    ratings: NDArray[np.float32] | None = None
    prices: NDArray[np.float32] | None = None
    n_collapsed: int = 0
    marks: NDArray[np.int8] | None = None
    kinds: tuple[str, ...] = ()
    visits: NDArray[np.int64] | None = None

    @classmethod
    def from_events(
        cls,
        users: Any,
        items: Any,
        timestamps: Any = None,
        *,
        ratings: Any = None,
        prices: Any = None,
        marks: Any = None,
        visits: Any = None,
    ) -> Self:
        """Sort one-event-a-row columns, and collapse rows that repeat a user, item and time."""
        if not len(users):
            raise InputError("The log has no events. Give one row for each user and item.")
        if any(
            column is not None and len(column) != len(users)
            for column in (items, timestamps, ratings, prices, marks, visits)
        ):
            raise InputError("The log's columns differ in length. Give one value for each event in each.")
        user_rows, user_ids = _encode(users, "user ids")
        item_rows, item_ids = _encode(items, "item ids")
        values = [None if column is None else np.asarray(column, np.float32) for column in (ratings, prices)]
        times = None if timestamps is None else np.asarray(timestamps, np.int64)
        marks = None if marks is None else np.asarray(marks, np.int8)
        visits = None if visits is None else np.asarray(visits, np.int64)
        if times is None:
            order = order_by(user_rows, np.arange(len(user_rows)))
        else:
            # Ratings and prices sort too, so which repeated row survives does not depend on file order.
            bits = [column.view(np.int32) for column in values if column is not None]
            # An event that is listed for both training and test survives as the test.
            test_first = [] if marks is None else [-marks]
            order = order_by(user_rows, times, item_rows, *test_first, *bits)
            repeats = np.ones(len(order) - 1, bool)
            for column in (user_rows, item_rows, times):
                repeats &= np.diff(column[order]) == 0
            kept = np.flatnonzero(np.append(True, ~repeats))
            if visits is not None:
                visits = visits.copy()
                visits[order[kept]] = np.maximum.reduceat(visits[order], kept)
            order = order[kept]
        rating_values, price_values = (None if column is None else column[order] for column in values)
        times = None if times is None else times[order]
        return cls(
            user_ids,
            item_ids,
            user_rows[order],
            item_rows[order],
            times,
            rating_values,
            price_values,
            n_collapsed=len(user_rows) - len(order),
            marks=None if marks is None else marks[order],
            visits=None if visits is None else filled_visits(visits[order], user_rows[order], times),
        )

    def __len__(self) -> int:
        return len(self.users)

    def __repr__(self) -> str:
        return (
            f"Interactions({len(self):,} events, {len(self.user_ids):,} users, {len(self.item_ids):,} items)"
        )

    @cached_property
    def ticks_per_second(self) -> int:
        """Return the unit of ``timestamps``, told from their size."""
        largest = 0 if self.timestamps is None else int(np.abs(self.timestamps).max())
        return next(ticks for ticks in (1, 10**3, 10**6, 10**9) if largest // ticks < _LARGEST_SECONDS)

    def coarsest_times(self) -> NDArray[np.int64] | None:
        """Return the times in the coarsest unit that loses nothing: the same however the file spelled them."""
        times, ticks = self.timestamps, self.ticks_per_second
        while times is not None and ticks > 1 and not (times % 1000).any():
            times, ticks = times // 1000, ticks // 1000
        return times

    @cached_property
    def digest(self) -> str:
        values = [
            None if column is None else np.nan_to_num(column, nan=np.inf)
            for column in (self.ratings, self.prices)
        ]
        marks = [] if self.marks is None else [self.marks]
        events = self.user_ids, self.item_ids, self.users, self.items, self.coarsest_times()
        return digest_of("log", *events, *values, *marks)

    def to_frame(self, events: NDArray[np.integer] | None = None) -> pd.DataFrame:
        """Return the user, item and timestamp of these events. A log with no times gets each event's position."""
        events = np.arange(len(self)) if events is None else events
        return pd.DataFrame(
            {
                "user": self.user_ids.take(self.users[events]),
                "item": self.item_ids.take(self.items[events]),
                "timestamp": events.astype(np.int64) if self.timestamps is None else self.timestamps[events],
            }
        )


def visit_codes(ids: pa.Array) -> NDArray[np.int64]:
    """Return a number for each id that is the same in every file, and ``NO_VISIT`` where there is none."""
    encoded = ids.dictionary_encode()
    codes = np.append(_hashed(encoded.dictionary.to_numpy(zero_copy_only=False)), NO_VISIT)
    return codes[encoded.indices.fill_null(-1).to_numpy()]


def _hashed(values: NDArray[Any]) -> NDArray[np.int64]:
    return (pd.util.hash_array(values, categorize=False) >> np.uint64(2)).astype(np.int64)


def filled_visits(
    visits: NDArray[np.int64], users: NDArray[np.int32], times: NDArray[np.int64] | None
) -> NDArray[np.int64]:
    """An event with no id joins the user's others of its time. With no time either, it is a visit of its own."""
    if not (lacking := visits == NO_VISIT).any():
        return visits
    times = np.arange(len(visits)) if times is None else times
    opens = np.append(True, (np.diff(users) != 0) | (np.diff(times) != 0))
    shared = np.maximum.reduceat(visits, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    return np.where(lacking, np.where(shared == NO_VISIT, _hashed(times), shared), visits)


def _encode(values: Any, what: str) -> tuple[NDArray[np.int32], pd.Index]:
    ids = as_ids(values)
    require_present(ids, what)
    encoded = as_arrow(ids).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rows = np.empty(len(order), np.int32)
    rows[order] = np.arange(len(order))
    return rows[encoded.indices.to_numpy()], as_ids(pd.array(encoded.dictionary.take(order), dtype="str"))
