"""The recommend task's metrics, baselines, slices and wording."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import LogSplit
from evalcore.domain.wording import counted, percent
from evalcore.jobs import Study
from evalcore.metrics.correction import effective_sample_size, popularity_weights, unit_weights
from evalcore.metrics.item_lists import seen_items
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.metrics.table import RANKING_METRICS
from evalcore.tasks.inputs import LABELS, LOG
from evalcore.tasks.jobs import Request
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.cases import RecommendGrader, copy_groups
from evalcore.tasks.recommend.evaluation import evaluate
from evalcore.tasks.recommend.jobs import BUY_AGAIN, COUNTS, NO_VECTORS, POPULARITY
from evalcore.tasks.recommend.plan import RecommendContext, RecommendJobs
from evalcore.tasks.recommend.within_visit import MOST_PAIRS, VisitOutcome, are_baskets
from evalcore.tasks.slices import ItemError, Slices, Slicing, count_bands, largest_categories, mean_by_item
from evalcore.tasks.task import FEWEST_CASES, RANDOM_VECTORS, Baseline, Conditions, Extra, Role, Task

NEW_ITEMS = "Never seen in training"
REPEATS, NEW_TO_SHOPPER = "Bought before", "New to the shopper"


def _item_errors(outcome: RecommendOutcome, split: LogSplit) -> pd.Series:
    """Return the share of the other items that were ranked above an item when it was the one bought next."""
    ahead = (outcome.above + (outcome.tied - 1) / 2) / max(1, split.n_items - 1)
    return mean_by_item(np.where(outcome.tied > 0, ahead, 1), split.test.targets, split.item_ids)


class Recommend(Task):
    name, title = "recommend", "Recommend the next item"
    inputs = (LOG,)
    metrics, default_metric = RANKING_METRICS, "ndcg"
    plain_metric, plain_result = "recall@10", "puts the next item in the top ten for {} shoppers"
    plain_case, can_weigh = "shopper", True
    case_noun, held_out, uncovered_fate = "test user", "test events", "tie for last place"
    baselines = (
        RANDOM_VECTORS,
        Baseline(POPULARITY, "plain popularity", Role.TRIVIAL),
        Baseline(COUNTS, "simple counting", Role.STRONG),
        Baseline(BUY_AGAIN, "buying it again", Role.STRONG),
        Baseline(NO_VECTORS, "the same model with no vectors", Role.ABLATION),
    )
    extras = (Extra.COLD_START, Extra.CURVES, Extra.RANKINGS, Extra.SHOPPERS)
    item_error = ItemError(
        "Missed in recommending", "the share of items that {} ranked above the one bought next", _item_errors
    )
    slicings: ClassVar = {
        "popularity": Slicing(
            "Item popularity", "What test users chose next, by its number of training events."
        ),
        "novelty": Slicing("New items", "What test users chose next, by whether it has any training event."),
        "repeats": Slicing("Repeats", "What test users chose next, by whether they had chosen it before."),
        "category": Slicing("Category", "What test users chose next, by its label.", LABELS),
        "history": Slicing(
            "History length", "What test users chose next, by how many of their events came before."
        ),
    }

    evaluate = staticmethod(evaluate)

    def jobs(self, study: Study, request: Request) -> RecommendJobs:
        return RecommendJobs.of(study, request)

    def grader(self, conditions: Conditions) -> RecommendGrader:
        counts, clip = conditions.cases[self.name].target_counts, conditions.clip
        weights = None if clip is None else popularity_weights(counts, clip)
        context = self._context(conditions)
        groups = copy_groups(context.split()) if context.copies.abound else None
        return RecommendGrader(np.ones(len(counts), bool), weights, groups)

    def grading_key(self, conditions: Conditions) -> str:
        return " copies as one" if self._context(conditions).copies.abound else ""

    def slices(self, by: str, conditions: Conditions) -> Slices:
        cases = conditions.cases[self.name]
        return {
            "popularity": lambda: count_bands(cases.target_counts, "events"),
            "novelty": lambda: _by_novelty(cases.target_counts),
            "repeats": lambda: _by_repeats(self._context(conditions).split()),
            "category": lambda: largest_categories(cases.target_labels),
            "history": lambda: count_bands(cases.n_earlier, "events"),
        }[by]()

    def describe(self, conditions: Conditions, places: NDArray[np.integer]) -> pd.DataFrame:
        split = self._context(conditions).split()
        test, cases = split.test, split.test.query_of[places]
        return pd.DataFrame(
            {
                "shopper": split.log.user_ids[test.users[cases]],
                "last item": split.item_ids[test.history[cases, -1]],
                "next item": split.item_ids[test.targets[places]],
            }
        )

    def split_words(self, conditions: Conditions) -> str:
        return str(conditions.cases[self.name].split_words)

    def deciding(self, scores: Sequence[Method], conditions: Conditions) -> Method:
        has_baskets = are_baskets(getattr(conditions.cases.get(self.name), "visits", None))
        return next((score for score in scores if score.within_visit and has_baskets), scores[0])

    def answers(self, conditions: Conditions, outcome: Any) -> NDArray[Any]:
        """Within a visit, a query's answer is the rank of its best one."""
        if not isinstance(outcome, VisitOutcome):
            return super().answers(conditions, outcome)
        best = outcome.query_scores("mrr")
        return np.array([round(1 / each) if each > 0 else None for each in best])

    def plain_words(self, conditions: Conditions, method: Method) -> str:
        if method.within_visit:
            return "puts {} of a visit's other items in an item's top ten"
        if conditions.protocol.by_visit:
            return "puts {} items of a shopper's next visit in the top ten"
        return self.plain_result

    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        return conditions.leaked, conditions.unsure

    def confounds(self, conditions: Conditions) -> Iterator[str]:
        if self.name in conditions.context and (note := self._context(conditions).distractors_note):
            yield note

    def objection(self, conditions: Conditions) -> str:
        if not (cases := conditions.cases.get(self.name)):
            return ""
        if (copies := self._context(conditions).copies).worth < FEWEST_CASES:
            same = (
                f", and {percent(copies.share)} of them only copy another's history" if copies.share else ""
            )
            return (
                f"The test has {counted(len(cases), 'user')}{same}. It takes at least {FEWEST_CASES} whose "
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
        context = self._context(conditions)
        if cases.same_time_share > 0.5:
            yield (
                f"{cases.same_time_share:.0%} of the targets share their time with the event before, so the task is "
                "basket completion, not the next visit."
            )
        if context.copies.abound:
            share = percent(context.copies.share)
            yield f"{share} of the test users copy another's history. The intervals count copies as one case."
        if len(cases) < cases.n_testable_users:
            yield (
                f"The scores are from a sample of {len(cases):,} of {cases.n_testable_users:,} users (seed "
                f"{protocol.seed}), ranked among all {cases.n_items:,} items. The intervals allow for that."
            )
        if clip is not None:
            weights = popularity_weights(cases.target_counts, clip)
            size = effective_sample_size(unit_weights(weights, cases.visits, weights > 0))
            clipped = "not clipped" if clip == 100 else f"clipped at percentile {clip:g}"
            yield (
                f"The popularity correction is on ({clipped}): rare targets weigh more, and the {len(cases):,} users "
                f"have an effective sample size of {size:,.0f}."
            )
        if method.within_visit:
            yield f"Slices go by the query. Beyond {MOST_PAIRS:,} pairs, large visits ask a sample of their items."
        elif protocol.exclude_seen:
            yield "Items that a user has seen are not ranked, so a repeated purchase counts as a miss."
        if "recall_set" in method.reads and context.has_recall_set:
            yield f"Scores of {method.phrase} are on another scale: it and its baselines rank only the recall set."

    def _context(self, conditions: Conditions) -> RecommendContext:
        context: RecommendContext = conditions.context[self.name]
        return context


RECOMMEND = Recommend()


def _by_novelty(counts: NDArray[np.int64]) -> Slices:
    slices = {NEW_ITEMS: counts == 0, "Seen in training": counts > 0}
    return {name: keep for name, keep in slices.items() if keep.any()}


def _by_repeats(split: LogSplit) -> Slices:
    repeats = seen_items(split, split.test).holds(split.test.targets, split.test.query_of)
    return {name: keep for name, keep in ((REPEATS, repeats), (NEW_TO_SHOPPER, ~repeats)) if keep.any()}
