"""Whether known training events, or a known date, reach into a split's test events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import InputError, Interactions, LogSplit, Protocol, split_log
from evalcore.domain.embeddings import read_log_key
from evalcore.domain.log_split import TEST, TRAIN, cutoff_ticks


def tests_before(split: LogSplit, date: str) -> int | None:
    """Count the test events before the date, or return None if the log has no times."""
    if (times := split.log.timestamps) is None:
        return None
    return int((times[split.order[split.parts == TEST]] < cutoff_ticks(split.log, date)).sum())


def tests_among(split: LogSplit, log_key: str) -> int | None:
    """Count the test events among the training events that ``log_key`` names, if those can be rebuilt."""
    key, target, cutoff = read_log_key(log_key)
    if key == split.training_key:
        return 0
    then = replace(split.protocol, target=target)
    for log, events in _likely_logs(split, then):
        if (earlier := _divided(log, then, cutoff)) and earlier.training_key == key:
            seen = np.zeros(len(split.log), bool)
            seen[events[earlier.order[earlier.parts == TRAIN]]] = True
            return int(seen[split.order[split.parts == TEST]].sum())
    # Of another log nothing is known, but that its events stopped at the cutoff.
    return 0 if cutoff and tests_before(split, cutoff) == 0 else None


def _likely_logs(split: LogSplit, then: Protocol) -> Iterator[tuple[Interactions, NDArray[np.int64]]]:
    """Yield the log and the parts of it that a user may have trained on, each with its events' places."""
    log = replace(split.log, marks=None)
    yield log, np.arange(len(log))
    parts = []
    if split.log.marks is not None:
        yield split.log, np.arange(len(log))
        parts.append(np.flatnonzero(split.log.marks < TEST))
    for divided in (split, _divided(log, then, None)):
        if divided is not None:
            parts.append(np.sort(divided.order[divided.parts == TRAIN]))
    for events in filter(len, parts):
        frame, visits = log.to_frame(events), None if log.visits is None else log.visits[events]
        yield (
            Interactions.from_events(frame["user"], frame["item"], frame["timestamp"], visits=visits),
            events,
        )


def _divided(log: Interactions, protocol: Protocol, cutoff: str | None) -> LogSplit | None:
    try:
        return split_log(log, None, replace(protocol, cutoff=cutoff))
    except InputError:
        return None
