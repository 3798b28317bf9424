"""What every pre-trainer must do: recover a planted structure, repeat from its seed, and see nothing held out."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Catalogue, InputError, Protocol, TrainingError, split_log
from evalcore.domain.log_split import TRAIN
from evalcore.pretrain import PRETRAINERS, complete_settings, train_run
from tests.leaks import before_and_after, every_protocol
from tests.planted import make_shop

SHOP = make_shop()
# The encoder needs its model and real words, so it has a file of its own.
RECIPES = {method: (method, {}) for method in PRETRAINERS if method != "encoder"} | {
    "svd of titles": ("svd", {"source": "titles"}),
    "svd": ("svd", {"dim": 6}),
    "supervised linear": ("supervised", {"head": "linear", "target": "label"}),
    "supervised mlp": ("supervised", {"head": "mlp", "target": "label"}),
    "supervised on the log": ("supervised", {"source": "log", "target": "label"}),
    "supervised on titles": ("supervised", {"source": "titles", "target": "label"}),
}
every_recipe = pytest.mark.parametrize("recipe", RECIPES)


def shortened(recipe):
    """Two epochs show what a method reads as well as thirty do."""
    method, settings = RECIPES[recipe]
    return method, settings | ({"epochs": 2} if "epochs" in PRETRAINERS[method].defaults else {})


def trained(recipe, seed=0, log_split=SHOP.log_split, catalogue=SHOP.catalogue, label_split=SHOP.label_split):
    method, settings = shortened(recipe)
    return train_run(method, log_split, catalogue, label_split, settings, seed)


reference = cache(trained)


def neighbours_in_own_group(run, item_ids):
    """The share of these items' five nearest cosine neighbours that are of their planted group."""
    vectors, _ = run.arranged(SHOP.item_ids)
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 3 * np.eye(len(vectors))
    same = SHOP.groups[np.argsort(-cosines, axis=1)[:, :5]] == SHOP.groups[:, None]
    return same[SHOP.item_ids.isin(item_ids)].mean()


@pytest.mark.parametrize("recipe", [recipe for recipe in RECIPES if recipe != "random"])
def test_items_whose_label_is_held_out_land_among_their_planted_group(recipe):
    split = SHOP.label_split
    held_out = split.item_ids[np.append(split.test[0], split.validation[0])]
    method, settings = RECIPES[recipe]
    run = train_run(method, SHOP.log_split, SHOP.catalogue, split, settings, 0)
    assert neighbours_in_own_group(run, held_out) > 0.8


def test_random_vectors_recover_nothing():
    assert neighbours_in_own_group(reference("random"), SHOP.item_ids) == pytest.approx(1 / 6, abs=0.06)


@every_recipe
def test_a_seed_repeats_its_run_and_another_seed_does_not(recipe):
    assert trained(recipe).digest == reference(recipe).digest
    assert trained(recipe, seed=1).digest != reference(recipe).digest


@every_recipe
def test_a_run_records_how_it_was_made(recipe):
    method, settings = shortened(recipe)
    origin = reference(recipe).origin
    assert (origin.method, origin.settings, origin.seed) == (method, complete_settings(method, settings), 0)
    assert origin.label_key == (SHOP.label_split.training_key if method == "supervised" else None)


@every_recipe
@every_protocol
def test_no_method_sees_a_held_out_event(recipe, protocol):
    before, after = before_and_after(SHOP, protocol, lambda split: split.parts != TRAIN)
    assert trained(recipe, log_split=after).digest == trained(recipe, log_split=before).digest


@every_recipe
def test_exactly_the_methods_that_record_the_log_depend_on_its_training_events(recipe):
    before, after = before_and_after(
        SHOP, Protocol(), lambda split: (split.parts == TRAIN) & (split.order % 3 == 0)
    )
    moved = trained(recipe, log_split=after).digest != trained(recipe, log_split=before).digest
    assert moved == (reference(recipe).origin.log_key == SHOP.log_split.training_key)


def with_other_labels(rows):
    """The same division of the items, with these rows' labels wrong in the split and in the catalogue."""
    split = SHOP.label_split
    labels = split.labels.copy()
    labels[rows] = np.random.default_rng(0).integers(split.n_classes, size=len(rows))
    table = SHOP.catalogue.table.assign(label=pd.Series(split.class_names[labels], split.item_ids))
    return {"catalogue": Catalogue(table), "label_split": replace(split, labels=labels)}


@every_recipe
def test_no_method_sees_a_held_out_label(recipe):
    changed = with_other_labels(np.append(SHOP.label_split.test[0], SHOP.label_split.validation[0]))
    assert trained(recipe, **changed).digest == reference(recipe).digest


@every_recipe
def test_only_supervised_depends_on_training_labels(recipe):
    moved = trained(recipe, **with_other_labels(SHOP.label_split.train[0])).digest != reference(recipe).digest
    assert moved == recipe.startswith("supervised")


@pytest.mark.parametrize(
    ("method", "settings", "dropped", "named"),
    [
        ("item2vec", {}, "log", "a log"),
        ("word2vec", {}, "title", "title column"),
        ("doc2vec", {}, "title", "title column"),
        ("complementary", {}, "title", "title column"),
        ("complementary", {}, "log", "a log"),
        ("encoder", {}, "title", "title column"),
        ("svd", {"source": "titles"}, "title", "title column"),
        ("supervised", {}, "label", "label column"),
        ("supervised", {"source": "log"}, "log", "a log"),
        ("supervised", {"source": "titles"}, "title", "title column"),
    ],
)
def test_a_method_says_which_input_it_lacks(method, settings, dropped, named):
    catalogue = Catalogue(SHOP.catalogue.table.drop(columns=dropped, errors="ignore"))
    with pytest.raises(InputError, match=f"'{method}' needs .*{named}"):
        train_run(method, None if dropped == "log" else SHOP.log_split, catalogue, None, settings, 0)


@pytest.mark.parametrize(
    "method", [method for method in PRETRAINERS if "rate" in PRETRAINERS[method].defaults]
)
def test_a_diverged_run_names_its_cause(method):
    with pytest.raises(TrainingError, match=r"diverged.*Lower the rate"):
        train_run(method, SHOP.log_split, SHOP.catalogue, SHOP.label_split, {"rate": 1e6}, 0)


def test_an_item_that_nobody_bought_gets_no_item2vec_vector():
    extra = pd.DataFrame({"title": ["g0w1 g0w2"]}, index=["unsold"])
    catalogue = Catalogue(pd.concat([SHOP.catalogue.table, extra]))
    split = split_log(SHOP.log, catalogue, Protocol())
    assert_array_equal(
        sorted(trained("item2vec", log_split=split, catalogue=catalogue).item_ids), SHOP.item_ids
    )
    assert "unsold" in trained("supervised", log_split=split, catalogue=catalogue).item_ids
