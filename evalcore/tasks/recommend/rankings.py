"""The jobs that grade a user's own rankings, and their baselines to the same depth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore.domain import Interactions, LogSplit
from evalcore.domain.ids import rows_of
from evalcore.domain.visits import VISIT_NAME
from evalcore.jobs.job import job_kind
from evalcore.metrics.item_lists import seen_items
from evalcore.metrics.outcomes import RecommendOutcome, graded_targets
from evalcore.tasks.recommend import jobs

_BASELINES = {
    jobs.POPULARITY: jobs.popularity_baseline,
    jobs.COUNTS: jobs.counts_baseline,
    jobs.BUY_AGAIN: jobs.buy_again_baseline,
}


def names_visits(rankings: Interactions) -> bool:
    return bool(rankings.user_ids.str.match(VISIT_NAME).any())


def case_names(rankings: Interactions, split: LogSplit) -> pd.Index:
    """Return what these rankings would call each test case: its visit, or else its user."""
    is_named = split.protocol.by_visit and names_visits(rankings)
    return split.visit_names(split.test) if is_named else split.log.user_ids[split.test.users]


@job_kind(version=1, quick=True)
def grade_rankings(rankings: Interactions, split: LogSplit, depth: int) -> RecommendOutcome:
    """A target is ``covered`` if its case has a list, and ``details`` counts what was amiss.

    An unknown item keeps its place, as it would on a screen. Repeats go, and seen items if the protocol says so.
    """
    split.require_cases()
    cases, n_cases = split.test, len(split.test)
    owners = rows_of(rankings.user_ids, case_names(rankings, split))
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

    case, item = rows["case"].to_numpy(), rows["item"].to_numpy()
    found = pd.MultiIndex.from_arrays([case, item]).get_indexer(
        pd.MultiIndex.from_arrays([cases.query_of, cases.targets])
    )
    is_listed, places = found >= 0, rows.groupby("case")["place"]
    first, last = (
        places.rank(method=method).to_numpy(np.int32)[found[is_listed]] for method in ("min", "max")
    )
    above, tied = np.zeros((2, len(found)), np.int32)
    above[is_listed], tied[is_listed] = first - 1, last - first + 1
    covered = np.bincount(distinct["case"], minlength=n_cases) > 0
    counts = {
        "missing users": (~covered).sum(),
        "other users": (owners < 0).sum(),
        "entries": len(given),
        "unknown items": (given["item"] >= split.n_items).sum(),
        "repeats": len(given) - len(distinct),
        "seen items": len(distinct) - len(rows),
        "short lists": (covered & (np.bincount(case, minlength=n_cases) < depth)).sum(),
        "answers listed": is_listed.sum(),
    }
    details = {name: float(count) for name, count in counts.items()}
    return RecommendOutcome(
        above, tied, covered[cases.query_of], details=details, depth=depth, targets=graded_targets(split)
    )


@job_kind(version=lambda arguments: _BASELINES[arguments["name"]].version_for(arguments), quick=True)
def baseline_to_depth(name: str, split: LogSplit, depth: int) -> RecommendOutcome:
    """A baseline ranks every item, and would otherwise earn points where a list has ended."""
    return replace(_BASELINES[name].function(split, None), depth=depth)
