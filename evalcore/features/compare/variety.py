"""How varied the lists of similar items are. Best-sellers beside everything score well, and show a shopper little."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, LogSplit
from evalcore.domain.wording import quoted
from evalcore.features.compare.figures.scores import variety_figure
from evalcore.present.section import Section, Table
from evalcore.tasks.events import Histories
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.jobs import use_ranker
from evalcore.tasks.recommend.within_visit import alone
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import is_random

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_MOST_LISTS, _BEST_SELLERS = 10_000, 100
_TITLES = {"items_shown": "Items shown", "best_sellers": "Best-sellers", "near_duplicates": "Near-duplicates"}
_READING = (
    "Best-sellers are the top 100, or a small shop's top tenth. Near-duplicates share half the query's title."
)


def top_ten_shares(score: Method, run: Any, split: LogSplit, catalogue: Catalogue | None) -> dict[str, Any]:
    """Return shares of the catalogue and of the slots. Within visits, each tested item's list counts once."""
    test = split.test
    asked = alone(np.unique(test.targets)) if score.within_visit else Histories.before(test, split)
    sample = np.random.default_rng(0).permutation(len(asked))[:_MOST_LISTS]
    ranker, queries = use_ranker(score, run, split), asked.last(1)[sample, 0]
    top = ranker.top(asked.part(sample), 10, score.within_visit or split.protocol.exclude_seen)
    lists, slots = np.nonzero((top >= 0) & ranker.covered[queries, None])
    shown, n_slots = top[lists, slots], max(1, len(slots))
    best = np.argsort(-split.train_counts, kind="stable")[: min(_BEST_SELLERS, split.n_items // 10)]
    sellers, alike = int(np.isin(shown, best).sum()) / n_slots, None
    if catalogue and catalogue.has("title"):
        titles = catalogue.column("title", split.item_ids).fillna("").to_numpy()
        words = cache(lambda item: set(re.findall(r"\w+", titles[item].casefold())))
        pairs = zip(map(words, queries[lists]), map(words, shown), strict=True)
        alike = sum(2 * len(one & other) >= len(one | other) > 0 for one, other in pairs) / n_slots
    return dict(zip(_TITLES, (len(np.unique(shown)) / split.n_items, sellers, alike), strict=True))


def variety_of(comparison: "Comparison", task: str) -> dict[str, dict[str, Any]]:
    """Return the shares of each baseline and of each candidate's first run, if the verdict is on similar items."""
    verdict, study, plan = comparison.verdict(task), comparison.snapshot.study, comparison.snapshot.plan

    def shares(name: str) -> dict[str, Any]:
        run = study.load(plan.candidates[name].runs[0]) if name in plan.candidates else name
        split = study.load(plan.tasks[task].split)
        catalogue = study.load(plan.catalogue) if plan.catalogue else None
        return {"candidate": name, **top_ten_shares(verdict.judge, run, split, catalogue)}

    names = [row.candidate for row in verdict.rows if verdict.judge.use == "neighbours"]
    jobs = comparison.snapshot.jobs.get(verdict.judge, {})
    keys = {name: f"variety 1 {jobs[name][0][0].key} {study.digest}" for name in names if not is_random(name)}
    return {name: study.remember(key + name, partial(shares, name)) for name, key in keys.items()}


def against_counting(comparison: "Comparison", task: str) -> str:
    """Hold the variety of the strong baseline against the pick's."""
    verdict, found = comparison.verdict(task), variety_of(comparison, task)
    if not found or not verdict.pick or not (strong := verdict.strong_baseline):
        return ""
    words = "{best_sellers:.0%} best-sellers and {items_shown:.0%} of the items"
    theirs = words.format_map(found[strong.candidate])
    own = "{best_sellers:.0%} and {items_shown:.0%}".format_map(found[verdict.pick])
    return f"Top tens by {baseline_title(strong.candidate)} show {theirs}; {quoted(verdict.pick)}, {own}."


def variety_sections(comparison: "Comparison", task: str) -> Iterator[Section]:
    if found := variety_of(comparison, task):
        numbers, answer = pd.DataFrame(found.values()).dropna(axis=1), against_counting(comparison, task)
        shares = numbers.set_index("candidate").rename(lambda name: baseline_title(name) or name)
        table = Table("Variety", shares.map("{:.1%}".format), numbers=numbers, headings=_TITLES)
        figure = partial(variety_figure, shares.rename(columns=_TITLES), comparison.colours)
        yield Section("Variety", answer, figure=figure, tables=[table], notes=[_READING])
