from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes

import evalcore
from evalcore.domain import Embeddings
from evalcore.features.stability.drift.change import measure_change
from evalcore.features.stability.ship.checks import Thresholds
from evalcore.geometry.alignment import align_to, consensus
from tests.features.stability.runs import base_vectors, ids, rerun, reruns, shuffled_rows, with_moved_items


def flagged(change):
    return set(change.item_ids[change.moved])


def test_a_turned_and_rescaled_version_is_no_change():
    change = measure_change([rerun(base_vectors(), 0)], [shuffled_rows(rerun(3 * base_vectors(), 1))])
    assert change.only_rotated
    assert not flagged(change)


@pytest.mark.parametrize("dim", [8, 32])
@pytest.mark.parametrize(("old_runs", "noise"), [(1, 0.0), (1, 0.1), (4, 0.1)])
def test_the_five_percent_of_items_moved_on_purpose_are_the_ones_flagged(dim, old_runs, noise):
    vectors, moved = with_moved_items(base_vectors(dim=dim))
    change = measure_change(reruns(old_runs, noise, dim=dim), [rerun(vectors, 9, noise)])
    assert flagged(change) == moved
    assert change.beyond_noise is (True if old_runs > 1 or not noise else None)


def test_a_few_items_that_blow_up_do_not_drag_the_alignment():
    vectors = base_vectors()
    vectors[::20] *= 100
    old, new = rerun(base_vectors(), 0), rerun(vectors, 1)
    assert flagged(measure_change([old], [new])) == set(ids(400)[::20])
    assert_allclose(align_to(new, old).vectors[1::20], old.vectors[1::20], atol=1e-4)


def test_an_item_that_is_always_noisy_is_not_blamed_on_the_new_version():
    noise = np.where(np.arange(400) % 20 == 0, 1.0, 0.05)[:, None]
    *old, new = reruns(6, noise, dim=16)
    assert len(flagged(measure_change(old[:1], [new]))) == 20
    assert not flagged(measure_change(old, [new]))


@pytest.mark.parametrize("old_runs", [2, 3, 6])
def test_another_run_is_within_run_noise_and_a_noisier_method_is_not(old_runs):
    vectors, alarms, found = base_vectors(200), 0, 0
    for trial in range(20):
        *old, new = (rerun(vectors, 10 * trial + run, 0.3) for run in range(old_runs + 1))
        alarms += measure_change(old, [new]).beyond_noise
        found += measure_change(old, [rerun(vectors, 999 + trial, 0.6)]).beyond_noise
    assert alarms <= 1
    assert found >= 18


def test_runs_of_the_new_version_give_the_noise_when_the_old_has_one():
    old, *new = reruns(4, 0.3)
    change = measure_change([old], new)
    assert change.noise.n_runs == 3
    assert change.beyond_noise is False


def test_without_a_yardstick_only_a_threshold_decides():
    old, new = reruns(2, 0.3)
    found = evalcore.ship(old, new)
    kept = found.change.overlap
    limits = (None, kept.low - 0.01, kept.value, kept.high + 0.01)
    assert [replace(found, thresholds=Thresholds(min_overlap=limit)).ship for limit in limits] == [
        None,
        True,
        None,
        False,
    ]


@pytest.mark.parametrize(("old_dim", "new_dim"), [(8, 12), (12, 8)])
def test_alignment_crosses_dimensions_and_carries_added_items(old_dim, new_dim):
    old, new = (rerun(np.pad(base_vectors(), ((0, 0), (0, dim - 8))), dim) for dim in (old_dim, new_dim))
    before, after = Embeddings(ids(380), old.vectors[:380]), Embeddings(ids(400)[10:], new.vectors[10:])
    change = measure_change([before], [after])
    assert (list(change.added), list(change.removed)) == (list(ids(400)[380:]), list(ids(10)))
    assert change.only_rotated
    assert_allclose(align_to(after, before).vectors, old.vectors[10:], atol=1e-4)


def test_alignment_is_scipys_rotation_at_the_old_scale():
    old, new = reruns(2, 0.3)
    turned = new.vectors @ orthogonal_procrustes(new.vectors, old.vectors)[0]
    expected = turned * np.linalg.norm(old.vectors) / np.linalg.norm(turned)
    assert_allclose(align_to(new, old).vectors, expected, atol=1e-4)


def test_the_consensus_averages_the_noise_away_and_keeps_items_that_some_runs_lack():
    runs = reruns(9, 0.3)
    runs[0] = Embeddings(ids(390), runs[0].vectors[:390])
    truth, merged = rerun(base_vectors(), 0).vectors, consensus(runs)
    assert list(merged.item_ids) == list(ids(400))
    assert (merged.vectors - truth).std() == pytest.approx(0.3 / 3, rel=0.2)
    assert (merged.vectors - truth)[390:].std() < 0.15


def test_moved_items_hold_a_version_even_when_noise_hides_them_from_the_mean_overlap():
    vectors, _ = with_moved_items(base_vectors(), share=0.02)
    found = evalcore.ship(reruns(2, 0.2), rerun(vectors, 9, 0.2))
    assert found.change.overlap.value > found.change.noise.lowest
    assert found.ship is False


def test_one_best_seller_that_moved_very_far_is_too_much():
    change = measure_change(reruns(2, 0.1), [rerun(base_vectors(), 9, 0.1)])
    n_items, events = 10_000, np.ones(10_000)
    movement = np.append(1.0, np.zeros(n_items - 1))
    change = replace(change, item_ids=ids(n_items), movement=movement, usual=np.full(n_items, 0.1))
    assert not change.many_moved
    events[0] = 30  # That is 0.3% of the events.
    assert change.much_moved(events)
    assert not replace(change, movement=movement / 4).much_moved(events)
