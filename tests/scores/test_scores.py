from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError, Interactions, Protocol, split_log
from evalcore.scores import KERNEL_METHODS, next_item, paper, score_classify, score_recommend
from evalcore.tasks.examples import Examples
from tests.leaks import N_KEPT, before_and_after, every_protocol, most_test_events
from tests.planted import f1_of, make_shop, mean_metric, rotation

SHOP = make_shop()
CHANCE = np.mean(1 / np.log2(np.arange(180) + 2))
every_score = pytest.mark.parametrize("method", KERNEL_METHODS)


def test_the_sequence_vector_discounts_frequent_items():
    split = split_log(Interactions.from_events(list("uuuuuu"), list("aaabcd")), None, Protocol())
    # p0 is 3/4, 1/4 and 0, so with α = 1/4 one event of a, b and c weighs 1/4, 1/2 and 1.
    assert_allclose(paper.sequence_vectors(np.eye(4, dtype=np.float32), split, 0.25), [[3 / 4, 1 / 2, 1, 0]])


def test_class_sums_and_class_means_can_disagree():
    vectors = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], np.float32)
    examples = Examples(vectors, np.array([0, 0, 0, 1]), vectors[:0], np.zeros(0, int), 2)
    probe = np.array([[1, 2]], np.float32)
    assert (paper.vote(examples)(probe)[0], paper.vote(examples, by_mean=True)(probe)[0]) == (0, 1)


def test_alignments_equal_their_definitions_on_the_full_kernel():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=40)
    vectors = rng.standard_normal((40, 5)) + labels[:, None]
    kernel, same = vectors @ vectors.T, (labels[:, None] == labels) * 1.0
    centring = np.eye(40) - 1 / 40
    a, b = centring @ kernel @ centring, centring @ same @ centring
    expected = {
        "alignment": ((2 * same - 1) * kernel).mean() / np.sqrt((kernel**2).mean()),
        "centred_alignment": (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b),
    }
    assert paper.alignments(vectors, labels, 3) == pytest.approx(expected)


@every_score
def test_planted_groups_score_above_noisy_ones_and_those_above_none(method):
    runs = [SHOP.vectors(noise) for noise in (0.2, 1.5, 100)]
    ndcg = [mean_metric(score_recommend(method, run, SHOP.log_split)) for run in runs]
    f1 = [f1_of(score_classify(method, run, SHOP.label_split), SHOP.label_split) for run in runs]
    assert ndcg[0] > ndcg[1] > ndcg[2]
    assert f1[0] > 0.95 > f1[1] > 0.35 > f1[2]


@every_score
@pytest.mark.parametrize("value", [0.0, 0.37])
def test_constant_vectors_score_chance(method, value):
    run = Embeddings(SHOP.item_ids, np.full((180, 7), value))
    assert mean_metric(score_recommend(method, run, SHOP.log_split)) == pytest.approx(CHANCE)
    assert f1_of(
        score_classify(method, run, SHOP.label_split), SHOP.label_split, "micro_f1"
    ) == pytest.approx(1 / 6)


@every_score
@pytest.mark.parametrize("dim", [2, 8, 100])
def test_rotating_rescaling_and_reordering_change_no_score(method, dim):
    run = SHOP.vectors(noise=1.5, dim=dim)
    order = np.random.default_rng(0).permutation(180)
    other = Embeddings(run.item_ids[order], 37 * run.vectors[order] @ rotation(dim))
    before, after = (score_recommend(method, each, SHOP.log_split) for each in (run, other))
    assert (before.above == after.above).mean() > 0.98  # Rounding may swap two items that score almost alike.
    assert mean_metric(before) == pytest.approx(mean_metric(after), rel=1e-4)
    assert_array_equal(*(score_classify(method, each, SHOP.label_split).predicted for each in (run, other)))


def test_the_narrow_passes_of_a_large_catalogue_give_the_same_ranks(monkeypatch):
    run = SHOP.vectors(noise=1.5, dim=40)
    wide = score_recommend("kernel", run, SHOP.log_split)
    monkeypatch.setattr(next_item, "_LARGE_CATALOGUE", 0)
    assert (score_recommend("kernel", run, SHOP.log_split).above == wide.above).mean() > 0.98


@every_score
def test_items_with_equal_vectors_tie(method):
    outcome = score_recommend(method, SHOP.vectors(noise=0, dim=37), SHOP.log_split)
    assert (outcome.tied % 30 == 0).all()


@every_score
def test_items_without_a_vector_come_last_or_get_the_majority_class(method):
    run = SHOP.vectors()
    partial = Embeddings(run.item_ids[:150], run.vectors[:150])
    ranked = score_recommend(method, partial, SHOP.log_split)
    assert_array_equal(ranked.covered, SHOP.log_split.test.targets < 150)
    assert set(zip(ranked.above[~ranked.covered], ranked.tied[~ranked.covered], strict=True)) == {(150, 30)}
    classified = score_classify(method, partial, SHOP.label_split)
    assert set(classified.predicted[~classified.covered]) == {SHOP.label_split.majority(0)}


@every_score
@every_protocol
def test_no_score_reads_test_events(method, protocol):
    before, after = (
        score_recommend(method, SHOP.vectors(noise=1), split)
        for split in before_and_after(SHOP, protocol, most_test_events)
    )
    assert_array_equal(after.above[:N_KEPT], before.above[:N_KEPT])


@every_score
def test_no_score_reads_test_labels(method):
    run = SHOP.vectors(noise=1)
    labels = SHOP.label_split.labels.copy()
    labels[SHOP.label_split.test[0]] = 0
    assert_array_equal(
        *(
            score_classify(method, run, each).predicted[0]
            for each in (SHOP.label_split, replace(SHOP.label_split, labels=labels))
        )
    )


def test_vectors_of_other_items_are_refused():
    with pytest.raises(InputError, match="same item ids"):
        score_recommend("kernel", Embeddings(["x"], [[1.0]]), SHOP.log_split)
