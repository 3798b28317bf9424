"""What needs no vectors at all: recommend the most popular items, predict the largest class."""

from time import perf_counter

import numpy as np

from evalcore.domain import LabelSplit, LogSplit
from evalcore.metrics.item_lists import seen_items
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome


def popularity_outcome(split: LogSplit) -> RecommendOutcome:
    split.require_cases()
    started = perf_counter()
    cases, counts = split.test, split.train_counts
    ascending, bars = np.sort(counts), counts[cases.targets]
    at_most = np.searchsorted(ascending, bars, side="right")
    above, tied = split.n_items - at_most, at_most - np.searchsorted(ascending, bars, side="left")
    if split.protocol.exclude_seen:
        seen = seen_items(split, cases)
        lead = counts[seen.items] - bars[seen.cases]
        ranked = ~seen.holds(cases.targets)
        above = np.where(ranked, above - np.bincount(seen.cases[lead > 0], minlength=len(cases)), 0)
        tied = np.where(ranked, tied - np.bincount(seen.cases[lead == 0], minlength=len(cases)), 0)
    return RecommendOutcome(
        above.astype(np.int32), tied.astype(np.int32), np.ones(len(cases), bool), perf_counter() - started
    )


def majority_outcome(split: LabelSplit) -> ClassifyOutcome:
    started = perf_counter()
    majorities = np.array([split.majority(repeat) for repeat in range(split.repeats)], np.int32)
    predicted = np.repeat(majorities[:, None], split.test.shape[1], axis=1)
    return ClassifyOutcome(predicted, np.ones(predicted.shape, bool), perf_counter() - started)
