"""What is particular to the kernel scores. tests/tasks/test_method.py holds what all scores must do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError, Interactions, Protocol, split_log
from evalcore.scores import DEFAULT_ALPHA, SCORES, canonical, closed_form, paper
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.examples import Examples
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import make_shop, mean_metric, rotation

SHOP = make_shop()
every_score = pytest.mark.parametrize("method", ["kernel", "kernel-paper"])


def score_recommend(name, run, split):
    return RECOMMEND.evaluate(SCORES.named(name, "recommend"), run, split, alpha=DEFAULT_ALPHA)


def score_classify(name, run, split):
    return CLASSIFY.evaluate(SCORES.named(name, "classify"), run, split)


def test_the_sequence_vector_discounts_frequent_items():
    split = split_log(Interactions.from_events(list("uuuuuu"), list("aaabcd")), None, Protocol())
    # p0 is 3/4, 1/4 and 0, so with α = 1/4 one event of a, b and c weighs 1/4, 1/2 and 1.
    vectors = ItemVectors(np.eye(4, dtype=np.float32) / 2, np.ones(4, bool))
    ranker = paper.weighted_history(TrainingEvents.of(split), vectors, 0, alpha=0.25)
    assert_allclose(2 * ranker.queries(Histories.before(split.test, split)), [[3 / 4, 1 / 2, 1, 0]])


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
    monkeypatch.setattr(canonical, "_LARGE_CATALOGUE", 0)
    monkeypatch.setattr(closed_form, "_KEPT", {})
    assert (score_recommend("kernel", run, SHOP.log_split).above == wide.above).mean() > 0.98


@every_score
def test_items_with_equal_vectors_tie(method):
    outcome = score_recommend(method, SHOP.vectors(noise=0, dim=37), SHOP.log_split)
    assert (outcome.tied % 30 == 0).all()


def test_vectors_of_other_items_are_refused():
    with pytest.raises(InputError, match="same item ids"):
        score_recommend("kernel", Embeddings(["x"], [[1.0]]), SHOP.log_split)
