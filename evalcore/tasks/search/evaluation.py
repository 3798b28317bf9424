"""Ranking the judged items: by vectors, by keywords, by both, or by the user's own lists."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.domain.ids import rows_of
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.outcomes import Ranks
from evalcore.tasks.search.cases import TOP, SearchCases, SearchOutcome
from evalcore.tasks.search.keywords import Ranking, keyword_rankings

FUSED_DEPTH = 1000
_FUSION_OFFSET = 60  # The usual constant, from Cormack, Clarke and Büttcher (2009).
_QUERIES_A_BLOCK = 4096


def by_vectors(cases: SearchCases, items: Embeddings, queries: Embeddings, cosine: bool) -> SearchOutcome:
    """Rank all of the run's items. An item with no vector is never found, and a query with none finds nothing."""
    from evalcore.metrics.exact_search import exact_search

    (vectors, asked), rows = queries.arranged(cases.query_ids), items.rows_for(cases.item_ids)
    query_of = cases.targets.query_of
    covered = asked[query_of] & (rows >= 0)
    ranks = np.zeros((2, len(rows)), np.int32)
    ranks[:, covered], (_, top) = exact_search(
        vectors, items.vectors, query_of[covered], rows[covered], TOP, cosine
    )
    return _outcome(cases, (ranks[0], ranks[1]), covered, np.where(asked[:, None], top, -1), items.item_ids)


def by_keywords(cases: SearchCases, catalogue: Catalogue) -> SearchOutcome:
    return _by_rankings(cases, keyword_rankings(catalogue, cases.texts), catalogue.item_ids)


def by_fusion(
    cases: SearchCases, items: Embeddings, queries: Embeddings, cosine: bool, catalogue: Catalogue
) -> SearchOutcome:
    """An item scores 1 / (60 + its rank) in each of the two rankings that has it in the top ``FUSED_DEPTH``."""
    from evalcore.metrics.exact_search import exact_search

    item_ids = catalogue.item_ids.append(items.item_ids).unique()
    places, (vectors, asked) = rows_of(items.item_ids, item_ids), queries.arranged(cases.query_ids)

    def nearest() -> Iterator[Ranking]:
        none = np.zeros(0, np.int32)
        for block in (slice(at, at + _QUERIES_A_BLOCK) for at in range(0, len(asked), _QUERIES_A_BLOCK)):
            # One more than is fused shows whether a tie runs over the edge.
            _, top = exact_search(vectors[block], items.vectors, none, none, FUSED_DEPTH + 1, cosine)
            for is_asked, scores, rows in zip(asked[block], *top, strict=True):
                found = is_asked & (rows >= 0)
                yield places[rows[found]], scores[found]

    fused = map(_fused, nearest(), keyword_rankings(catalogue, cases.texts))
    covered = asked[cases.targets.query_of] & (items.rows_for(cases.item_ids) >= 0)
    return replace(_by_rankings(cases, fused, item_ids), covered=covered)


def by_chance(cases: SearchCases, n_items: int) -> SearchOutcome:
    """Random vectors make every order as likely, and so does one tie of all the items."""
    n = len(cases.item_ids)
    tied = np.full(n, max(n_items, np.bincount(cases.targets.query_of).max()), np.int32)
    top = np.full((len(cases), TOP), -1)
    return _outcome(cases, (np.zeros(n, np.int32), tied), np.ones(n, bool), top, cases.item_ids)


def by_lists(cases: SearchCases, lists: Interactions, names: pd.Index, depth: int) -> SearchOutcome:
    """Grade the user's ``lists``, whose queries have the ids ``names``. A judgement is covered if it has a list."""
    owners = rows_of(names, cases.query_ids)
    rows = pd.DataFrame({"query": owners[lists.users], "item": lists.items, "place": lists.ratings})
    given = rows[rows["query"] >= 0]
    rows = given.sort_values(["query", "item", "place"]).drop_duplicates(["query", "item"])
    edges = np.searchsorted(rows["query"], np.arange(len(cases) + 1))
    items, scores, lengths = rows["item"].to_numpy(), -rows["place"].to_numpy(), np.diff(edges)
    rankings = ((items[first:end], scores[first:end]) for first, end in pairwise(edges))
    outcome = to_depth(_by_rankings(cases, rankings, lists.item_ids), depth)
    counts = {
        "missing users": np.sum(lengths == 0),
        "other users": np.sum(owners < 0),
        "entries": len(given),
        "repeats": len(given) - len(rows),
        "short lists": np.sum((lengths > 0) & (lengths < depth)),
    }
    details = outcome.details | {name: float(count) for name, count in counts.items()}
    return replace(outcome, covered=(lengths > 0)[cases.targets.query_of], details=details)


def to_depth(outcome: SearchOutcome, depth: int | None) -> SearchOutcome:
    """Count ranks beyond ``depth`` as misses, and work out the share of the top ten that is then judged."""
    outcome = replace(outcome, depth=depth)
    return replace(outcome, details={"judged": float(unit_scores(f"judged@{TOP}", outcome).mean())})


def _fused(*rankings: Ranking) -> Ranking:
    """Tied items share their mean rank. A tie that runs beyond the depth is left out whole, whatever its order."""
    rows, gains = [], []
    for own, scores in rankings:
        if len(scores) > FUSED_DEPTH:
            kept = scores > np.partition(scores, -FUSED_DEPTH - 1)[-FUSED_DEPTH - 1]
            own, scores = own[kept], scores[kept]
        above, tied = _ranks(scores, scores)
        rows.append(own)
        gains.append(1 / (_FUSION_OFFSET + above + (tied + 1) / 2))
    distinct, places = np.unique(np.concatenate(rows), return_inverse=True)
    return distinct, np.bincount(places, np.concatenate(gains)).astype(float)


def _ranks(bars: NDArray, scores: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    ascending = np.sort(scores)
    at_most = ascending.searchsorted(bars, "right")
    return len(scores) - at_most, at_most - ascending.searchsorted(bars)


def _by_rankings(cases: SearchCases, rankings: Iterable[Ranking], item_ids: pd.Index) -> SearchOutcome:
    """Place the judged items in one ranking a query. Its rows are those of ``item_ids``."""
    wanted = rows_of(cases.item_ids, item_ids)
    edges = np.searchsorted(cases.targets.query_of, np.arange(len(cases) + 1))
    ranks, top = np.zeros((2, len(wanted)), np.int32), np.full((len(cases), TOP), -1)
    for query, (rows, scores) in enumerate(rankings):
        if not len(rows):
            continue
        own = np.arange(edges[query], edges[query + 1])
        places = rows.searchsorted(wanted[own]) % len(rows)
        found = rows[places] == wanted[own]
        ranks[:, own[found]] = _ranks(scores[places[found]], scores)
        best = np.argpartition(-scores, min(TOP, len(rows)) - 1)[:TOP]
        top[query, : len(best)] = rows[best[np.argsort(-scores[best])]]
    return _outcome(cases, (ranks[0], ranks[1]), np.ones(len(wanted), bool), top, item_ids)


def _outcome(
    cases: SearchCases, ranks: Ranks, covered: NDArray[np.bool_], top: NDArray, item_ids: pd.Index
) -> SearchOutcome:
    shown = np.unique(top[top >= 0])
    top = np.where(top >= 0, shown.searchsorted(top), -1).astype(np.int32)
    return to_depth(
        SearchOutcome(*ranks, covered, targets=cases.targets, top=top, top_ids=item_ids[shown]), None
    )
