"""The analyst's own test events, joined to the log so that every split, key and pre-trainer knows of them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.errors import InputError
from evalcore.domain.ids import rows_of
from evalcore.domain.interactions import TEST, TRAIN, Interactions

# Marks beyond the parts, so that the joining can be undone: in the test file alone, or in the log too.
ADDED, SHARED = 4, 5
# Without times, a log that holds this share of the test's pairs was exported with the test events still in it.
_CONTAINED = 0.9


def with_test(log: Interactions, test: Interactions) -> tuple[Interactions, list[str]]:
    """The log with these test events in place of any that were joined before, and notes on their overlap."""
    log = without_test(log)
    if log.marks is not None and (log.marks == TEST).any():
        raise InputError(
            "The log's split column and the test file both name test events. "
            "Drop --test, or give a log without the rows that are marked as test."
        )
    users = rows_of(test.user_ids, log.user_ids)[test.users]
    items = rows_of(test.item_ids, log.item_ids)[test.items]
    if (users < 0).all():
        raise InputError(
            f"None of the {len(test.user_ids):,} test users (first: {test.user_ids[0]!r}) is in the log "
            f"(first: {log.user_ids[0]!r}), so none has a history. Put each test user's earlier events in the log."
        )
    log_times, test_times = _in_one_unit(log, test)
    is_timed = log.timestamps is not None and test.timestamps is not None
    twins = _twins([log.users, log.items], [users, items], (log_times, test_times) if is_timed else None)
    notes, n_twins = [], int((twins >= 0).sum())
    if not is_timed and n_twins and n_twins < _CONTAINED * len(test):
        notes.append(
            f"{n_twins:,} of {len(test):,} test events repeat an item that the user has in the log. "
            "Without times in both files, they count as new events."
        )
        twins[:] = -1
    elif n_twins:
        notes.append(f"{n_twins:,} of {len(test):,} test events are in the log too. Nothing trains on them.")
    if n_unknown := int((items < 0).sum()):
        notes.append(f"{n_unknown:,} of {len(test):,} test events are on items that the log does not have.")
    marks = np.full(len(log), TRAIN, np.int8) if log.marks is None else log.marks.copy()
    marks[twins[twins >= 0]] = SHARED
    new = np.flatnonzero(twins < 0)

    def padded(column: Any, value: float) -> Any:
        return None if column is None else np.append(column, np.full(len(new), value))

    joined = Interactions.from_events(
        log.user_ids.take(log.users).append(test.user_ids.take(test.users[new])),
        log.item_ids.take(log.items).append(test.item_ids.take(test.items[new])),
        None if log_times is None else np.append(log_times, test_times[new]),
        ratings=padded(log.ratings, np.nan),
        prices=padded(log.prices, np.nan),
        marks=padded(marks, ADDED),
    )
    return joined, notes


def has_joined_test(log: Interactions) -> bool:
    return log.marks is not None and bool(log.marks.max() >= ADDED)


def without_test(log: Interactions) -> Interactions:
    """The log as it was before ``with_test``."""
    if log.marks is None or not has_joined_test(log):
        return log
    kept = log.marks != ADDED
    marks = np.where(log.marks == SHARED, TRAIN, log.marks)[kept]
    times, ratings, prices = (
        None if column is None else column[kept] for column in (log.timestamps, log.ratings, log.prices)
    )
    users, items = log.user_ids.take(log.users[kept]), log.item_ids.take(log.items[kept])
    return Interactions.from_events(
        users, items, times, ratings=ratings, prices=prices, marks=marks if marks.any() else None
    )


def _in_one_unit(log: Interactions, test: Interactions) -> tuple[NDArray[np.int64] | None, NDArray[np.int64]]:
    """Test events that have no times follow the whole log, in the order of their file."""
    if log.timestamps is None or test.timestamps is None:
        places = np.arange(len(test)) - np.searchsorted(test.users, test.users)
        return log.timestamps, places + (0 if log.timestamps is None else log.timestamps.max() + 1)
    ticks = max(log.ticks_per_second, test.ticks_per_second)
    return log.timestamps * (ticks // log.ticks_per_second), test.timestamps * (
        ticks // test.ticks_per_second
    )


def _twins(ours: list[Any], theirs: list[Any], times: tuple[Any, Any] | None) -> NDArray[np.int64]:
    """For each test event, the log's event with equal user, item and time, or -1. Repeats pair up from the last."""
    sides = []
    for side, columns in enumerate((ours, theirs)):
        keys = pd.DataFrame(dict(enumerate(columns if times is None else [*columns, times[side]])))
        sides.append(keys.assign(repeat=keys.groupby(list(keys)).cumcount(ascending=False)))
    paired = sides[1].merge(sides[0].reset_index(), how="left")
    return np.array(paired["index"].fillna(-1), np.int64)
