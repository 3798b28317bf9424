"""The jobs of the search task."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Self

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, Embeddings, InputError, Interactions, Judgements, Queries
from evalcore.domain.ids import rows_of
from evalcore.jobs import Job, Study
from evalcore.jobs.job import job_kind
from evalcore.scores import SCORES
from evalcore.store.refs import CandidateRef, CatalogueRef, JudgementsRef, QueriesRef, RunRef
from evalcore.tasks.jobs import TaskJobs, version_in
from evalcore.tasks.method import Method
from evalcore.tasks.search.cases import SearchCases, SearchOutcome
from evalcore.tasks.search.evaluation import by_chance, by_keywords, by_lists, to_depth
from evalcore.tasks.search.keywords import text_columns

BM25 = "baseline:bm25"


@job_kind(version=1, quick=True)
def search_cases(judgements: Judgements, queries: Queries | None, catalogue: Catalogue | None) -> SearchCases:
    return SearchCases.of(judgements, queries, catalogue)


@job_kind(version=1, quick=True)
def search_by_chance(judgements: Judgements, queries: Queries | None, n_items: int) -> SearchOutcome:
    return by_chance(SearchCases.of(judgements, queries), n_items)


@job_kind(version=1, quick=True)
def search_by_keywords(
    judgements: Judgements, queries: Queries, catalogue: Catalogue, depth: int | None = None
) -> SearchOutcome:
    started, cases = perf_counter(), SearchCases.of(judgements, queries)
    require_ids(queries.query_ids, cases.query_ids, "queries' texts", "queries")
    require_ids(catalogue.item_ids, cases.item_ids, "catalogue", "items")
    return replace(to_depth(by_keywords(cases, catalogue), depth), seconds=perf_counter() - started)


@job_kind(version=version_in(SCORES, "search"), quick=True)
def search_by_vectors(
    method: str,
    run: Embeddings,
    query_vectors: Embeddings | None,
    judgements: Judgements,
    queries: Queries | None,
    catalogue: Catalogue | None,
    cosine: bool,
) -> SearchOutcome:
    if query_vectors is None:
        raise InputError("It has no query vectors to search by. Give them (--query-vectors NAME=FILE).")
    if query_vectors.dim != run.dim:
        raise InputError(
            f"Its {len(query_vectors):,} query vectors have {query_vectors.dim:,} dimensions, and its items "
            f"{run.dim:,}. Encode both with the same model."
        )
    started, cases = perf_counter(), SearchCases.of(judgements, queries)
    if queries:
        query_vectors = Embeddings(queries.ids_of(query_vectors.item_ids), query_vectors.vectors)
    require_ids(query_vectors.item_ids, cases.query_ids, "query vectors", "queries")
    require_ids(run.item_ids, cases.item_ids, "item vectors", "items")
    search = SCORES.named(method, "search").fitter(catalogue=catalogue)
    outcome: SearchOutcome = search(cases, run, query_vectors, cosine)
    lacking = {
        "queries without a vector": float(np.sum(query_vectors.rows_for(cases.query_ids) < 0)),
        "judged items without a vector": float(np.sum(run.rows_for(cases.item_ids.unique()) < 0)),
    }
    return replace(outcome, details=outcome.details | lacking, seconds=perf_counter() - started)


@job_kind(version=1, quick=True)
def search_by_lists(
    rankings: Interactions, judgements: Judgements, queries: Queries | None, depth: int
) -> SearchOutcome:
    names = queries.ids_of(rankings.user_ids) if queries else rankings.user_ids
    return by_lists(SearchCases.of(judgements, queries), rankings, names, depth)


def require_ids(ids: pd.Index, judged: pd.Index, source: str, what: str) -> None:
    if not (rows_of(judged, ids) >= 0).any():
        raise InputError(
            f"None of the judged {what} (first: {judged[0]!r}) is in the {source} (first: {ids[0]!r}). "
            "Use the same ids in every file."
        )


@dataclass(frozen=True)
class SearchJobs(TaskJobs):
    split: JudgementsRef
    queries: QueriesRef | None
    catalogue: CatalogueRef | None
    candidates: Mapping[str, CandidateRef]
    cosine: bool
    has_rankings: bool

    @property
    def has_keywords(self) -> bool:
        return bool(
            self.queries and self.catalogue and set(text_columns(self.catalogue.columns)) - {"label", "brand"}
        )

    @property
    def n_items(self) -> int:
        """The most items that any method ranks."""
        runs = [run.n_items for candidate in self.candidates.values() for run in candidate.runs]
        return max([*runs, self.catalogue.n_items if self.catalogue else 0])

    def cases(self) -> Job[Any]:
        return search_cases.job(self.split, self.queries, self.catalogue)

    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        return {BM25: [self._keywords()]} if self.has_keywords else {}

    def can_judge(self, method: Method, candidate: CandidateRef) -> bool:
        """With nothing at all to search by, the jobs run, so as to fail and say why."""
        others = self.has_rankings or any(each.has("queries") for each in self.candidates.values())
        return candidate.has("queries") or not others

    def judge(self, method: Method, run: RunRef | int | None, seed: int) -> Job[Any]:
        if not isinstance(run, RunRef):
            return search_by_chance.job(self.split, self.queries, self.n_items)
        catalogue = self.catalogue if "catalogue" in method.reads else None
        return search_by_vectors.job(
            method.name, run, run.queries, self.split, self.queries, catalogue, self.cosine
        )

    def rankings(self, given: Mapping[str, Any], depth: int) -> dict[str, Job[Any]]:
        graded = {
            name: search_by_lists.job(lists, self.split, self.queries, depth) for name, lists in given.items()
        }
        return graded | ({BM25: self._keywords(depth)} if self.has_keywords else {})

    def context(self, study: Study) -> tuple[Self, dict[str, list[dict[str, float]]]]:
        """Return these jobs, and the details of each candidate's runs that have been searched."""
        score = SCORES.of("search")[0]
        details = {
            name: [found.details for run in ref.runs if (found := study.result(self.judge(score, run, 0)))]
            for name, ref in self.candidates.items()
        }
        return self, details

    def _keywords(self, depth: int | None = None) -> Job[Any]:
        return search_by_keywords.job(self.split, self.queries, self.catalogue, depth)
