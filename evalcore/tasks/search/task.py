"""The search task's metrics, baselines, slices and wording."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.wording import counted, quoted
from evalcore.jobs import Study
from evalcore.metrics.table import Metric, MetricTable
from evalcore.tasks.inputs import LABELS, InputKind
from evalcore.tasks.jobs import Request
from evalcore.tasks.search.cases import JUDGED_ONLY, SearchGrader
from evalcore.tasks.search.jobs import BM25, SearchJobs
from evalcore.tasks.slices import Slices, Slicing, count_bands, largest_categories
from evalcore.tasks.task import FEWEST_CASES, RANDOM_VECTORS, Baseline, Conditions, Extra, Role, Task

JUDGEMENTS = InputKind("judgements", "--judgements", lambda study: study.judgements is not None)
QUERIES = InputKind("the queries' texts", "--queries", lambda study: study.queries is not None)

_FAIR_SHARE = 0.98
# Each family's title, and what it is.
_FAMILIES = {
    "ndcg": ("NDCG", "1 when a query's top {k} are its best items in order, and 0 if none is relevant"),
    "recall": ("Recall", "the share of a query's relevant items that are in its top {k}"),
    "hit_rate": ("Hit rate", "the share of queries with a relevant item in their top {k}"),
    "mrr": ("MRR", "the mean of 1 / the rank of a query's first relevant item, down to rank {k}"),
    f"{JUDGED_ONLY}ndcg": ("Judged-only NDCG", "NDCG@{k} without the unjudged items"),
}
_AMISS = {
    "no relevant item": "Left out for having no relevant item: {queries}.",
    "no judgement": "Left out for having no judgement: {queries}.",
    "no text": "There is no text for {queries}, for which keywords find nothing.",
    "not listed": "The catalogue lacks {items}, which keywords never find.",
    "is an item": "An item has the id and the text of its query, and is not excluded, for {queries}.",
}


def _metric(family: str, k: int) -> Metric:
    title, meaning = _FAMILIES[family]
    return Metric(f"{family}@{k}", f"{title}@{k}", f"{title}@{k} is {meaning.format(k=k)}.")


class Search(Task):
    name, title = "search", "Search for items"
    inputs = (JUDGEMENTS,)
    metrics = MetricTable(
        [
            _metric("ndcg", 10),
            Metric("ndcg", "NDCG", "NDCG is 1 when a query's whole ranking is in the order of the grades."),
            _metric("recall", 10),
            _metric("recall", 100),
            _metric("hit_rate", 10),
            Metric("mrr", "MRR", "MRR is the mean of 1 / the rank of a query's first relevant item."),
        ],
        {family: partial(_metric, family) for family in _FAMILIES},
    )
    default_metric = "ndcg@10"
    plain_metric, plain_result = "hit_rate@10", "puts a relevant item in the top ten for {} queries"
    plain_case, case_noun, held_out, uncovered_fate = "query", "query", "judgements", "are never found"
    listed_cases = "judgements"
    baselines = (RANDOM_VECTORS, Baseline(BM25, "keyword search", Role.STRONG))
    extras = (Extra.RANKINGS,)
    judged_only = f"{JUDGED_ONLY}ndcg@10"
    slicings: ClassVar = {
        "length": Slicing("Query length", "Queries, by their number of words.", QUERIES),
        "category": Slicing("Category", "Relevant items, by their label.", LABELS),
    }

    def jobs(self, study: Study, request: Request) -> SearchJobs:
        assert study.judgements
        cosine = request.protocol.similarity in (None, "cosine")
        ranked = any(result.training_key == self.name for result in study.own_results.values())
        return SearchJobs(
            study.judgements, study.queries, study.catalogue, request.candidates, cosine, ranked
        )

    def grader(self, conditions: Conditions) -> SearchGrader:
        targets = replace(conditions.cases[self.name].targets, relevant=conditions.protocol.relevant or 0.0)
        return SearchGrader(np.ones(len(targets.grades), bool), targets)

    def grading_key(self, conditions: Conditions) -> str:
        return f" relevant from {conditions.protocol.relevant}"

    def slices(self, by: str, conditions: Conditions) -> Slices:
        cases = conditions.cases[self.name]
        if by == "category":
            gains = cases.targets.grades > 0
            found = largest_categories(cases.labels.where(gains))
            return {name: keep for name, keep in found.items() if gains[keep].any()}
        bands = count_bands(np.array([len(text.split()) for text in cases.texts]), "words")
        return {name: keep[cases.targets.query_of] for name, keep in bands.items()}

    def describe(self, conditions: Conditions, places: NDArray[np.integer]) -> pd.DataFrame:
        cases = conditions.cases[self.name]
        queries = cases.texts.where(cases.texts != "", cases.query_ids)[cases.targets.query_of[places]]
        grades = cases.targets.grades[places]
        return pd.DataFrame({"query": queries, "judged item": cases.item_ids[places], "grade": grades})

    def split_words(self, conditions: Conditions) -> str:
        cases, (jobs, _) = conditions.cases[self.name], conditions.context[self.name]
        said = [
            f"Vectors rank by {'cosine' if jobs.cosine else 'inner product'}, for "
            f"{counted(len(cases), 'query')} with {counted(len(cases.item_ids), 'judgement')}."
        ]
        if relevant := conditions.protocol.relevant:
            n = cases.n_relevant(relevant)
            said.append(f"Recall, MRR and hits count grades from {relevant:g} up, on {counted(n, 'query')}.")
        said += [
            words.format(queries=counted(count, "query"), items=counted(count, "judged item"))
            for key, words in _AMISS.items()
            if (count := cases.counts.get(key))
        ]
        return " ".join(said)

    def confounds(self, conditions: Conditions) -> Iterator[str]:
        if self.name not in conditions.context:
            return
        jobs, details = conditions.context[self.name]
        for name, runs in details.items():
            if not jobs.candidates[name].has("queries") and not jobs.has_rankings:
                yield f"{quoted(name)} has no query vectors, so it cannot search (--query-vectors)."
            if n := int(max((run["queries without a vector"] for run in runs), default=0)):
                yield f"{quoted(name)} has no vector for {counted(n, 'query')}, and scores zero there."
            if n := int(max((run["judged items without a vector"] for run in runs), default=0)):
                yield f"{quoted(name)} has no vector for {counted(n, 'judged item')}, and never finds those."
            size = min(run.n_items for run in jobs.candidates[name].runs)
            if runs and size < _FAIR_SHARE * jobs.n_items:
                yield (
                    f"{quoted(name)} ranks only {size:,} of {jobs.n_items:,} items, which spares it wrong answers. "
                    "Give it vectors for all."
                )

    def head_start(self, conditions: Conditions, challenger: str, current: str) -> str:
        jobs, details = conditions.context[self.name]
        own, other = (
            min(run.n_items for run in jobs.candidates[name].runs) for name in (challenger, current)
        )
        if own < _FAIR_SHARE * other:
            return f"{quoted(challenger)} ranks fewer items than {quoted(current)}"
        most = (1 - _FAIR_SHARE) * len(conditions.cases[self.name])
        lacks = any(run["queries without a vector"] > most for run in details[current])
        return f"{quoted(current)} has no vector for many queries" if lacks else ""

    def objection(self, conditions: Conditions) -> str:
        cases = conditions.cases.get(self.name)
        if not cases or (n := cases.n_relevant(conditions.protocol.relevant)) >= FEWEST_CASES:
            return ""
        return f"The test has {counted(n, 'query')} with a relevant item. It takes at least {FEWEST_CASES}."


SEARCH = Search()
