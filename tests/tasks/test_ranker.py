"""Ranks from whole scores equal those from factors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from evalcore.metrics.item_lists import ItemLists
from evalcore.tasks import ranker
from evalcore.tasks.events import Histories
from evalcore.tasks.ranker import Ranker


@pytest.mark.parametrize("exclude_seen", [False, True])
@pytest.mark.parametrize("recalled", [False, True])
@pytest.mark.parametrize("with_bonus", [False, True])
def test_whole_scores_rank_as_factors_do(exclude_seen, recalled, with_bonus, monkeypatch):
    monkeypatch.setattr(ranker, "_HISTORIES_A_BONUS", 37)
    monkeypatch.setattr(ranker, "_SCORES_A_BLOCK", 7 * 40)
    rng = np.random.default_rng(0)
    # Small whole numbers, so that products are exact and many tie.
    items, covered = rng.integers(-2, 3, (40, 3)).astype(np.float32), rng.random(40) < 0.8
    starts = 6 * np.arange(200)
    histories = Histories(
        rng.integers(40, size=1200, dtype=np.int32), starts, starts + rng.integers(1, 7, 200)
    )
    targets = rng.integers(40, size=200, dtype=np.int32)
    recall_set = ItemLists.of(*np.nonzero(rng.random((200, 40)) < 0.6)) if recalled else None

    bonuses = rng.integers(-3, 4, (40, 40)) * (rng.random((40, 40)) < 0.3 * with_bonus)

    def queries(asked):
        return items[asked.last(1)[:, 0]]

    def bonus(asked):
        return sparse.csr_array(bonuses[asked.last(1)[:, 0]].astype(np.float32))

    def whole_scores(asked):
        return queries(asked) @ items.T + bonuses[asked.last(1)[:, 0]]

    factored = Ranker(queries, items, covered, bonus=bonus if with_bonus else None)
    assert_array_equal(factored.scores(histories), np.where(covered, whole_scores(histories), -np.inf))

    factors, whole = (
        each.ranks(histories, targets, exclude_seen, recall_set)
        for each in (factored, Ranker(whole_scores, None, covered))
    )
    assert_array_equal(whole, factors)
    assert (whole[1] == 0).any() == (exclude_seen or recalled)

    # Several targets for a history, or none, rank as each would alone.
    for share in (0.1, 0.95):
        query_of, many = np.nonzero(rng.random((200, 40)) < share)
        offered = ItemLists.of(*recall_set.table((200, 40))[query_of].nonzero()) if recalled else None
        alone = Ranker(whole_scores, None, covered).ranks(
            histories.part(query_of), many, exclude_seen, offered
        )
        for each in (factored, Ranker(whole_scores, None, covered)):
            assert_array_equal(each.ranks(histories, many, exclude_seen, recall_set, query_of), alone)

    scores = factored.scores(histories)
    if exclude_seen:
        scores[histories.seen().cases, histories.seen().items] = -np.inf
    assert_array_equal(factored.top(histories, 2, exclude_seen), np.argsort(-scores, kind="stable")[:, :2])


def test_a_score_that_is_no_number_ties_for_last_with_uncovered_items():
    scores = Ranker(
        lambda asked: np.tile([3, np.nan, 9, 1], (4, 1)), None, np.array([True, True, False, True])
    )
    histories = Histories(np.zeros(1, np.int32), np.zeros(4, int), np.ones(4, int))
    assert_array_equal(scores.ranks(histories, np.arange(4)), [[0, 2, 2, 1], [1, 2, 2, 1]])
