"""Candidates and keyword search side by side, one query at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from evalcore.domain import Catalogue
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.shoppers.workflow import most_different, titles_of
from evalcore.metrics.cases import unit_scores
from evalcore.tasks.search.cases import TOP, SearchCases, SearchOutcome


@dataclass(frozen=True, eq=False)
class Searches:
    """``outcomes`` are those behind a comparison's figures, of each candidate's first run and of the baselines."""

    cases: SearchCases
    catalogue: Catalogue | None
    outcomes: Mapping[str, SearchOutcome]

    @classmethod
    def of(cls, comparison: Comparison, score: str) -> Self:
        snapshot = comparison.snapshot
        found: Any = snapshot.outcomes(comparison.method("search", score))
        catalogue = snapshot.study.load(snapshot.plan.catalogue) if snapshot.plan.catalogue else None
        firsts = {name: runs[0][0] for name, runs in found.items()}
        return cls(snapshot.conditions.cases["search"], catalogue, firsts)

    @cached_property
    def titles(self) -> dict[str, str]:
        """Return each query's text by its id. The id stands beside a text that is missing or repeated."""
        ids, texts = self.cases.query_ids, self.cases.texts
        named = texts.where(~texts.duplicated(keep=False) & (texts != ""), texts + " (" + ids + ")")
        return dict(zip(ids, named.str.strip(), strict=True))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Return the NDCG@10 of each query, with a column for each outcome."""
        scores = {name: unit_scores(f"ndcg@{TOP}", outcome) for name, outcome in self.outcomes.items()}
        return pd.DataFrame(scores, self.cases.query_ids)

    def most_different(self, first: str, second: str) -> list[str]:
        return list(
            self.cases.query_ids[most_different((self.scores[first] - self.scores[second]).to_numpy())]
        )

    def grades(self, query: str) -> pd.Series:
        """Return the grades of the query's judged items, by item id."""
        own = self.cases.targets.query_of == self.cases.query_ids.get_loc(query)
        return pd.Series(self.cases.targets.grades[own], self.cases.item_ids[own])

    def top(self, name: str, query: str) -> list[tuple[str, float]]:
        """Return the title and the grade of each item in a top ten. An unjudged item's grade is NaN."""
        items = self.outcomes[name].top_of(self.cases.query_ids.get_loc(query))
        return list(zip(titles_of(items, self.catalogue), self.grades(query).reindex(items), strict=True))
