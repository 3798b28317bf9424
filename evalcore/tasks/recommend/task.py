"""The recommend task: rank each test user's next item among all items."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.wording import counted, percent
from evalcore.metrics.correction import effective_sample_size, popularity_weights
from evalcore.metrics.table import RANKING_METRICS
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.cases import RecommendGrader, copy_groups
from evalcore.tasks.recommend.evaluation import evaluate
from evalcore.tasks.recommend.jobs import POPULARITY
from evalcore.tasks.task import (
    COUNTS,
    NO_VECTORS,
    RANDOM,
    Conditions,
    Slices,
    Slicing,
    Task,
    count_bands,
)

NEW_ITEMS = "Never seen in training"
_MOST_CATEGORIES = 12
_FEWEST_CASES = 10


class Recommend(Task):
    name, title = "recommend", "Recommend the next item"
    needs = "a log (--log)"
    metrics, default_metric = RANKING_METRICS, "ndcg"
    plain_metric, plain_result = "recall@10", "puts the next item in the top ten for {} shoppers"
    plain_case, can_weigh = "shopper", True
    case_noun, held_out, uncovered_fate = "test user", "test events", "tie for last place"
    baselines: ClassVar = {
        RANDOM: "random vectors",
        POPULARITY: "plain popularity",
        COUNTS: "simple counting",
        NO_VECTORS: "the same model with no vectors",
    }
    slicings: ClassVar = {
        "popularity": Slicing(
            "Item popularity", "Test users, by how many training events their next item has."
        ),
        "novelty": Slicing("New items", "Test users, by whether their next item has any training event."),
        "category": Slicing("Category", "Test users, by the label of their next item.", "label_split"),
        "history": Slicing(
            "History length", "Test users, by how many events came before the one to predict."
        ),
    }

    evaluate = staticmethod(evaluate)

    def is_possible(self, has_log: bool, catalogue: Any) -> bool:
        return has_log

    def grader(self, conditions: Conditions) -> RecommendGrader:
        counts, clip = conditions.cases[self.name].target_counts, conditions.clip
        weights = None if clip is None else popularity_weights(counts, clip)
        split = conditions.log_split if conditions.copies.abound else None
        return RecommendGrader(np.ones(len(counts), bool), weights, copy_groups(split()) if split else None)

    def slices(self, by: str, conditions: Conditions) -> Slices:
        cases = conditions.cases[self.name]
        return {
            "popularity": lambda: count_bands(cases.target_counts, "events"),
            "novelty": lambda: _by_novelty(cases.target_counts),
            "category": lambda: _largest_categories(cases.target_labels),
            "history": lambda: count_bands(cases.n_earlier, "events"),
        }[by]()

    def split_words(self, conditions: Conditions) -> str:
        return str(conditions.cases[self.name].split_words)

    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        return conditions.leaked, conditions.unsure

    def confounds(self, conditions: Conditions) -> Iterator[str]:
        if conditions.uneven:
            yield conditions.uneven

    def objection(self, conditions: Conditions) -> str:
        if not (cases := conditions.cases.get(self.name)):
            return ""
        if (copies := conditions.copies).worth < _FEWEST_CASES:
            same = (
                f", and {percent(copies.share)} of them only copy another's history" if copies.share else ""
            )
            return (
                f"The test has {counted(len(cases), 'user')}{same}. It takes at least {_FEWEST_CASES} whose "
                f"histories differ. {'Remove the copies, or give' if copies.abound else 'Give'} a log with more users."
            )
        if cases.repeat_share <= 0.5:
            return ""
        return (
            f"{percent(cases.repeat_share)} of the test events only repeat the item of the event before, which any "
            "vectors can predict. If the log mixes views, carts and purchases, choose one kind (--events purchase); "
            "otherwise remove the repeats."
        )

    def caveats(self, conditions: Conditions, method: Method) -> Iterator[str]:
        cases, protocol, clip = conditions.cases[self.name], conditions.protocol, conditions.clip
        if cases.same_time_share > 0.5:
            yield (
                f"{cases.same_time_share:.0%} of the targets share their time with the event before, so the task is "
                "basket completion, not the next visit."
            )
        if conditions.copies.abound:
            share = percent(conditions.copies.share)
            yield f"{share} of the test users copy another's history. The intervals count copies as one case."
        if len(cases) < cases.n_testable_users:
            yield (
                f"The scores are from a sample of {len(cases):,} of {cases.n_testable_users:,} users (seed "
                f"{protocol.seed}), ranked among all {cases.n_items:,} items. The intervals allow for that."
            )
        if clip is not None:
            size = effective_sample_size(popularity_weights(cases.target_counts, clip))
            clipped = "not clipped" if clip == 100 else f"clipped at percentile {clip:g}"
            yield (
                f"The popularity correction is on ({clipped}): rare targets weigh more, and the {len(cases):,} users "
                f"have an effective sample size of {size:,.0f}."
            )
        if protocol.exclude_seen:
            yield "Items that a user has seen are not ranked, so a repeated purchase counts as a miss."
        if "recall_set" in method.reads and conditions.has_recall_set:
            yield f"{method.name} and its baselines rank only the recall set, so its scores are on another scale."


RECOMMEND = Recommend()


def _by_novelty(counts: NDArray[np.int64]) -> Slices:
    slices = {NEW_ITEMS: counts == 0, "Seen in training": counts > 0}
    return {name: keep for name, keep in slices.items() if keep.any()}


def _largest_categories(labels: pd.Series) -> Slices:
    slices = {
        str(name): (labels == name).to_numpy() for name in labels.value_counts().index[:_MOST_CATEGORIES]
    }
    rest = ~np.logical_or.reduce([np.zeros(len(labels), bool), *slices.values()])
    return slices | ({"(all other items)": rest} if rest.any() else {})
