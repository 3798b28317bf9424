"""The jobs that grade a user's own rankings, and their baselines to the same depth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore.domain import Interactions, LogSplit
from evalcore.domain.ids import rows_of
from evalcore.jobs.job import job_kind
from evalcore.metrics.item_lists import seen_items
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.tasks.recommend.jobs import COUNTS, POPULARITY, counts_baseline, popularity_baseline

_BASELINES = {POPULARITY: popularity_baseline, COUNTS: counts_baseline}


@job_kind(version=1, quick=True)
def grade_rankings(rankings: Interactions, split: LogSplit, depth: int) -> RecommendOutcome:
    """A case is ``covered`` if its user has a list, and ``details`` counts what was amiss.

    An unknown item keeps its place, as it would on a screen. Repeats go, and seen items if the protocol says so.
    """
    split.require_cases()
    cases, n_cases = split.test, len(split.test)
    owners = rows_of(rankings.user_ids, split.log.user_ids[cases.users])
    items = rows_of(rankings.item_ids, split.item_ids)
    # Unknown items get rows of their own after the known ones, so that they stay distinct.
    items = np.where(items < 0, split.n_items + np.arange(len(items)), items)
    rows = pd.DataFrame(
        {"case": owners[rankings.users], "item": items[rankings.items], "place": rankings.ratings}
    )
    given = rows[rows["case"] >= 0]
    rows = distinct = given.drop_duplicates(["case", "item"])
    if split.protocol.exclude_seen:
        seen = seen_items(split, cases)
        pairs = pd.MultiIndex.from_frame(rows[["case", "item"]])
        rows = rows[~pairs.isin(pd.MultiIndex.from_arrays([seen.cases, seen.items]))]

    case, item, place = (rows[column].to_numpy() for column in rows)
    is_target = item == cases.targets[case]
    target_places = np.full(n_cases, np.nan)
    target_places[case[is_target]] = place[is_target]
    above, tied = (
        np.bincount(case[chosen], minlength=n_cases).astype(np.int32)
        for chosen in (place < target_places[case], place == target_places[case])
    )
    covered = np.bincount(distinct["case"], minlength=n_cases) > 0
    counts = {
        "missing users": (~covered).sum(),
        "other users": (owners < 0).sum(),
        "entries": len(given),
        "unknown items": (given["item"] >= split.n_items).sum(),
        "repeats": len(given) - len(distinct),
        "seen items": len(distinct) - len(rows),
        "short lists": (covered & (np.bincount(case, minlength=n_cases) < depth)).sum(),
        "answers listed": is_target.sum(),
    }
    return RecommendOutcome(
        above, tied, covered, details={name: float(count) for name, count in counts.items()}, depth=depth
    )


@job_kind(version=lambda arguments: _BASELINES[arguments["name"]].version_for(arguments), quick=True)
def baseline_to_depth(name: str, split: LogSplit, depth: int) -> RecommendOutcome:
    """A baseline ranks every item, and would otherwise earn points where a list has ended."""
    return replace(_BASELINES[name].function(split, None), depth=depth)
