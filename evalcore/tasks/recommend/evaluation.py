"""Fitting a score or a model on a log's training events, and ranking the test targets."""

from dataclasses import replace
from time import perf_counter
from typing import Any, cast

import numpy as np

from evalcore.domain import Embeddings, InputError, Interactions, LogSplit
from evalcore.domain.coverage import covering_vectors
from evalcore.metrics.item_lists import recalled_items
from evalcore.metrics.outcomes import RecommendOutcome, graded_targets
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.method import Method
from evalcore.tasks.ranker import Ranker

NO_USER_VECTOR = "test users with no vector"


def fit_ranker(
    method: Method, run: Embeddings | None, split: LogSplit, seed: int = 0, **available: Any
) -> Ranker:
    """Without a run, the method is handed vectors of no dimensions."""
    split.require_cases()
    if method.needs_users:
        if run is None or run.users is None:
            raise InputError("This score needs user vectors. Give them with --user-vectors NAME=FILE.")
        # An index serves these as they are, so runaway rows are not shortened.
        items = ItemVectors(*run.arranged(split.item_ids))
        users = ItemVectors(*run.users.arranged(split.log.user_ids))
        return cast(Ranker, method.fitter(users=users)(TrainingEvents.of(split), items, seed))
    nothing = np.zeros((split.n_items, 0), np.float32), np.ones(split.n_items, bool)
    vectors = ItemVectors(*(nothing if run is None else covering_vectors(run, split.item_ids)))
    ranker: Ranker = method.fitter(**available)(TrainingEvents.of(split), vectors, seed)
    return ranker


def rank_targets(ranker: Ranker, split: LogSplit, recall_set: Interactions | None = None) -> RecommendOutcome:
    cases = split.test
    lists = None if recall_set is None else recalled_items(recall_set, split, cases)
    histories, covered = Histories.before(cases, split), ranker.covered[cases.targets]
    ranks = ranker.ranks(histories, cases.targets, split.protocol.exclude_seen, lists, cases.query_of)
    return RecommendOutcome(*ranks, covered, 0.0, ranker.details, ranker.curve, targets=graded_targets(split))


def evaluate(
    method: Method, run: Embeddings | None, split: LogSplit, seed: int = 0, **available: Any
) -> RecommendOutcome:
    from evalcore.metrics.ranks import load_compiled_code

    # Before the clock starts, so that the first candidate pays for no import or compiler.
    load_compiled_code()
    method.fitter()
    started = perf_counter()
    recall_set = available.pop("recall_set", None)
    ranker = fit_ranker(method, run, split, seed, **available)
    outcome = rank_targets(ranker, split, recall_set if "recall_set" in method.reads else None)
    # A model that learns ids ranks items with no vector too, so the ranker cannot say who has one.
    covered = outcome.covered if run is None else run.rows_for(split.item_ids[split.test.targets]) >= 0
    if ranker.answers:
        unanswered = ~ranker.answers(Histories.before(split.test, split))
        covered &= ~unanswered[split.test.query_of]
        n_users = len(np.unique(split.test.users[unanswered]))
        outcome = replace(outcome, details={NO_USER_VECTOR: float(n_users)})
    return replace(outcome, covered=covered, seconds=perf_counter() - started)
