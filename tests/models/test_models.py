"""What is particular to one model. tests/tasks/test_method.py holds what all must do."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError, Interactions, TrainingError
from evalcore.metrics.baselines import popularity_outcome
from evalcore.models import MODELS, towers
from evalcore.models.classifiers import fit_path, softmax_loss, squared_hinge_loss
from evalcore.models.towers import wide_features
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.events import TrainingEvents
from evalcore.tasks.recommend.task import RECOMMEND
from tests.leaks import N_KEPT, before_and_after, every_protocol, most_test_events
from tests.planted import Shop, events_of, make_shop, mean_metric

SHOP = make_shop()


def retrained(model, shop, run, **more):
    return RECOMMEND.evaluate(MODELS.named(model), run, shop.log_split, catalogue=shop.catalogue, **more)


@every_protocol
def test_the_wide_part_and_popularity_are_blind_to_test_events(protocol):
    before, after = before_and_after(SHOP, protocol, most_test_events)
    assert_array_equal(
        wide_features(TrainingEvents.of(after), None), wide_features(TrainingEvents.of(before), None)
    )
    assert_array_equal(*(popularity_outcome(split).above[:N_KEPT] for split in (before, after)))


@pytest.mark.slow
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


@pytest.mark.slow
def test_attention_trains_on_wide_vectors_as_steadily_as_dense(two_epochs):
    run = SHOP.vectors(noise=0.5, dim=512)
    dense, attention = (retrained(model, SHOP, run).curve[0, 0] for model in ("dense", "attention"))
    assert attention < 1.2 * dense


@pytest.mark.slow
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


def test_wide_deep_ranks_a_recall_set(two_epochs):
    last = SHOP.events.groupby("user").tail(1)
    offers = pd.concat([last, last.assign(item="i0000")])
    recall_set = Interactions.from_events(offers["user"], offers["item"])
    outcome = retrained("wide-deep", SHOP, SHOP.vectors(), recall_set=recall_set)
    assert set(outcome.above + outcome.tied) == {1, 2}


def test_one_compilation_serves_all_candidates_of_a_dimension(two_epochs):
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


@pytest.mark.parametrize("model", ["lr", "svm"])
def test_linear_classifiers_ignore_units_and_offsets(model):
    run = SHOP.vectors()
    moved = Embeddings(run.item_ids, 1e-4 * (run.vectors + 50))
    assert_array_equal(
        *(CLASSIFY.evaluate(MODELS.named(model), each, SHOP.label_split).predicted for each in (run, moved))
    )
