import numpy as np
import pytest
from numpy.testing import assert_allclose

from evalcore.domain import Catalogue, InputError
from evalcore.pretrain import train_run
from evalcore.pretrain.heads import class_scores, fit_head
from evalcore.pretrain.supervised import merged_classes
from tests.planted import make_shop, rotation


def test_the_related_label_merges_each_class_with_its_nearest():
    centres = np.array([[1, 0.1, 0], [0, 1, 0.1], [1, -0.1, 0], [0, 1, -0.1]], np.float32)
    labels = np.arange(12) % 4
    merged = merged_classes(centres[labels], labels)
    assert merged.tolist() == [0, 1] * 6


def test_two_classes_stay_two():
    assert merged_classes(np.eye(2, dtype=np.float32), np.arange(2)).tolist() == [0, 1]


def test_only_the_inner_product_head_ignores_a_rotation_of_the_vectors():
    shop = make_shop()
    features = shop.vectors().vectors
    means = np.array([features[shop.groups == group].mean(axis=0) for group in range(6)])
    for head in ("inner-product", "linear"):
        weights = fit_head(
            head, features, shop.groups, dim=4, epochs=1, rate=0.02, rng=np.random.default_rng(0)
        )
        turned = weights | {"encoder": weights["encoder"] @ rotation(4)}
        before, after = (np.asarray(class_scores(head, each, features, means)) for each in (weights, turned))
        assert (before.argmax(axis=1) == shop.groups).mean() > 0.95
        assert np.allclose(before, after, atol=1e-3) == (head == "inner-product")


def test_the_mlp_head_learns_what_no_linear_head_can():
    features = np.random.default_rng(0).standard_normal((400, 2), np.float32)
    labels = (features.prod(axis=1) > 0).astype(np.int32)
    accuracy = {}
    for head in ("linear", "mlp"):
        weights = fit_head(
            head, features, labels, dim=None, epochs=1, rate=0.02, rng=np.random.default_rng(0)
        )
        accuracy[head] = (np.argmax(class_scores(head, weights, features), axis=1) == labels).mean()
    assert accuracy["linear"] < 0.7 < 0.95 < accuracy["mlp"]


def test_items_with_one_title_get_one_vector_whether_or_not_their_label_was_read():
    shop = make_shop()
    split, table = shop.label_split, shop.catalogue.table.copy()
    taught, held_out = split.item_ids[split.train[0][0]], split.item_ids[split.test[0][-1]]
    table.loc[held_out, "title"] = table.loc[taught, "title"]
    run = train_run("supervised", None, Catalogue(table), split, {}, 0)
    assert_allclose(*run.vectors[run.rows_for([taught, held_out])], atol=1e-5)


def test_labels_alone_are_not_enough():
    shop = make_shop()
    with pytest.raises(InputError, match="title column, or a longer log"):
        train_run("supervised", None, Catalogue(shop.catalogue.table[["label"]]), shop.label_split, {}, 0)
