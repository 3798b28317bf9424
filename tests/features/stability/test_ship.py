"""The gate: every planted breakage is held, for its own reason."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evalcore
from evalcore.domain import Candidate, Embeddings
from evalcore.features.stability.drift.faults import measure_match
from evalcore.features.stability.ship.checks import Thresholds
from evalcore.features.stability.workflow import CheckVersion
from evalcore.metrics.intervals import Estimate
from evalcore.models import MODELS
from evalcore.tasks.method import Method
from evalcore.tasks.ranker import Ranker
from tests.features.stability.runs import base_vectors, ids, rerun, reruns, with_moved_items
from tests.planted import events_of, make_shop, rotation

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
    assert found.decision.sentence == (
        "No: the new version loses 360 of the old version's 400 items (90%). "
        "Export them too, or raise the limit on lost items."
    )
    assert found.to_json()["lost"] == {"items": 360, "share": 0.9}
    assert replace(found, thresholds=Thresholds(max_lost=0.9)).ship is True


@pytest.mark.parametrize(("lost", "share", "ship"), [(slice(1), 0.5, False), (slice(380, 400), 0, True)])
def test_lost_items_count_by_their_events(lost, share, ship):
    items = [*ids(301)[1:], *[ids(1)[0]] * 300]
    log = pd.DataFrame({"user": np.arange(600), "item": items})
    found = evalcore.ship(NEW, rows_of(NEW, np.delete(np.arange(400), lost)), log=log, swap="none")
    assert (found.ship, found.soundness.lost_share) == (ship, share)


def test_added_zero_vectors_are_held_but_a_padding_row_and_old_zeros_are_not():
    padded, blank = (Embeddings(ids(400 + n), np.pad(NEW.vectors, ((0, n), (0, 0)))) for n in (1, 20))
    assert evalcore.ship(OLD, blank).decision.sentence.startswith("No: 20 new vectors are all zero. Give")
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
    assert found.decision.sentence.startswith(
        "No: 20 of 400 items moved far more than they do between runs. Look"
    )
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
    found = replace(modelled, swaps=(swap,), thresholds=Thresholds(min_overlap=0.0))
    assert found.ship is ship
    assert found.decision.sentence.startswith(opening)
    assert "stand-in" in found.decision.sentence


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
    assert replace(found, thresholds=Thresholds(max_loss=0.05)).ship is False
    for low, high, ship in ((-0.01, 0.06, True), (0.005, 0.06, None), (-0.01, 0.13, None)):
        wide = replace(found.swaps[0], excess_loss=Estimate((low + high) / 2, low, high, 100))
        assert replace(found, swaps=(wide,)).ship is ship
    assert evalcore.ship([old, rerun_of_old], worse, catalogue=shop.items).decision.checks[1].passed is False


def test_a_surviving_model_does_not_vouch_for_items_that_moved():
    old = SHOP.vectors(0.1)
    new = Embeddings(old.item_ids, with_moved_items(SHOP.vectors(0.1, seed=1).vectors)[0])
    found = evalcore.ship(old, new, catalogue=SHOP.items, max_loss=0.5)
    assert found.decision.checks[1].passed is True
    assert found.decision.sentence.startswith("Cannot tell: 9 of 180 items moved")


@pytest.mark.parametrize(("roll", "words"), [(1, "1 row above"), (-2, "2 rows below")])
def test_ids_that_slipped_in_a_file_sorted_by_category_are_a_no(roll, words):
    old, order = SHOP.vectors(), np.argsort(SHOP.groups, kind="stable")
    sound = Embeddings(SHOP.item_ids[order], rerun(old.vectors[order], 1, 0.05).vectors)
    slipped = Embeddings(sound.item_ids, np.roll(sound.vectors, roll, axis=0))
    found = evalcore.ship(old, slipped, swap="none", min_overlap=0)
    assert found.decision.sentence.startswith("No: the ids have slipped")
    assert words in found.decision.sentence
    assert evalcore.ship(old, sound, catalogue=SHOP.items).ship is True


@pytest.mark.parametrize("n_items", [24, 180])
def test_rows_that_are_alike_but_for_noise_have_not_slipped(n_items):
    shop = make_shop(n_items)
    order = np.argsort(shop.groups, kind="stable")
    for seed in range(1, 20):
        assert not measure_match(shop.vectors(), rows_of(shop.vectors(seed=seed), order)).slip


def test_a_classifier_alone_does_not_vouch_for_half_of_the_columns():
    shop = make_shop(n_items=900)
    old = shop.vectors(dim=32)
    half = Embeddings(old.item_ids, (old.vectors @ rotation(32))[:, :16])
    found = evalcore.ship(old, half, catalogue=shop.items)
    assert (found.decision.checks[1].passed, found.ship) == (True, None)
    assert "a classifier cannot vouch" in found.to_json()["lacks"][0]


def test_a_rescaled_copy_is_safe_only_once_aligned():
    found = evalcore.ship(NEW, Embeddings(NEW.item_ids, 10 * NEW.vectors))
    assert found.ship is True
    assert "are 10 times as long as the old, so only the aligned file is safe" in found.decision.sentence
    assert "times as long" not in evalcore.ship(OLD, NEW).decision.sentence


def test_a_shift_that_alignment_cannot_undo_is_a_no():
    centred = SHOP.vectors().vectors - SHOP.vectors().vectors.mean(axis=0)
    old, new = Embeddings(SHOP.item_ids, centred + 2), Embeddings(SHOP.item_ids, centred)
    found = evalcore.ship(old, new, min_overlap=0)
    aligned = found.aligned().vectors
    cosines = (
        (aligned * old.vectors).sum(1) / np.linalg.norm(aligned, axis=1) / np.linalg.norm(old.vectors, axis=1)
    )
    shift = np.sqrt(32 / np.square(old.vectors).sum(1).mean())
    assert found.ship is False
    assert f"the mean has shifted by {shift:.0%}" in found.decision.sentence
    assert f"median cosine of {np.median(cosines):.2f}" in found.decision.sentence


def test_the_overlap_threshold_does_not_excuse_moved_items():
    new = rerun(with_moved_items(base_vectors(dim=16))[0], 9, 0.1)
    found = evalcore.ship(OLD, new, min_overlap=0.1)
    assert (found.decision.checks[0].passed, found.ship) == (True, False)


def test_a_few_moved_items_hold_a_version_if_they_have_many_of_the_events():
    *old, new = (SHOP.vectors(0.1, seed=seed, rotated=True) for seed in range(3))
    new = Embeddings(new.item_ids, new.vectors[[1, 2, 0, *range(3, 180)]])
    assert evalcore.ship(old, new, log=SHOP.events, swap="none").ship is True
    fans = events_of(np.tile(SHOP.item_ids[:3].to_numpy()[:, None], (40, 10))).assign(
        user=lambda log: "fan " + log["user"]
    )
    found = evalcore.ship(old, new, log=pd.concat([SHOP.events, fans]), swap="none")
    assert found.decision.sentence.startswith("No: 3 of 180 items, which have 2")
    assert "of the events, moved far more than they do between runs" in found.decision.sentence


def test_items_that_moved_in_an_otherwise_exact_copy_are_a_broken_export():
    old = SHOP.vectors()
    vectors = old.vectors @ rotation(8)
    vectors[:36] = np.roll(vectors[:36], 1, axis=0)
    sentence = evalcore.ship(old, Embeddings(old.item_ids, vectors), catalogue=SHOP.items).decision.sentence
    assert sentence.startswith("No: the export is broken, for 36 of 180 items moved")
    assert "retrain" not in sentence


@pytest.fixture
def shop_study(study, monkeypatch):
    """Two versions a little apart. The only recommender is a quick one, which ranks by the last item's old vector."""

    def fit(events, vectors, seed):
        def serving(served):
            return Ranker(lambda histories: vectors[0][histories.last(1)[:, 0]], *served, serving=serving)

        return serving(vectors)

    quick = Method("last", "Last item", "recommend", 1, fit, swappable=True)
    monkeypatch.setattr(MODELS, "methods", [quick, *MODELS.of("classify")])
    old = SHOP.vectors()
    new = Embeddings(old.item_ids, rerun(old.vectors, 1, 0.03).vectors)
    study.update(
        log=SHOP.log, catalogue=SHOP.catalogue, candidates=[Candidate("a", [old]), Candidate("b", [new])]
    )
    return study


