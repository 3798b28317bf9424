"""Similar items as they are served: each item of a held-out visit asks for neighbours, and the others answer."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import LogSplit
from evalcore.domain.log_split import TRAIN
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.outcomes import RecommendOutcome, Targets, graded_targets
from evalcore.tasks.events import Histories
from evalcore.tasks.ranker import Ranker

MOST_PAIRS = 8_000_000
_LARGEST_COUNTED = 1000


@dataclass(frozen=True, eq=False)
class VisitOutcome:
    """Its cases are the test's targets, each as a query. ``covered`` says whether it has a vector.

    ``asked`` are the places of those that were ranked. ``above`` and ``tied`` hold their answers, query after query.
    """

    above: NDArray[np.integer]
    tied: NDArray[np.integer]
    asked: NDArray[np.int64]
    covered: NDArray[np.bool_]
    targets: Targets
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)
    curve: None = None

    def query_scores(self, metric: str, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """Return each case's score, or NaN if it was not asked. ``weights`` say what each counts as an answer."""
        key = metric, None if weights is None else hash(weights.tobytes())
        if key not in self._scores:
            queries, answers = _pairs(self.targets.query_of, self.asked)
            graded = Targets(self.asked[queries], np.ones(len(queries), np.float32), len(self.covered))
            ranks = self.above.astype(np.int32), self.tied.astype(np.int32)
            pairs = RecommendOutcome(*ranks, np.ones(len(queries), bool), targets=graded)
            weights = None if weights is None else weights[answers]
            self._scores[key] = unit_scores(metric, pairs, None, weights)
        return self._scores[key]

    def unit_scores(self, metric: str, keep: NDArray, weights: NDArray | None = None) -> NDArray[np.float64]:
        """Average over a visit's queries in ``keep``, then over a user's visits. A user with none is NaN."""
        levels = replace(self.targets, groups=(self.targets.query_of, *self.targets.groups))
        return levels.unit_means(np.where(keep, self.query_scores(metric, weights), np.nan))

    @cached_property
    def _scores(self) -> dict[tuple[str, int | None], NDArray[np.float64]]:
        return {}


def are_baskets(visits: Targets | None) -> bool:
    """Tell whether whole visits are held out, and most of them hold two items or more."""
    return bool(visits and 2 * np.count_nonzero(np.bincount(visits.query_of) > 1) > visits.n_queries)


def asked_places(visit_of: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the items that are queries: all that have an answer, while they make at most ``MOST_PAIRS`` pairs.

    Beyond that the largest visits ask a random sample of their items, which leaves each visit's mean unbiased.
    """
    sizes = np.bincount(visit_of)
    shuffled = np.lexsort((np.random.default_rng(0).random(len(visit_of)), visit_of))
    turns, n_answers = np.arange(len(visit_of)) - (np.cumsum(sizes) - sizes)[visit_of], sizes[visit_of] - 1
    n_turns = np.searchsorted(np.cumsum(np.bincount(turns, n_answers)), MOST_PAIRS, "right")
    return shuffled[(turns < max(1, n_turns)) & (n_answers > 0)]


def alone(items: NDArray[np.int32]) -> Histories:
    """Return each item as a history of its own. With seen items excluded, it then never ranks itself."""
    return Histories(items, np.arange(len(items)), np.arange(len(items)) + 1)


def rank_within_visits(ranker: Ranker, split: LogSplit, can_ask: NDArray | None = None) -> VisitOutcome:
    """Rank each item's neighbours once, for all visits. Items miss unless they ``can_ask``: by default, are covered."""
    started, test, visits = perf_counter(), split.test, graded_targets(split)
    assert visits
    asked = asked_places(test.query_of)
    asked = asked[np.argsort(test.targets[asked], kind="stable")]
    items, item_of = np.unique(test.targets[asked], return_inverse=True)
    queries, answers = _pairs(test.query_of, asked)
    covered = (ranker.covered if can_ask is None else can_ask)[test.targets]
    ranks = ranker.ranks(alone(items), test.targets[answers], True, None, item_of[queries])
    above, tied = np.array(ranks, np.min_scalar_type(split.n_items)) * covered[asked][queries]
    details = {"queries": float(len(asked)), "queries with no vector": float(np.sum(~covered[asked]))}
    return VisitOutcome(above, tied, asked, covered, visits, perf_counter() - started, details)


def by_popularity(split: LogSplit) -> Ranker:
    """Items score less than 1 by their training events, so that those only break the ties of a count."""
    below_one = (split.train_counts / (split.train_counts.max() + 1)).astype(np.float32)[:, None]
    return Ranker(lambda asked: np.ones((len(asked), 1), np.float32), below_one, np.ones(split.n_items, bool))


def bought_together(split: LogSplit) -> Ranker:
    """Items score the training visits that they share with the query. A huge visit says nothing, and is left out."""
    from scipy import sparse

    visits = np.searchsorted(np.asarray(split.visit_starts), np.flatnonzero(split.parts == TRAIN), "right")
    shape = visits.max() + 1, split.n_items
    baskets = sparse.csr_array((np.ones(len(visits), bool), (visits, split.train_items)), shape)
    baskets = baskets[np.diff(baskets.indptr) <= _LARGEST_COUNTED].astype(np.float32)
    holding, popular = baskets.T.tocsr(), by_popularity(split)
    return replace(popular, bonus=lambda asked: (holding[asked.last(1)[:, 0]] @ baskets).sorted_indices())


def _pairs(visit_of: NDArray[np.integer], asked: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """Return each pair's query, as a row of ``asked``, and the place of its answer."""
    starts, ends = (np.searchsorted(visit_of, visit_of[asked], side) for side in ("left", "right"))
    queries, answers = Histories(np.zeros(0, np.int32), starts, ends - 1).flat()
    return queries, answers + (answers >= asked[queries])
