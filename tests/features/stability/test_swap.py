from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from evalcore.domain import Embeddings, InputError
from evalcore.features.stability.drift.change import measure_change
from evalcore.features.stability.drift.swap import swap_classifier, swap_recommender
from evalcore.features.stability.ship.checks import model_check
from evalcore.features.stability.wording import swap_sentence
from evalcore.models import MODELS
from evalcore.tasks.classify.task import CLASSIFY
from tests.planted import f1_of, make_shop

SHOP, LR = make_shop(), MODELS.named("lr")
RUNS = [SHOP.vectors(seed=seed, rotated=True) for seed in range(4)]


@pytest.mark.parametrize("model", ["lr", "svm"])
def test_another_run_breaks_a_classifier_and_alignment_mends_it(model):
    swap = swap_classifier(MODELS.named(model), RUNS, SHOP.label_split)
    assert min(swap.own.value, swap.aligned.value) > 0.97
    assert swap.swapped.value < 0.4
    assert swap.baseline.value == pytest.approx(1 / 6)
    assert swap.swapped_loss.low > 0 >= swap.aligned_loss.low
    assert "brings it back" in swap_sentence(swap)


def test_another_run_breaks_the_towers_and_alignment_mends_them():
    # Ten runs, since one rotation may by luck leave six groups' order nearly as it was.
    swap = swap_recommender(
        MODELS.named("dense"), [SHOP.vectors(seed=seed, rotated=True) for seed in range(10)], SHOP.log_split
    )
    assert swap.lead.low > 0
    assert swap.swapped_loss.low > max(0, swap.aligned_loss.high)
    assert abs(swap.aligned_loss.value) < 0.25 * swap.lead.value


def test_the_own_score_is_the_retrain_score():
    runs = [SHOP.vectors(noise=1.5, seed=seed) for seed in range(2)]
    expected = f1_of(CLASSIFY.evaluate(LR, runs[0], SHOP.label_split), SHOP.label_split, "micro_f1")
    assert swap_classifier(LR, runs, SHOP.label_split).own.value == pytest.approx(expected)


def test_alignment_cannot_mend_vectors_that_lost_the_labels():
    junk = Embeddings(SHOP.item_ids, np.random.default_rng(0).standard_normal((180, 12)))
    swap = swap_classifier(LR, [RUNS[0], junk], SHOP.label_split)
    assert swap.swapped is None
    check = model_check(swap, measure_change(RUNS[:1], [junk]), 0.05)
    assert check.passed is False
    assert "retrain" in check.remedy


def test_a_model_that_never_beat_the_baseline_vouches_for_nothing():
    old, new = (Embeddings(SHOP.item_ids, np.random.default_rng(s).standard_normal((180, 4))) for s in (0, 1))
    swap = swap_classifier(LR, [old, new], SHOP.label_split)
    assert "cannot be told to beat" in swap_sentence(swap)
    assert model_check(swap, measure_change([old], [new]), 0.05).passed is None


def test_many_classes_and_items_are_cut_to_a_bounded_fit_and_that_is_said():
    shop, sizes = make_shop(n_items=6_000, n_groups=300), []

    def nearest_example(examples):
        sizes.append((len(examples.train), examples.n_classes))
        return lambda vectors: examples.train_labels[cdist(vectors, examples.train).argmin(axis=1)]

    runs = [shop.vectors(0.01, seed=seed, rotated=True) for seed in range(2)]
    swap = swap_classifier(replace(LR, fit=nearest_example), runs, shop.label_split)
    assert set(sizes) == {(1_600, 100)}
    assert swap.own.value == swap.aligned.value == 1
    assert "the 100 largest of 300 classes, from 1,600 of 4,800 training items" in swap.note


def test_removed_items_are_not_counted_as_mistakes():
    fewer = Embeddings(SHOP.item_ids[:90], RUNS[1].vectors[:90])
    assert swap_classifier(LR, [RUNS[0], fewer], SHOP.label_split).aligned.value > 0.97


def test_ids_that_miss_the_labels_are_explained():
    runs = [Embeddings("x" + run.item_ids, run.vectors) for run in RUNS]
    with pytest.raises(InputError, match=r"Only 0 of .* test cases.*'xi0000'"):
        swap_classifier(LR, runs, SHOP.label_split)
