"""The recommend task: rank each test user's next item among all items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, Interactions, LogSplit
from evalcore.domain.coverage import covering_vectors
from evalcore.domain.wording import counted, percent
from evalcore.metrics.cases import ranking_metric
from evalcore.metrics.correction import effective_sample_size, popularity_weights
from evalcore.metrics.intervals import Measurement, measure_mean
from evalcore.metrics.item_lists import recalled_items
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.method import Method
from evalcore.tasks.ranker import Ranker
from evalcore.tasks.task import (
    COUNTS,
    NO_VECTORS,
    RANDOM,
    Conditions,
    Copies,
    Slices,
    Slicing,
    Task,
    count_bands,
)

POPULARITY = "baseline:popularity"
NEW_ITEMS = "Never seen in training"
_MOST_CATEGORIES = 12
_FEWEST_CASES = 10


@dataclass(frozen=True, eq=False)
class RecommendCases:
    """For each test user: the target's training events and label, and the length of the history."""

    target_counts: NDArray[np.int64]
    target_labels: pd.Series
    n_earlier: NDArray[np.int64]
    n_testable_users: int
    n_items: int
    same_time_share: float
    training_key: str
    repeat_share: float
    """Of targets that are the item of the event before."""
    split_words: str

    @classmethod
    def of(cls, split: LogSplit, catalogue: Catalogue | None) -> Self:
        split.require_cases()
        targets = split.test.targets
        labels = (
            catalogue.column("label", split.item_ids[targets]).array if catalogue else [None] * len(targets)
        )
        return cls(
            split.train_counts[targets],
            pd.Series(labels, dtype="str"),
            split.test.n_earlier,
            split.n_testable_users,
            split.n_items,
            split.same_time_share,
            split.training_key,
            float((split.test.history[:, -1] == targets).mean()),
            split.words,
        )

    def __len__(self) -> int:
        return len(self.target_counts)


@dataclass(frozen=True, eq=False)
class RecommendGrader:
    """``weights`` holds the popularity correction, if any. Cases in one of the ``groups`` are one draw."""

    keep: NDArray[np.bool_]
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None

    def measure(self, metric: str, outcome: RecommendOutcome) -> Measurement:
        gains = ranking_metric(metric, outcome.above[self.keep], outcome.tied[self.keep], outcome.depth)
        mean = measure_mean(gains, None if self.weights is None else self.weights[self.keep])
        if self.groups is None:
            return mean
        return replace(mean, deviations=np.bincount(self.groups[self.keep], mean.deviations).astype(float))

    def within(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, keep=keep)


class Recommend(Task):
    name, title = "recommend", "Recommend the next item"
    needs = "a log (--log)"
    default_metric = "ndcg"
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

    def is_possible(self, has_log: bool, catalogue: Any) -> bool:
        return has_log

    def fit(
        self, method: Method, run: Embeddings | None, split: LogSplit, seed: int = 0, **available: Any
    ) -> Ranker:
        """Without a run, the method is handed vectors of no dimensions."""
        split.require_cases()
        nothing = np.zeros((split.n_items, 0), np.float32), np.ones(split.n_items, bool)
        vectors = ItemVectors(*(nothing if run is None else covering_vectors(run, split.item_ids)))
        ranker: Ranker = method.fitter(**available)(TrainingEvents.of(split), vectors, seed)
        return ranker

    def test(
        self, ranker: Ranker, split: LogSplit, recall_set: Interactions | None = None
    ) -> RecommendOutcome:
        cases = split.test
        lists = None if recall_set is None else recalled_items(recall_set, split, cases)
        ranks = ranker.ranks(
            Histories.before(cases, split), cases.targets, split.protocol.exclude_seen, lists
        )
        return RecommendOutcome(*ranks, ranker.covered[cases.targets], 0.0, ranker.details, ranker.curve)

    def evaluate(
        self, method: Method, run: Embeddings | None, split: LogSplit, seed: int = 0, **available: Any
    ) -> RecommendOutcome:
        from evalcore.metrics.ranks import load_compiled_code

        # Before the clock starts, so that the first candidate pays for no import or compiler.
        load_compiled_code()
        method.fitter()
        started = perf_counter()
        recall_set = available.pop("recall_set", None)
        ranker = self.fit(method, run, split, seed, **available)
        outcome = self.test(ranker, split, recall_set if "recall_set" in method.reads else None)
        # A model that learns ids ranks items with no vector too, so the ranker cannot say who has one.
        covered = outcome.covered if run is None else run.rows_for(split.item_ids[split.test.targets]) >= 0
        return replace(outcome, covered=covered, seconds=perf_counter() - started)

    def grader(self, conditions: Conditions) -> RecommendGrader:
        counts, clip = conditions.cases[self.name].target_counts, conditions.clip
        weights = None if clip is None else popularity_weights(counts, clip)
        split = conditions.log_split if conditions.copies.abound else None
        return RecommendGrader(np.ones(len(counts), bool), weights, _groups(split()) if split else None)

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


def count_copies(split: LogSplit) -> Copies:
    """Count the test users who have another's history and target."""
    sizes = np.bincount(_groups(split))
    return Copies(1 - len(sizes) / len(split.test), len(split.test) ** 2 / float(np.square(sizes).sum()))


def _groups(split: LogSplit) -> NDArray[np.intp]:
    cases = split.test
    questions = pd.DataFrame(np.column_stack([cases.history, cases.targets, cases.n_earlier]))
    return pd.factorize(pd.util.hash_pandas_object(questions, index=False))[0]


def _by_novelty(counts: NDArray[np.int64]) -> Slices:
    slices = {NEW_ITEMS: counts == 0, "Seen in training": counts > 0}
    return {name: keep for name, keep in slices.items() if keep.any()}


def _largest_categories(labels: pd.Series) -> Slices:
    slices = {
        str(name): (labels == name).to_numpy() for name in labels.value_counts().index[:_MOST_CATEGORIES]
    }
    rest = ~np.logical_or.reduce([np.zeros(len(labels), bool), *slices.values()])
    return slices | ({"(all other items)": rest} if rest.any() else {})
