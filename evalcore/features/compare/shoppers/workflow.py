"""Two candidates side by side, one test user at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LogSplit
from evalcore.features.compare.plan import plan_of
from evalcore.features.compare.shoppers.jobs import TopTens, top_tens
from evalcore.jobs import Job, Study
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.scores import SCORES
from evalcore.study.workflow import Workflow
from evalcore.tasks.recommend.task import RECOMMEND

_EACH_WAY = 2


@dataclass(frozen=True)
class Shelf:
    """One candidate's top ten. ``hits`` are the answers' places in it, and ``rank`` their best rank, in words."""

    items: list[str]
    hits: list[int]
    rank: str


@dataclass(frozen=True)
class Shopper:
    """``history`` holds the latest of the ``n_earlier`` items, newest first."""

    history: list[str]
    n_earlier: int
    bought: list[str]
    shelves: dict[str, Shelf]


@dataclass(frozen=True, eq=False)
class Shoppers:
    """``outcomes`` are the comparison's own, by candidate, so the ranks are those behind its figures."""

    split: LogSplit
    catalogue: Catalogue | None
    lists: Mapping[str, TopTens]
    outcomes: Mapping[str, RecommendOutcome]

    @cached_property
    def users(self) -> list[str]:
        return list(self.split.log.user_ids[self.split.test.users[self._cases]])

    @cached_property
    def at_random(self) -> list[str]:
        return [self.users[place] for place in at_random(len(self.users))]

    @cached_property
    def most_different(self) -> list[str]:
        """Go by the visits that are shown, not by their users' means."""
        first, second = (
            unit_scores("ndcg", replace(each, targets=each.targets and replace(each.targets, groups=())))
            for each in self.outcomes.values()
        )
        return [self.users[place] for place in most_different((first - second)[self._cases])]

    def shopper(self, user: str) -> Shopper:
        place, test = self.users.index(user), self.split.test
        case = self._cases[place]
        own, shelves = test.targets_of(case), {}
        for name, outcome in self.outcomes.items():
            rows = self.lists[name].items[place]
            hits = np.flatnonzero(np.isin(rows, test.targets[own])).tolist()
            rank = (
                _best_rank(outcome.above[own], outcome.tied[own])
                if rows[0] >= 0
                else "not ranked: no user vector"
            )
            shelves[name] = Shelf(self._titles(rows), hits, rank)
        bought = self._titles(test.targets[own])
        return Shopper(self._titles(test.history[case, ::-1]), int(test.n_earlier[case]), bought, shelves)

    @property
    def _cases(self) -> NDArray[np.int64]:
        return next(iter(self.lists.values())).cases

    def _titles(self, rows: NDArray[np.int32]) -> list[str]:
        return titles_of(self.split.item_ids[rows[rows >= 0]], self.catalogue)


@dataclass(frozen=True)
class ShowShoppers(Workflow[Shoppers]):
    """The first runs of a ``pair`` of candidates, ranked by a recommend ``score``."""

    score: str
    pair: tuple[str, str]

    def jobs(self, study: Study) -> list[Job[Any]]:
        """Each candidate's top tens, and then each one's ranks."""
        plan, score = plan_of(study), SCORES.named(self.score, RECOMMEND.name)
        ranks = [plan.job(score, name) for name in self.pair]
        lists = [
            top_tens.job(score.name, job.arguments["run"], job.arguments["split"]).labelled(
                f"Top tens, {name}"
            )
            for name, job in zip(self.pair, ranks, strict=True)
        ]
        return [*lists, *ranks]

    def result(self, study: Study) -> Shoppers | None:
        plan, found = plan_of(study), list[Any](map(study.result, self.jobs(study)))
        if any(each is None for each in found):
            return None
        return Shoppers(
            study.load(plan.tasks[RECOMMEND.name].split),
            study.load(plan.catalogue) if plan.catalogue else None,
            dict(zip(self.pair, found[:2], strict=True)),
            dict(zip(self.pair, found[2:], strict=True)),
        )


def at_random(n_cases: int) -> list[int]:
    return list(np.random.default_rng(0).permutation(n_cases)[: 2 * _EACH_WAY])


def most_different(gaps: NDArray[np.float64]) -> list[int]:
    """Return as many cases that favour the one side as the other, so that they flatter neither."""
    return [place for gap in (gaps, -gaps) for place in np.argsort(-gap)[:_EACH_WAY] if gap[place] > 0]


def titles_of(ids: pd.Index, catalogue: Catalogue | None) -> list[str]:
    """Return the items' titles. The id stands for a missing one, and beside one that several items share."""
    if not catalogue or not catalogue.has("title"):
        return list(ids)
    titles, known = catalogue.column("title", ids), catalogue.table["title"]
    shared = titles.map(known[known.isin(titles)].value_counts()) > 1
    return list(titles.mask(shared, titles + " (" + ids + ")").mask(titles.isna(), ids))


def _best_rank(aboves: NDArray[np.int32], ties: NDArray[np.int32]) -> str:
    above, tied = min(zip(aboves, ties, strict=True), key=lambda rank: (not rank[1], rank[0]))
    if not tied:
        return "not ranked, as it was bought before"
    return f"at rank {above + 1:,}" if tied == 1 else f"tied for ranks {above + 1:,} to {above + tied:,}"
