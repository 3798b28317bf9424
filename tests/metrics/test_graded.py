"""Several graded targets for a query: against trec_eval, against every order of the ties, and by hand."""

import io
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.metrics import top_items as search
from evalcore.metrics.cases import ranking_metric, unit_scores
from evalcore.metrics.item_lists import ItemLists
from evalcore.metrics.outcomes import RecommendOutcome, Targets
from evalcore.metrics.ranks import full_ranks
from evalcore.store.codec import read_value, write_value

METRICS = ("ndcg", "ndcg@3", "recall@3", "mrr", "mrr@2", "hit_rate@2", "judged@3")


def outcome_of(scores, grades, depth=None, **more):
    """Both tables are queries × items. An unjudged item's grade is NaN, and ``grades`` may have further items."""
    query_of, items = np.nonzero(~np.isnan(grades))
    ranks = full_ranks(
        np.eye(len(scores)), scores.T, np.ones(scores.shape[1], bool), items, query_of=query_of
    )
    targets = Targets(query_of, grades[query_of, items], len(scores), **more)
    return RecommendOutcome(*ranks, ranks[1] > 0, depth=depth, targets=targets)


@pytest.mark.parametrize("relevant", [1, 2])
def test_scores_equal_trec_evals(relevant):
    import pytrec_eval

    rng = np.random.default_rng(0)
    scores = rng.standard_normal((40, 60)).astype(np.float32)
    grades = np.where(rng.random((40, 63)) < 0.2, rng.integers(-1, 4, (40, 63)), np.nan)
    grades[np.arange(40), rng.integers(63, size=40)] = 2
    qrels, run = (
        {
            str(q): {str(i): kind(x) for i, x in enumerate(row) if not np.isnan(x)}
            for q, row in enumerate(table)
        }
        for table, kind in ((grades, int), (scores, float))
    )
    names = {"ndcg": "ndcg", "ndcg@5": "ndcg_cut_5", "recall@10": "recall_10", "mrr": "recip_rank"}
    names["hit_rate@5"] = "success_5"
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(names.values()), relevant).evaluate(run)
    outcome = outcome_of(scores, grades, relevant=relevant)
    for ours, name in names.items():
        assert_allclose(unit_scores(ours, outcome), [theirs[str(q)][name] for q in range(40)], atol=1e-9)


def by_definition(shown, grades, relevant):
    """Return the ``METRICS`` of one list of item rows."""
    gains, discounts = np.nan_to_num(grades).clip(0), 1 / np.log2(np.arange(len(grades)) + 2)
    found, ideal = gains[shown] * discounts[: len(shown)], np.sort(gains)[::-1] * discounts
    hits = gains[shown] >= relevant
    first = hits.argmax() + 1 if hits.any() else np.inf
    return (
        found.sum() / ideal.sum(),
        found[:3].sum() / ideal[:3].sum(),
        hits[:3].sum() / (gains >= relevant).sum(),
        1 / first,
        (first <= 2) / first,
        first <= 2,
        (~np.isnan(grades[shown[:3]])).sum() / 3,
    )


@pytest.mark.parametrize("depth", [None, 2])
def test_ties_score_the_mean_over_all_their_orders(depth):
    rng = np.random.default_rng(1)
    scores, grades = rng.integers(3, size=(25, 5)), rng.choice([np.nan, -1, 0, 0.25, 0.5, 1.5], (25, 6))
    scores[0], grades[np.arange(25), rng.integers(6, size=25)] = 1, 0.5
    expected = []
    for row, own in zip(scores, grades, strict=True):
        orders = [list(order) for order in permutations(range(5)) if (np.diff(row[list(order)]) <= 0).all()]
        expected.append(np.mean([by_definition(order[:depth], own, 0.5) for order in orders], axis=0))
    outcome = outcome_of(scores, grades, depth, relevant=0.5)
    assert_allclose(np.transpose([unit_scores(metric, outcome) for metric in METRICS]), expected, atol=1e-12)


@pytest.mark.parametrize("metric", METRICS[:-1])
def test_one_target_a_query_is_the_special_case(metric):
    above, tied = np.random.default_rng(0).integers(5, size=(2, 50))
    spelled = RecommendOutcome(above, tied, tied > 0, targets=Targets(np.arange(50), np.ones(50), 50))
    assert_allclose(unit_scores(metric, spelled), ranking_metric(metric, above, tied))
    plain = RecommendOutcome(above, tied, tied > 0)
    assert_array_equal(unit_scores(metric, plain), ranking_metric(metric, above, tied))


def test_queries_average_within_visits_and_those_within_users_also_once_stored():
    scores, grades = np.tile([2.0, 1.0], (5, 1)), np.array([[1, 0], [0, 1], [1, 0], [0, 1], [0, 0]], float)
    sink = io.BytesIO()
    write_value(outcome_of(scores, grades, groups=(np.array([0, 0, 1, 2, 3]), np.array([0, 0, 1, 2]))), sink)
    outcome = read_value(sink.getvalue(), RecommendOutcome)
    assert_allclose(unit_scores("recall@1", outcome), [(1 / 2 + 1) / 2, 0, np.nan])
    assert_allclose(unit_scores("mrr", outcome, outcome.above == 1), [1 / 2, 1 / 2, np.nan])
    for metric in METRICS:
        assert np.isnan(unit_scores(metric, outcome, np.zeros(10, bool))).all()


@pytest.mark.parametrize("n_targets", [200, 11_000])
def test_targets_in_any_order_rank_as_each_would_alone(n_targets):
    rng = np.random.default_rng(0)
    queries, items = rng.standard_normal((70, 9)), np.tile(rng.standard_normal((4_200, 9)), (2, 1))
    covered, query_of, targets = rng.random(8_400) < 0.9, *rng.integers([[70], [8_400]], size=(2, n_targets))
    alone = full_ranks(queries[query_of], items, covered, targets)
    assert_array_equal(full_ranks(queries, items, covered, targets, query_of=query_of), alone)


@pytest.mark.parametrize(("n_items", "k"), [(3, 5), (500, 1), (500, 10)])
def test_top_items_are_those_of_a_stable_sort(n_items, k, monkeypatch):
    monkeypatch.setattr(search, "TILE_ITEMS", 170)
    rng = np.random.default_rng(0)
    queries, items = (rng.integers(-3, 4, (rows, 4)).astype(np.float32) for rows in (150, n_items))
    excluded = rng.random((150, n_items)) < 0.2
    scores = np.pad(np.where(excluded, -np.inf, queries @ items.T), ((0, 0), (0, k)), constant_values=-np.inf)
    best, rows = search.top_items(queries, items, k, ItemLists.of(*np.nonzero(excluded)))
    assert_array_equal(best, -np.sort(-scores)[:, :k])
    assert_array_equal(rows, np.where(best > -np.inf, np.argsort(-scores, kind="stable")[:, :k], -1))
