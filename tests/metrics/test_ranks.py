import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Interactions, Protocol, split_log
from evalcore.metrics.baselines import majority_outcome, popularity_outcome
from evalcore.metrics.cases import f1_metric, ranking_metric
from evalcore.metrics.item_lists import recalled_items, seen_items
from evalcore.metrics.ranks import full_ranks, twin_rows
from tests.planted import make_shop


def plain_ranks(scores, targets):
    bars = scores[np.arange(len(targets)), targets][:, None]
    return (scores > bars).sum(axis=1), (scores == bars).sum(axis=1)


def test_a_tie_scores_the_mean_over_its_ranks():
    above, tied = np.array([0, 8, 0]), np.array([2, 4, 0])
    assert_allclose(ranking_metric("mrr", above, tied), [3 / 4, (1 / 9 + 1 / 10 + 1 / 11 + 1 / 12) / 4, 0])
    assert_allclose(ranking_metric("recall@10", above, tied), [1, 1 / 2, 0])
    assert_allclose(ranking_metric("ndcg@10", above, tied)[1], (1 / np.log2(10) + 1 / np.log2(11)) / 4)


@pytest.mark.parametrize(
    ("n_cases", "n_items", "dim"), [(1, 1, 1), (7, 65, 3), (50, 4500, 33), (601, 1500, 130)]
)
def test_ranks_equal_a_plain_count(n_cases, n_items, dim, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    rng = np.random.default_rng(dim)
    # Small whole numbers make the arithmetic exact and ties common.
    queries, items = (rng.integers(-2, 3, (rows, dim)).astype(np.float32) for rows in (n_cases, n_items))
    covered, targets = rng.random(n_items) < 0.9, rng.integers(n_items, size=n_cases)
    expected = plain_ranks(np.where(covered, queries @ items.T, -np.inf), targets)
    assert_array_equal(full_ranks(queries, items, covered, targets), expected)


@pytest.mark.parametrize("dim", [1, 7, 32, 129])
def test_equal_vectors_always_tie(dim):
    rng = np.random.default_rng(dim)
    items = np.tile(rng.standard_normal(dim), (1003, 1))
    above, tied = full_ranks(
        rng.standard_normal((50, dim)), items, np.ones(1003, bool), rng.integers(1003, size=50)
    )
    assert (above == 0).all()
    assert (tied == 1003).all()


def test_nan_and_missing_vectors_share_last_place():
    items, covered = np.array([[np.nan], [-5.0], [9.0], [1.0]]), np.array([True, True, False, True])
    above, tied = full_ranks(np.ones((4, 1)), items, covered, np.arange(4))
    assert (above.tolist(), tied.tolist()) == ([2, 1, 2, 0], [2, 1, 2, 1])


def test_twins_are_equal_rows_whatever_the_sign_of_zero():
    copies, originals = twin_rows(np.array([[0, 1], [1, 0], [-0.0, 1], [-1, 0], [1, 0]], np.float32))
    assert (copies.tolist(), originals.tolist()) == ([2, 4], [0, 1])


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_f1_equals_scikit_learns(average):
    from sklearn.metrics import f1_score

    rng = np.random.default_rng(0)
    truth, predicted = rng.choice([0, 1, 2, 5], 200), rng.choice([0, 1, 3, 5], 200)
    assert f1_metric(f"{average}_f1", truth, predicted) == pytest.approx(
        f1_score(truth, predicted, average=average)
    )


def test_excluding_seen_items_removes_them_and_makes_a_repeat_a_miss():
    shop = make_shop(n_events=15)
    split = split_log(shop.log, None, Protocol(exclude_seen=True))
    cases = split.test
    scores = np.tile(split.train_counts.astype(float), (len(cases), 1))
    for case, (user, position) in enumerate(zip(cases.users, cases.positions, strict=True)):
        scores[case, split.sequence[split.offsets[user] : position]] = np.nan
    expected = plain_ranks(scores, cases.targets)
    assert 0 < (expected[1] == 0).mean() < 1
    popular = popularity_outcome(split)
    assert_array_equal((popular.above, popular.tied), expected)
    everything = np.ones(split.n_items, bool)
    assert_array_equal(
        full_ranks(
            np.ones((len(cases), 1)),
            split.train_counts[:, None],
            everything,
            cases.targets,
            seen_items(split, cases),
        ),
        expected,
    )


def test_only_the_recall_set_competes():
    split = split_log(Interactions.from_events(list("uuuvvv"), list("cdabcd")), None, Protocol())
    offered = recalled_items(Interactions.from_events(list("uuuvx"), list("acqaa")), split, split.test)
    ranks = full_ranks(
        np.ones((2, 1)), np.arange(4.0)[:, None], np.ones(4, bool), split.test.targets, None, offered
    )
    assert_array_equal(ranks, ([1, 0], [1, 0]))


def test_the_majority_baseline_predicts_the_largest_training_class():
    shop = make_shop()
    shop.items.loc[:59, "label"] = "group 4"
    assert set(shop.label_split.class_names[majority_outcome(shop.label_split).predicted.ravel()]) == {
        "group 4"
    }
