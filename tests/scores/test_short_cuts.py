"""The short cuts that the scores take for wide vectors, many classes and repeated fits change no result."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings
from evalcore.models import classifiers
from evalcore.scores import SCORES, closed_form, paper, whitening
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.events import ItemVectors, TrainingEvents
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import make_shop, mean_metric

SHOP = make_shop()
EVENTS = TrainingEvents.of(SHOP.log_split)


@pytest.fixture(autouse=True)
def nothing_kept(monkeypatch):
    monkeypatch.setattr(closed_form, "_KEPT", {})


def form_of(vectors, events=EVENTS):
    return closed_form.closed_form(events, ItemVectors(vectors.copy(), np.ones(len(vectors), bool)))


def noise(dim):
    return np.random.default_rng(0).standard_normal((EVENTS.n_items, dim), np.float32)


def test_few_items_in_float32_score_as_all_dimensions_do_in_float64(monkeypatch):
    run = SHOP.vectors(noise=6, dim=400)
    assert whitening.row_space(run.vectors) is not None

    def score():
        closed_form._KEPT.clear()
        return (
            RECOMMEND.evaluate(SCORES.named("kernel", "recommend"), run, SHOP.log_split),
            CLASSIFY.evaluate(SCORES.named("kernel", "classify"), run, SHOP.label_split).predicted,
        )

    monkeypatch.setattr(whitening, "_CHEAP_IN_FLOAT64", 0)
    ranks, classes = score()
    monkeypatch.setattr(whitening, "_CHEAP_IN_FLOAT64", 400)
    monkeypatch.setattr(whitening, "row_space", lambda vectors: None)
    plain_ranks, plain_classes = score()
    assert mean_metric(ranks) == pytest.approx(mean_metric(plain_ranks), rel=1e-3)
    assert_array_equal(classes, plain_classes)


def test_a_new_vector_keeps_its_whitened_length_beyond_the_training_rows(monkeypatch):
    train, new = noise(400)[:50], noise(400)[50:60]
    whitened, beyond = whitening.Whitening.fit_apply(train.copy(), np.ones(50, bool), 1.0)[0].apply_to_new(
        new
    )
    covariance = np.cov(train.T, bias=True)
    inverse = np.linalg.inv(covariance + np.trace(covariance) / 400 * np.eye(400))
    centred = new - train.mean(axis=0)
    expected = (centred @ inverse * centred).sum(axis=1) / np.trace(inverse @ covariance)
    assert_allclose(np.square(whitened).sum(axis=1) + beyond, expected, rtol=1e-4)


def test_wide_vectors_of_rank_one_are_still_classified(monkeypatch):
    monkeypatch.setattr(whitening, "_CHEAP_IN_FLOAT64", 0)
    line = SHOP.groups + np.random.default_rng(0).normal(0, 0.1, len(SHOP.groups))
    run = Embeddings(SHOP.vectors().item_ids, np.outer(line, np.ones(200)))
    split = SHOP.label_split
    predicted = CLASSIFY.evaluate(SCORES.named("kernel", "classify"), run, split).predicted
    assert (predicted == split.labels[split.test]).mean() > 0.9


@pytest.mark.parametrize("dim", [8, 400])
def test_a_second_score_reuses_the_fit_and_gets_the_very_same_numbers(dim, monkeypatch):
    first = form_of(noise(dim))
    monkeypatch.setattr(closed_form, "canonical_axes", None)
    second = form_of(noise(dim))
    assert_array_equal(first.as_next(64), second.as_next(64))
    assert_array_equal(first.vectors, second.vectors)


def test_one_changed_value_or_event_is_another_fit():
    changed, items = noise(8), EVENTS.items.copy()
    changed[77, 3] += 1
    items[5] = (items[5] + 1) % EVENTS.n_items
    form_of(noise(8)), form_of(changed), form_of(noise(8), replace(EVENTS, items=items))
    assert len(closed_form._KEPT) == 3


def test_kept_fits_stay_within_their_allowance(monkeypatch):
    form_of(noise(8))
    ((key, fit),) = closed_form._KEPT.items()
    assert fit.nbytes < noise(8).nbytes / 2
    monkeypatch.setattr(closed_form, "_MOST_BYTES_KEPT", 2 * fit.nbytes)
    form_of(2 + noise(8)), form_of(3 + noise(8))
    assert len(closed_form._KEPT) == 2
    assert key not in closed_form._KEPT


def test_the_best_of_many_classes_is_found_across_blocks():
    rng = np.random.default_rng(0)
    vectors, weights, offsets = (rng.standard_normal(shape) for shape in ((150, 4), (4, 3_000), (2, 3_000)))
    assert_array_equal(
        paper.best_classes(vectors, weights, offsets), (vectors @ weights + offsets[:, None]).argmax(axis=2)
    )


@pytest.mark.parametrize("dim", [150, 400])
@pytest.mark.parametrize("loss", [classifiers.softmax_loss, classifiers.squared_hinge_loss])
def test_the_linear_solver_reaches_the_plain_solution_on_wide_vectors(dim, loss, monkeypatch):
    vectors = SHOP.vectors(noise=3, dim=dim).vectors
    vectors = (vectors - vectors.mean(axis=0)) / np.float32(vectors.std() * np.sqrt(dim))

    def scores():
        *_, (weights, intercepts) = classifiers.fit_path(
            loss, vectors[:90], SHOP.groups[:90], 6, [1, 10, 100]
        )
        return vectors @ weights + intercepts

    found = scores()
    monkeypatch.setattr(classifiers, "_WIDEST_NARROW", dim)
    assert_allclose(found, plain := scores(), atol=0.01 * np.abs(plain).max())
