"""Holding out whole visits. A visit is a user's events with one visit id, or else with one time."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.errors import InputError
from evalcore.domain.interactions import TEST, TRAIN, UNUSED, VALIDATION, Interactions
from evalcore.domain.ordering import order_by

# How ``LogSplit.visit_names`` start.
VISIT_NAME = r"^visit-\d+/"


def divide_visits(
    log: Interactions, order: NDArray[np.int64], marks: NDArray[np.int8] | None, cutoff: int | None
) -> tuple[NDArray[np.int64], NDArray[np.int8], NDArray[np.int64]]:
    """Return an order that keeps each visit together, each event's part in it, and the place where each visit starts.

    Held out are the visits with an event that is marked so, those that start from the ``cutoff`` on, or else each
    user's last. One that has an earlier visit is tested, and the visit before a user's first test validates.
    """
    order, starts = _visit_order(log, order, marks)
    users = log.users[order[starts]]
    firsts = np.searchsorted(users, users)
    n_earlier = np.arange(len(starts)) - firsts
    late = np.zeros(len(log), bool) if cutoff is None else np.asarray(log.timestamps)[order] >= cutoff
    if marks is not None:
        parts = np.maximum.reduceat(marks[order], starts)
    else:
        is_last = np.append(np.diff(users) != 0, True) & (n_earlier > 0)
        parts = np.where(is_last if cutoff is None else late[starts], TEST, TRAIN).astype(np.int8)
    held = parts == TEST
    n_held = np.cumsum(held) - (np.cumsum(held) - held)[firsts]
    parts[(held & (n_earlier == 0)) | ((parts == VALIDATION) & (n_held > 0))] = UNUSED
    if not (parts == VALIDATION).any():
        parts[np.flatnonzero(held & (n_held == 1) & (n_earlier >= 2)) - 1] = VALIDATION
    parts = np.repeat(parts, np.diff(starts, append=len(log)))
    # Vectors may have seen the start of a visit that spans the cutoff, so its end neither tests nor trains.
    parts[late & (parts != TEST)] = UNUSED
    return order, parts, starts


def _visit_order(
    log: Interactions, order: NDArray[np.int64], marks: NDArray[np.int8] | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Visits follow each other by their first events. Where times cannot tell, held-out visits come last."""
    names = log.timestamps if log.visits is None else log.visits
    if names is None:
        raise InputError(
            "Visits are told apart by a basket, order or session id, or by their times, and the log has neither. "
            "Add one of these columns, or hold out events (--target event)."
        )
    places = np.arange(len(log))
    grouped = order_by(log.users, names[order], places)
    opens = np.append(True, (np.diff(log.users) != 0) | (np.diff(names[order[grouped]]) != 0))
    starts, visits = np.flatnonzero(opens), np.cumsum(opens) - 1
    order = order[grouped]
    times = [] if log.timestamps is None else [log.timestamps[order[starts]]]
    held = [] if marks is None else [np.maximum.reduceat(marks[order], starts)]
    # Ids break tied times: the order of tied events depends on their items, which must not move a visit.
    ties = np.arange(len(starts)) if times else grouped[starts]
    ranks = np.argsort(order_by(log.users[starts], *times, *held, ties))[visits]
    moved = order_by(ranks, places)
    return order[moved], np.flatnonzero(np.diff(ranks[moved], prepend=-1))


def is_of_baskets(log: Interactions) -> bool:
    """Tell whether most users' last event shares a visit with the one before, in a log with enough visits to split."""
    names = log.timestamps if log.visits is None else log.visits
    if names is None:
        return False
    is_same_user = np.diff(log.users) == 0
    is_joined = is_same_user & (np.diff(names) == 0)
    is_last = is_same_user & np.append(~is_same_user[1:], True)
    n_returns = np.bincount(log.users[1:][is_same_user & ~is_joined], minlength=1)
    return bool(2 * (is_joined & is_last).sum() > is_last.sum() and n_returns.max() >= 2)
