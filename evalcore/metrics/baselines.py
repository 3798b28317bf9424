"""What needs no vectors at all: recommend the most popular items, predict the largest class."""

from time import perf_counter

import numpy as np

from evalcore.domain import LabelSplit, LogSplit
from evalcore.metrics.item_lists import seen_items
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome, graded_targets


def popularity_outcome(split: LogSplit) -> RecommendOutcome:
    split.require_cases()
    started = perf_counter()
    cases, counts = split.test, split.train_counts
    ascending, bars = np.sort(counts), counts[cases.targets]
    at_most = np.searchsorted(ascending, bars, side="right")
    above, tied = split.n_items - at_most, at_most - np.searchsorted(ascending, bars, side="left")
    if split.protocol.exclude_seen:
        seen = seen_items(split, cases)
        # Sorted by case and then by count, so that three searches place a target among its case's seen items.
        span = counts.max() + 1
        keys, first = np.sort(seen.cases * span + counts[seen.items]), cases.query_of * span
        below, at_most, end = keys.searchsorted([first + bars, first + bars + 1, first + span])
        ranked = ~seen.holds(cases.targets, cases.query_of)
        above, tied = (above - (end - at_most)) * ranked, (tied - (at_most - below)) * ranked
    ranks = above.astype(np.int32), tied.astype(np.int32)
    return RecommendOutcome(
        *ranks, np.ones(len(bars), bool), perf_counter() - started, targets=graded_targets(split)
    )


def majority_outcome(split: LabelSplit) -> ClassifyOutcome:
    started = perf_counter()
    majorities = np.array([split.majority(repeat) for repeat in range(split.repeats)], np.int32)
    predicted = np.repeat(majorities[:, None], split.test.shape[1], axis=1)
    return ClassifyOutcome(predicted, np.ones(predicted.shape, bool), perf_counter() - started)
