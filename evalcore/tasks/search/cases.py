"""The search task's test cases, what a method did on them, and how that is graded."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Judgements, Queries
from evalcore.domain.ids import as_ids, rows_of
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.intervals import Measurement, measure_mean
from evalcore.metrics.outcomes import RecommendOutcome, Targets

TOP = 10
JUDGED_ONLY = "judged_only_"
"""A metric's name starts with this if unjudged items are first taken out of the ranking."""


@dataclass(frozen=True, eq=False)
class SearchCases:
    """The queries that have a relevant item, with their ``texts`` (empty where unknown), and their judgements.

    ``item_ids``, ``labels`` and ``targets`` have an entry for each judgement. ``counts`` says what was amiss.
    """

    query_ids: pd.Index
    texts: pd.Index
    item_ids: pd.Index
    labels: pd.Series
    targets: Targets
    counts: dict[str, int]

    @classmethod
    def of(cls, judgements: Judgements, queries: Queries | None, catalogue: Catalogue | None = None) -> Self:
        judged = judgements.by_id(queries)
        query_ids = judged.queries[judged.grades > 0].unique()
        query_of = rows_of(judged.queries, query_ids)
        kept = query_of >= 0
        item_ids, targets = judged.items[kept], Targets(query_of[kept], judged.grades[kept], len(query_ids))
        counts = {"no relevant item": len(judged.query_ids) - len(query_ids)}
        texts, labels = pd.Series("", query_ids), pd.Series(index=item_ids, dtype="str")
        if queries:
            texts = pd.Series(queries.texts, queries.query_ids).reindex(query_ids, fill_value="")
            counts["no judgement"] = int(np.sum(rows_of(queries.query_ids, judged.query_ids) < 0))
            counts["no text"] = int(np.sum(texts == ""))
        if catalogue:
            labels = catalogue.column("label", item_ids)
            counts["not listed"] = int(np.sum(rows_of(item_ids.unique(), catalogue.item_ids) < 0))
            own = (catalogue.column(name, query_ids).astype("str") for name in ("title", "description"))
            counts["is an item"] = int(np.any([_plain(each) == _plain(texts) for each in own], axis=0).sum())
        return cls(query_ids, as_ids(texts), item_ids, labels.reset_index(drop=True), targets, counts)

    def __len__(self) -> int:
        return len(self.query_ids)

    def n_relevant(self, least: float | None) -> int:
        """Count the queries with a grade of ``least`` or more."""
        return len(np.unique(self.targets.query_of[self.targets.grades >= (least or 0)]))


def _plain(texts: pd.Series) -> pd.Series:
    return texts.str.strip().str.lower()


@dataclass(frozen=True, eq=False)
class SearchOutcome(RecommendOutcome):
    """The ranks of the judged items. ``top`` is queries × ``TOP`` rows of ``top_ids``, or -1 where a list has ended."""

    top: NDArray[np.int32] = field(kw_only=True)
    top_ids: pd.Index = field(kw_only=True)

    def top_of(self, query: int) -> pd.Index:
        """Return the ids of the best items for one row of ``SearchCases.query_ids``, best first."""
        return self.top_ids[self.top[query][self.top[query] >= 0]]


@dataclass(frozen=True, eq=False)
class SearchGrader:
    """Scores an outcome on the judgements in ``keep``."""

    keep: NDArray[np.bool_]
    targets: Targets

    def scores(self, metric: str, outcome: RecommendOutcome) -> NDArray[np.float64]:
        """Return each query's score, or NaN if it has no judgement that counts."""
        outcome = replace(outcome, targets=self.targets)
        if metric.startswith(JUDGED_ONLY):
            outcome = _among_judged(outcome, self.targets.query_of)
        return unit_scores(metric.removeprefix(JUDGED_ONLY), outcome, self.keep)

    def measure(self, metric: str, outcome: RecommendOutcome) -> Measurement:
        scores = self.scores(metric, outcome)
        return measure_mean(scores[~np.isnan(scores)])

    def within(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, keep=keep)


def _among_judged(outcome: RecommendOutcome, query_of: NDArray[np.integer]) -> RecommendOutcome:
    """Rank each judged item among its query's judged items alone.

    Those that a list leaves out tie for last. Dropped, they would put every short list below a random order.
    """
    ranked = (outcome.tied > 0) & (outcome.above < (outcome.depth or np.inf))
    first = query_of.astype(np.int64) << 32
    keys = first + np.where(ranked, outcome.above, np.iinfo(np.int32).max)
    start, below, at_most = np.sort(keys).searchsorted([first, keys, keys + 1]).astype(np.int32)
    return replace(outcome, above=below - start, tied=at_most - below, depth=None)
