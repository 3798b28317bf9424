"""The index test: each way in which a team with an index of similar items can take up a new version."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.domain import Embeddings, InputError, LogSplit
from evalcore.features.stability.drift.swap import mean_gap
from evalcore.geometry.alignment import align_to
from evalcore.metrics.intervals import Estimate, Measurement, score_interval
from evalcore.metrics.outcomes import graded_targets
from evalcore.scores import SCORES
from evalcore.tasks.ranker import Ranker
from evalcore.tasks.recommend.cases import RecommendGrader
from evalcore.tasks.recommend.evaluation import fit_ranker, rank_targets
from evalcore.tasks.recommend.within_visit import are_baskets, by_popularity, rank_within_visits
from evalcore.tasks.task import FEWEST_CASES

WAYS = {
    "old": "The old index",
    "unaligned": "Queried with new vectors",
    "aligned": "Queried with aligned ones",
    "added": "And new items added",
    "rebuilt": "A full rebuild",
    "popularity": "Popularity",
}


@dataclass(frozen=True)
class IndexTest:
    """Each of the ``WAYS`` has its hit rate in the top ten, and its gain as a share of the old index's."""

    scores: dict[str, Estimate]
    gains: dict[str, Estimate]
    within_visits: bool


def measure_index(old: Embeddings, new: Embeddings, split: LogSplit) -> IndexTest:
    """Every test case counts, and an item that a table lacks is a miss: covering new items is what a version gains."""
    within_visits = are_baskets(graded_targets(split))
    grader = RecommendGrader(np.ones(len(split.test.targets), bool))

    def measure(index: Ranker, asking: Ranker) -> Measurement:
        ranker = replace(index, queries=asking.queries)
        if within_visits:
            return grader.measure("hit_rate@10", rank_within_visits(ranker, split, asking.covered))
        return grader.measure("hit_rate@10", rank_targets(ranker, split))

    aligned = align_to(new, old)
    is_added = old.rows_for(new.item_ids) < 0
    both = Embeddings(
        old.item_ids.append(new.item_ids[is_added]), np.vstack([old.vectors, aligned.vectors[is_added]])
    )
    served, fresh, turned, grown = (
        fit_ranker(SCORES.named("cosine"), run, split) for run in (old, new, aligned, both)
    )
    pairs = [(served, served), (served, fresh), (served, turned), (grown, turned), (fresh, fresh)]
    ways = dict(zip(WAYS, [*pairs, (by_popularity(split),) * 2], strict=True))
    found = {way: measure(*pair) for way, pair in ways.items() if way != "unaligned" or old.dim == new.dim}
    if (own := found["old"]).n < FEWEST_CASES or not own.value:
        raise InputError("The old index has too few test users or hits to compare with. Use a longer log.")
    gains = {way: _share(mean_gap(each, [own]), own.value) for way, each in found.items()}
    return IndexTest({way: score_interval(each) for way, each in found.items()}, gains, within_visits)


def _share(gap: Estimate, whole: float) -> Estimate:
    return Estimate(gap.value / whole, gap.low / whole, gap.high / whole, gap.n)
