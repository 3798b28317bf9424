"""The gate: every planted breakage is held, for its own reason."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evalcore
from evalcore.domain import Embeddings
from evalcore.metrics.intervals import Estimate
from tests.drift.runs import base_vectors, ids, rerun, reruns, with_moved_items
from tests.planted import make_shop

SHOP = make_shop()
*OLD, NEW = reruns(4, 0.1, dim=16)


def rows_of(run, rows):
    return Embeddings(run.item_ids[rows], run.vectors[rows])


@pytest.fixture(scope="module")
def modelled():
    old, new = (SHOP.vectors(seed=seed, rotated=True) for seed in range(2))
    return evalcore.ship(old, new, catalogue=SHOP.items)


def test_a_truncated_export_is_held_until_the_threshold_allows_it():
    found = evalcore.ship(NEW, rows_of(NEW, slice(40)))
    assert found.decision.sentence == "No: the new version loses 360 of the old version's 400 items (90%)."
    assert found.to_json()["lost"] == {"items": 360, "share": 0.9}
    assert replace(found, max_lost=0.9).ship is True


@pytest.mark.parametrize(("lost", "share", "ship"), [(slice(1), 0.5, False), (slice(380, 400), 0, True)])
def test_lost_items_count_by_their_events(lost, share, ship):
    items = [*ids(301)[1:], *[ids(1)[0]] * 300]
    log = pd.DataFrame({"user": np.arange(600), "item": items})
    found = evalcore.ship(NEW, rows_of(NEW, np.delete(np.arange(400), lost)), log=log, swap="none")
    assert (found.ship, found.soundness.lost_share) == (ship, share)


def test_added_zero_vectors_are_held_but_a_padding_row_and_old_zeros_are_not():
    padded, blank = (Embeddings(ids(400 + n), np.pad(NEW.vectors, ((0, n), (0, 0)))) for n in (1, 20))
    assert evalcore.ship(OLD, blank).decision.sentence == "No: 20 new vectors are all zero."
    assert evalcore.ship(OLD, padded).ship is True
    assert evalcore.ship(blank, blank).ship is True


def test_a_serious_health_finding_is_held():
    new = Embeddings(ids(401), np.vstack([NEW.vectors, 1e6 * NEW.vectors[0]]))
    found = evalcore.ship(OLD, new)
    assert found.ship is False
    assert "some norms are far larger" in found.decision.sentence


@pytest.mark.parametrize("factor", [8, 20, 90])
@pytest.mark.parametrize("added", [False, True])
def test_a_few_overlong_rows_are_held_unless_the_old_version_has_them_too(factor, added):
    vectors = np.vstack([NEW.vectors, NEW.vectors[:2]]) if added else NEW.vectors.copy()
    vectors[-2:] *= factor
    new = Embeddings(ids(len(vectors)), 1000 * vectors)
    found = evalcore.ship(OLD, new)
    assert found.ship is False
    assert "far longer" in found.decision.sentence
    assert evalcore.ship(new, new).ship is True


def test_items_that_another_old_run_lacks_are_still_compared():
    vectors, moved = with_moved_items(base_vectors(dim=16))
    old = [*OLD[:2], rows_of(OLD[2], ~OLD[2].item_ids.isin(moved))]
    found = evalcore.ship(old, rerun(vectors, 9, 0.1))
    assert found.decision.sentence == "No: 20 of 400 items moved far more than they do between runs."
    assert set(found.moved.index) == moved
    assert evalcore.ship(old, NEW).ship is True


def test_a_rotation_cannot_memorise_noise_in_more_dimensions_than_items():
    old = SHOP.vectors(dim=256)
    noise = Embeddings(SHOP.item_ids, np.random.default_rng(1).standard_normal((180, 256)))
    found = evalcore.ship(old, noise, catalogue=SHOP.items)
    assert found.swaps[0].aligned.value < 0.35 < 0.9 < found.swaps[0].own.value
    assert found.ship is False
    turned = Embeddings(old.item_ids, rerun(old.vectors, 1).vectors)
    assert evalcore.ship(old, turned, catalogue=SHOP.items).ship is True


@pytest.mark.parametrize("noise", [1.0, 100.0])
def test_a_new_version_is_not_excused_by_its_own_noise(noise):
    assert not evalcore.ship(OLD[0], [rerun(base_vectors(dim=16), seed, noise) for seed in (5, 6)]).ship


@pytest.mark.parametrize(
    ("low", "high", "ship", "opening"),
    [(-0.02, 0.04, True, "Yes"), (-0.02, 0.12, None, "Cannot tell"), (0.06, 0.12, False, "Not without")],
)
def test_the_whole_interval_of_the_loss_must_lie_on_one_side_of_the_limit(modelled, low, high, ship, opening):
    swap = replace(modelled.swaps[0], aligned_loss=Estimate(low + 0.03, low, high, 100))
    found = replace(modelled, swaps=(swap,), min_overlap=0.0)
    assert found.ship is ship
    assert found.decision.sentence.startswith(opening)
    assert "stand-in for yours" in found.decision.sentence


def test_by_default_only_the_loss_beyond_a_reruns_counts():
    shop = make_shop(n_items=6_000)
    old = shop.vectors(0.8)
    rerun_of_old, new, worse = (
        Embeddings(old.item_ids, rerun(old.vectors, seed, noise).vectors)
        for seed, noise in enumerate((0.8, 0.8, 1.5))
    )
    found = evalcore.ship([old, rerun_of_old], new, catalogue=shop.items)
    assert found.ship is True
    assert "more than a rerun costs" in found.decision.sentence
    assert replace(found, max_loss=0.05).ship is False
    assert evalcore.ship([old, rerun_of_old], worse, catalogue=shop.items).decision.checks[1].passed is False


def test_a_surviving_model_does_not_vouch_for_items_that_moved():
    old = SHOP.vectors(0.1)
    new = Embeddings(old.item_ids, with_moved_items(SHOP.vectors(0.1, seed=1).vectors)[0])
    found = evalcore.ship(old, new, catalogue=SHOP.items, max_loss=0.5)
    assert found.decision.checks[1].passed is True
    assert found.decision.sentence.startswith("Cannot tell: 9 of 180 items moved")


def test_labels_are_asked_for_only_when_there_are_none(modelled):
    untested = replace(modelled, swaps=())
    assert "labels" not in " ".join([untested.decision.sentence, *untested.notes]).lower()
    assert "add labels or a log" in evalcore.ship(OLD[0], NEW).decision.sentence


@pytest.mark.parametrize(
    ("old_unit", "new_unit"), [(1e30, 1e30), (1e-30, 1e-30), (1e30, 1e-30), (1e-30, 1e30)]
)
def test_units_change_nothing(modelled, old_unit, new_unit):
    old, new = (
        Embeddings(run.item_ids, run.vectors * unit)
        for run, unit in ((modelled.old, old_unit), (modelled.new, new_unit))
    )
    found = evalcore.ship(old, new, catalogue=SHOP.items)
    assert (found.ship, found.decision.sentence) == (True, modelled.decision.sentence)
    assert (found.swaps[0].own, found.swaps[0].aligned) == (modelled.swaps[0].own, modelled.swaps[0].aligned)
    assert_allclose(found.aligned().vectors / old_unit, modelled.aligned().vectors, atol=1e-4)


@pytest.mark.parametrize("unit", [1e30, 1e-30])
def test_units_change_no_figure_of_stability(unit):
    plain, scaled = (
        evalcore.stability([Embeddings(ids(400), run.vectors * by) for run in OLD]) for by in (1, unit)
    )
    assert scaled.sentences == plain.sentences
    assert_allclose(scaled.summary.instability, plain.summary.instability, atol=1e-5)
    assert_allclose(scaled.consensus().vectors / unit, plain.consensus().vectors, atol=1e-4)
    assert scaled.plot().data
