"""The analyst's own test events, joined to the log so that every split, key and pre-trainer knows of them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.errors import InputError
from evalcore.domain.ids import rows_of
from evalcore.domain.interactions import NO_VISIT, TEST, TRAIN, Interactions, filled_visits

# Marks beyond the parts, so that the joining can be undone: in the test file alone, or in the log too.
ADDED, SHARED = 4, 5
# Without times, a log that holds this share of the test's pairs was exported with the test events still in it.
_CONTAINED = 0.9
# In seconds: the units that an export may cut times to, and how time zones differ.
_DAY, _MINUTE, _ZONE_STEP, _FARTHEST_ZONE = 86_400, 60, 900, 14 * 3600


def with_test(log: Interactions, test: Interactions) -> tuple[Interactions, list[str]]:
    """Return the log with these test events in place of any that were joined before, and notes on their overlap."""
    log = without_test(log)
    if log.marks is not None and (log.marks == TEST).any():
        raise InputError(
            "The log's split column and the test file both name test events. "
            "Drop that file (--test), or give a log without the rows that are marked as test."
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
    if is_timed:
        ours = pd.DataFrame({"user": log.users, "item": log.items, "time": log_times}, dtype=np.int64)
        theirs = pd.DataFrame({"user": users, "item": items, "time": test_times}, dtype=np.int64)
        shared, is_twin = _timed_twins(ours, theirs, max(log.ticks_per_second, test.ticks_per_second))
    else:
        shared, is_twin = _twins([log.users, log.items], [users, items])
    notes, n_twins = [], int(is_twin.sum())
    if not is_timed and n_twins and n_twins < _CONTAINED * len(test):
        notes.append(
            f"{n_twins:,} of {len(test):,} test events repeat an item that the user has in the log. "
            "Without times in both files, they count as new events."
        )
        shared[:], is_twin[:] = False, False
    elif n_twins:
        notes.append(f"{n_twins:,} of {len(test):,} test events are in the log too. Nothing trains on them.")
    if n_unknown := int((items < 0).sum()):
        notes.append(f"{n_unknown:,} of {len(test):,} test events are on items that the log does not have.")
    marks = np.full(len(log), TRAIN, np.int8) if log.marks is None else log.marks.copy()
    marks[shared] = SHARED
    new = np.flatnonzero(~is_twin)

    def padded(column: Any, value: Any) -> Any:
        return None if column is None else np.append(column, np.full(len(new), value))

    joined = Interactions.from_events(
        log.user_ids.take(log.users).append(test.user_ids.take(test.users[new])),
        log.item_ids.take(log.items).append(test.item_ids.take(test.items[new])),
        None if log_times is None else np.append(log_times, test_times[new]),
        ratings=padded(log.ratings, np.nan),
        prices=padded(log.prices, np.nan),
        marks=padded(marks, ADDED),
        visits=padded(log.visits, NO_VISIT if test.visits is None else test.visits[new]),
    )
    return joined, notes


def has_joined_test(log: Interactions) -> bool:
    return log.marks is not None and bool(log.marks.max() >= ADDED)


def without_test(log: Interactions) -> Interactions:
    """Return the log as it was before ``with_test``."""
    if log.marks is None or not has_joined_test(log):
        return log
    kept = log.marks != ADDED
    marks = np.where(log.marks == SHARED, TRAIN, log.marks)[kept]
    times, ratings, prices, visits = (
        None if column is None else column[kept]
        for column in (log.timestamps, log.ratings, log.prices, log.visits)
    )
    users, items = log.user_ids.take(log.users[kept]), log.item_ids.take(log.items[kept])
    return Interactions.from_events(
        users,
        items,
        times,
        ratings=ratings,
        prices=prices,
        marks=marks if marks.any() else None,
        visits=visits,
    )


def with_visits_of(bare: Interactions, joined: Interactions) -> Interactions:
    """Return the log and its test events with the visit ids of the same log as it was given again."""
    if bare.visits is None or joined.marks is None:
        return replace(joined, visits=None)
    visits = np.full(len(joined), NO_VISIT) if joined.visits is None else joined.visits.copy()
    visits[joined.marks != ADDED] = bare.visits
    return replace(joined, visits=filled_visits(visits, joined.users, joined.timestamps))


def _in_one_unit(log: Interactions, test: Interactions) -> tuple[NDArray[np.int64] | None, NDArray[np.int64]]:
    """Test events that have no times follow the whole log, in the order of their file."""
    if log.timestamps is None or test.timestamps is None:
        places = np.arange(len(test)) - np.searchsorted(test.users, test.users)
        return log.timestamps, places + (0 if log.timestamps is None else log.timestamps.max() + 1)
    ticks = max(log.ticks_per_second, test.ticks_per_second)
    log_factor, test_factor = ticks // log.ticks_per_second, ticks // test.ticks_per_second
    return log.timestamps * log_factor, test.timestamps * test_factor


def _twins(ours: list[Any], theirs: list[Any]) -> tuple[Any, Any]:
    """Tell which events of the log and of the test pair up by user and item. Repeats pair up from the last."""
    sides = []
    for columns in (ours, theirs):
        keys = pd.DataFrame(dict(enumerate(columns)))
        repeat = keys.groupby(list(keys)).cumcount(ascending=False)
        sides.append(pd.MultiIndex.from_frame(keys.assign(repeat=repeat)))
    return sides[0].isin(sides[1]), sides[1].isin(sides[0])


def _timed_twins(ours: pd.DataFrame, theirs: pd.DataFrame, second: int) -> tuple[Any, Any]:
    """Pair events by time too: as exactly as the coarser file tells it, and in whichever zone each was written."""
    steps = (_DAY * second, _MINUTE * second, *(unit for unit in (10**9, 10**6, 10**3, 1) if unit <= second))
    step = next(step for step in steps if not all((each["time"] % step).any() for each in (ours, theirs)))
    if step > second:  # Seconds may have been rounded, but minutes and dates are cut.
        ours, theirs = (each.assign(time=each["time"] // step * step) for each in (ours, theirs))
    gaps, zone = _gaps(theirs, ours), _ZONE_STEP * second
    shift = int(np.round(np.median(np.nan_to_num(gaps)) / zone)) * zone
    if abs(shift) <= _FARTHEST_ZONE * second and (np.abs(gaps - shift) < step).mean() >= _CONTAINED:
        theirs = theirs.assign(time=theirs["time"] + shift)
    return np.abs(_gaps(ours, theirs)) < step, np.abs(_gaps(theirs, ours)) < step


def _gaps(events: pd.DataFrame, others: pd.DataFrame) -> NDArray[np.float64]:
    """Return the time from each event to the nearest other of its user and item, or NaN where there is none."""
    events, others = events.sort_values("time"), others.sort_values("time")
    others = others.assign(other=others["time"].astype("Int64"))
    near = pd.merge_asof(events, others, on="time", by=["user", "item"], direction="nearest")
    return (near["other"] - near["time"]).set_axis(events.index).sort_index().to_numpy(float, na_value=np.nan)
