"""One contract for every head: it recovers a planted structure, repeatably, without seeing test data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError, Interactions, Protocol, TrainingError
from evalcore.metrics.baselines import popularity_outcome
from evalcore.models import CLASSIFIERS, TOWERS, retrain_classify, retrain_recommend, towers
from evalcore.models.classifiers import fit_classifier
from evalcore.models.linear import fit_path, softmax_loss, squared_hinge_loss
from evalcore.models.wide import wide_features
from tests.leaks import N_KEPT, before_and_after, every_protocol, most_test_events
from tests.planted import Shop, events_of, f1_of, make_shop, mean_metric

SHOP = make_shop()


def retrained(model, shop, run):
    return retrain_recommend(model, run, shop.log_split, 0, shop.catalogue)


@pytest.mark.parametrize("model", TOWERS)
def test_towers_recover_groups_repeatably_and_blind_to_test_events(model):
    # With no catalogue, wide-deep takes prices and ratings from the log, where they could leak.
    run, (split, changed) = SHOP.vectors(), before_and_after(SHOP, Protocol(), most_test_events)
    outcome, again = (retrain_recommend(model, run, each) for each in (split, changed))
    assert mean_metric(outcome) > 1.3 * mean_metric(popularity_outcome(split))
    assert_array_equal(again.curve, outcome.curve)
    assert_array_equal(again.above[:N_KEPT], outcome.above[:N_KEPT])
    assert (retrain_recommend(model, run, split, seed=1).above != outcome.above).any()


@every_protocol
def test_the_wide_part_and_popularity_are_blind_to_test_events(protocol):
    before, after = before_and_after(SHOP, protocol, most_test_events)
    assert_array_equal(wide_features(after, None), wide_features(before, None))
    assert_array_equal(*(popularity_outcome(split).above[:N_KEPT] for split in (before, after)))


def test_only_towers_that_see_order_solve_a_task_that_needs_it():
    # The next item is in the group of the one bought two steps before; a mean cannot say which that was.
    rng = np.random.default_rng(0)
    first = rng.integers(6, size=(400, 1))
    pair = np.hstack([first, (first + rng.integers(1, 6, size=(400, 1))) % 6])
    bought = np.tile(pair, 7)[:, :13] + 6 * rng.integers(30, size=(400, 13))
    shop = Shop(events_of(SHOP.item_ids.to_numpy()[bought]), SHOP.items, SHOP.groups)
    in_group = {
        model: (retrained(model, shop, shop.vectors(noise=0.05)).above < 30).mean()
        for model in ("dense", "gru", "attention")
    }
    assert in_group["dense"] < 0.6
    assert min(in_group["gru"], in_group["attention"]) > 0.9


def test_attention_trains_on_wide_vectors_as_steadily_as_dense():
    run = SHOP.vectors(noise=0.5, dim=512)
    dense, attention = (retrained(model, SHOP, run).curve[0, 0] for model in ("dense", "attention"))
    assert attention < 1.2 * dense


def test_wide_deep_gains_from_a_price_effect_that_the_vectors_lack():
    rng = np.random.default_rng(0)
    by_price = SHOP.items.sort_values("price")["item"].to_numpy().reshape(4, 45)
    shop = Shop(
        events_of(by_price[rng.integers(4, size=(400, 1)), rng.integers(45, size=(400, 10))]),
        SHOP.items,
        SHOP.groups,
    )
    dense, wide = (
        mean_metric(retrained(model, shop, shop.vectors(noise=0))) for model in ("dense", "wide-deep")
    )
    assert wide > 1.25 * dense


def test_wide_deep_ranks_a_recall_set():
    last = SHOP.events.groupby("user").tail(1)
    offers = pd.concat([last, last.assign(item="i0000")])
    recall_set = Interactions.from_events(offers["user"], offers["item"])
    outcome = retrain_recommend("wide-deep", SHOP.vectors(), SHOP.log_split, 0, SHOP.catalogue, recall_set)
    assert set(outcome.above + outcome.tied) == {1, 2}


def test_towers_tie_constant_vectors_and_put_missing_ones_last():
    outcome = retrained("dense", SHOP, Embeddings(SHOP.item_ids[:150], np.full((150, 8), 0.37)))
    assert set(zip(outcome.above, outcome.tied, strict=True)) == {(0, 150), (150, 30)}


def test_one_compilation_serves_all_candidates_of_a_dimension():
    run = SHOP.vectors()
    retrained("dense", SHOP, run)
    compiled = towers.train_epoch._cache_size()
    retrained("dense", SHOP, Embeddings(run.item_ids[:100], -run.vectors[:100]))
    assert towers.train_epoch._cache_size() == compiled


def test_a_diverged_tower_names_the_cause(monkeypatch):
    start = towers.initial_weights
    monkeypatch.setattr(
        towers, "initial_weights", lambda *shape: {name: 1e30 * w for name, w in start(*shape).items()}
    )
    with pytest.raises(TrainingError, match="diverged in epoch 1"):
        retrained("dense", SHOP, SHOP.vectors())


def test_a_log_with_nothing_to_learn_from_is_refused():
    shop = make_shop(n_events=3)
    with pytest.raises(InputError, match="four events"):
        retrained("dense", shop, shop.vectors())


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_classifiers_recover_groups_in_any_units_and_blind_to_test_labels(model):
    split, run = SHOP.label_split, SHOP.vectors()
    outcome = retrain_classify(model, run, split)
    assert f1_of(outcome, split) > 0.95
    assert f1_of(retrain_classify(model, SHOP.vectors(noise=100), split), split) < 0.35
    assert_array_equal(
        retrain_classify(model, Embeddings(run.item_ids, 1e-4 * (run.vectors + 50)), split).predicted,
        outcome.predicted,
    )
    labels = split.labels.copy()
    labels[split.test[0]] = 0
    assert_array_equal(
        *(fit_classifier(model, run, each, 0).weights for each in (split, replace(split, labels=labels)))
    )


@pytest.mark.parametrize("c", [0.1, 10])
def test_the_solver_finds_scikit_learns_solutions(c):
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    vectors, labels = SHOP.vectors(noise=2).vectors * np.geomspace(0.02, 1, 8, dtype=np.float32), SHOP.groups
    # A large intercept scaling makes liblinear's intercept as free as ours.
    oracles = {
        softmax_loss: LogisticRegression(C=c, tol=1e-8, max_iter=10_000),
        squared_hinge_loss: LinearSVC(C=c, dual=False, tol=1e-10, intercept_scaling=100, max_iter=10_000),
    }
    for loss, oracle in oracles.items():
        ((weights, intercepts),) = fit_path(loss, vectors, labels, 6, [c])
        expected = oracle.fit(vectors.astype(float), labels).decision_function(vectors)
        assert_allclose(vectors @ weights + intercepts, expected, atol=0.01 * np.abs(expected).max())