def test_with_a_log_a_classifier_does_not_speak_for_a_recommender(shop_study):
    found = evalcore.ship("a", "b", study=shop_study, swap="lr")
    assert (found.decision.checks[1].passed, found.ship) == (True, None)
    assert "does not speak for a recommender" in found.decision.sentence
    found = evalcore.ship("a", "b", study=shop_study, trained_on="content")
    assert ([swap.model for swap in found.swaps], found.ship) == (["lr", "last"], True)


def test_a_recommender_passes_only_a_version_known_not_to_have_seen_the_test(shop_study):
    found = evalcore.ship("a", "b", study=shop_study, trained_on="all", min_overlap=0.1)
    assert found.ship is None
    assert "saw the test's answers. Train it again" in found.decision.sentence
    unknown = replace(found, leak="unknown")
    assert unknown.ship is None
    assert "--trained-on" in unknown.decision.sentence
    assert "--" not in unknown.decision.words(on_page=True)
    assert evalcore.ship("a", "b", study=shop_study, swap="lr", min_overlap=0.1).ship is True
    assert evalcore.ship("a", "b", study=shop_study, trained_on="train").ship is True


def test_a_swap_test_that_is_missing_or_failed_is_no_yes(shop_study, monkeypatch):
    evalcore.ship("a", "b", study=shop_study, swap="lr", trained_on="train")
    page = CheckVersion("a", "b", thresholds=Thresholds(min_overlap=0.1))
    assert (
        "no complete result from the swap test of the last item" in page.result(shop_study).decision.sentence
    )
    evalcore.ship("a", "b", study=shop_study)
    assert page.result(shop_study).ship is True
    monkeypatch.setattr("evalcore.models.classifiers.inner_product_svm", lambda examples: 1 / 0)
    with pytest.raises(evalcore.InputError):
        evalcore.ship("a", "b", study=shop_study, swap="svm")
    assert page.result(shop_study).ship is None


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
    found = evalcore.ship(old, new, catalogue=SHOP.items, min_overlap=0.2)
    assert found.ship is True
    assert found.decision.checks[2:] == modelled.decision.checks[2:]
    assert found.match.scale == pytest.approx(new_unit / old_unit, rel=0.05, abs=0)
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
