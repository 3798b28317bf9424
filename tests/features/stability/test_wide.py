"""Wide runs take another route than narrow ones. It must arrive where the plain one does."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings
from evalcore.features.stability import wording
from evalcore.features.stability.drift import tracks
from evalcore.features.stability.drift.change import measure_change
from evalcore.features.stability.drift.maps import pca_map
from evalcore.features.stability.drift.summary import measure_stability
from evalcore.geometry import neighbours, shared
from evalcore.geometry.alignment import align_to, consensus
from evalcore.geometry.rotation import best_rotation, few_rows_rotation
from evalcore.geometry.shared import SharedItems
from tests.features.stability.runs import ids, rerun, shuffled_rows

DIM = 136
many_and_few_items = pytest.mark.parametrize("n", [400, 90])


def text_like(n, count, noise=0.5, dim=DIM):
    rng, scales = np.random.default_rng(0), np.arange(1, dim + 1) ** -0.7
    base = rng.standard_normal((n, dim)) + 1
    return [rerun((base + noise * rng.standard_normal((n, dim))) * scales, seed) for seed in range(count)]


@pytest.fixture
def plainly(monkeypatch):
    def call(function, *arguments):
        with monkeypatch.context() as patch:
            for module in (shared, neighbours):
                patch.setattr(module, "WIDEST_NARROW", 10**6)
            return function(*arguments)

    return call


@many_and_few_items
def test_stability_equals_the_plain_version(n, plainly):
    runs = text_like(n, 3)
    found, plain = measure_stability(runs), plainly(measure_stability, runs)
    assert found.points is not None
    assert plain.points is None
    assert_array_equal(found.item_overlap, plain.item_overlap)
    for name in ("cka_matrix", "raw_distances", "aligned_distances", "item_spacing", "variance_kept"):
        assert_allclose(getattr(found, name), getattr(plain, name), atol=1e-3)
    assert_allclose(found.instability, plain.instability, rtol=0.01)
    for reading, expected in ((found.rotation_share, plain.rotation_share), (found.cka, plain.cka)):
        assert reading.value == pytest.approx(expected.value, abs=1e-3)
        assert reading.chance == pytest.approx(expected.chance, abs=0.03)
    drawn, expected = (tracks.follow(SharedItems.of(runs), each, 5) for each in (found, plain))
    assert_allclose(drawn.item.aligned, expected.item.aligned, atol=0.02)
    assert_allclose(drawn.item.raw, expected.item.raw, atol=0.02)
    assert "scale model of the runs (seed 0)" in " ".join(wording.notes(found))


def test_unrelated_runs_read_as_chance_on_a_scale_model_half_their_size():
    rng, scales = np.random.default_rng(0), np.arange(1, 257) ** -0.3
    runs = [Embeddings(ids(500), rng.standard_normal((500, 256)) * scales + 0.2) for _ in range(3)]
    found = measure_stability(runs)
    assert found.rotation_share.value == pytest.approx(found.rotation_share.chance, abs=0.01)
    assert found.cka.value == pytest.approx(found.cka.chance, abs=0.01)


@many_and_few_items
@pytest.mark.parametrize("units", [1, 1e30, 1e-30])
def test_a_pure_turn_is_no_change_in_any_units(n, units):
    runs = [Embeddings(run.item_ids, run.vectors * units) for run in text_like(n, 3, noise=0)]
    assert "nothing real has changed" in wording.headline(measure_stability(runs))
    assert measure_change(text_like(n, 1, noise=0), [shuffled_rows(runs[1])]).only_rotated


@pytest.mark.parametrize("vectors", [np.zeros((30, DIM)), np.ones((30, DIM)), np.ones((150, DIM))])
def test_degenerate_runs_are_called_identical(vectors):
    runs = [Embeddings(ids(len(vectors)), vectors)] * 3
    found = measure_stability(runs)
    assert found.identical
    assert np.isnan(found.cka.value)


@pytest.mark.parametrize(("old_dim", "new_dim"), [(DIM, DIM), (DIM, 160), (160, DIM), (16, DIM)])
def test_a_change_of_version_equals_the_plain_version(old_dim, new_dim, plainly):
    vectors = text_like(700, 2, dim=160)
    old, new = (
        [Embeddings(ids(700), run.vectors[:, :dim])]
        for run, dim in zip(vectors, (old_dim, new_dim), strict=True)
    )
    found, plain = measure_change(old, new), plainly(measure_change, old, new)
    assert_allclose(found.movement, plain.movement, atol=1e-4)
    assert found.cka == pytest.approx(plain.cka, abs=1e-5)
    assert found.chance_cka == pytest.approx(plain.chance_cka, abs=0.01)


def test_one_runaway_row_does_not_spoil_the_others():
    old, new = text_like(400, 2, noise=0)
    for run in (old, new):
        run.vectors[0] *= 1e4
    assert_allclose(align_to(new, old).vectors[1:], old.vectors[1:], atol=1e-3)


@pytest.mark.parametrize(("source_dim", "target_dim"), [(30, 30), (30, 45), (45, 30)])
def test_the_rotation_for_few_rows_is_a_best_rotation(source_dim, target_dim):
    rng = np.random.default_rng(0)
    source, target = rng.standard_normal((12, source_dim)), rng.standard_normal((12, target_dim))
    turn = few_rows_rotation(source, target)
    assert_allclose(turn(source), source @ best_rotation(source.T @ target), atol=1e-9)
    assert_allclose(np.linalg.svd(turn(np.eye(source_dim)), compute_uv=False), 1)


def test_held_out_items_of_pure_noise_are_not_memorised():
    rng = np.random.default_rng(0)
    old, new = ([Embeddings(ids(60), rng.standard_normal((60, 512)))] for _ in range(2))
    assert measure_change(old, new).movement.min() > 0.9


@many_and_few_items
def test_the_consensus_and_the_map_equal_the_plain_versions(n, plainly):
    first, second, third = text_like(n, 3)
    runs = [first, shuffled_rows(second), Embeddings(ids(n)[1:], third.vectors[1:])]
    assert_allclose(consensus(runs).vectors[1:], plainly(consensus, runs).vectors[1:], atol=0.01)
    runs = [first, shuffled_rows(second)]
    assert_allclose(consensus(runs).vectors, plainly(consensus, runs).vectors, atol=1e-3)
    found, plain = pca_map(first), plainly(pca_map, first)
    assert_allclose(found.points, plain.points, atol=1e-3)
    assert found.variance_kept == pytest.approx(plain.variance_kept, abs=1e-5)


@pytest.mark.parametrize("tile", [8_192, 176])
def test_neighbours_stay_exact_among_equal_vectors_and_in_a_narrow_cone(tile, plainly, monkeypatch):
    monkeypatch.setattr("evalcore.metrics.top_items.TILE_ITEMS", tile)
    vectors = text_like(400, 1)[0].vectors
    vectors[:30], vectors[30:90] = vectors[0], vectors[30] + 1e-4 * vectors[30:90]
    one = SharedItems.of([Embeddings(ids(400), vectors)])
    for queries in (np.arange(400), np.arange(399, 0, -7)):
        assert_array_equal(neighbours.nearest(one, 0, queries), plainly(neighbours.nearest, one, 0, queries))


def test_few_items_need_no_matrix_of_dimensions_by_dimensions():
    rng = np.random.default_rng(0)
    runs = [Embeddings(ids(40), rng.standard_normal((40, 4096))) for _ in range(3)]
    measure_stability(text_like(30, 2))  # Imports take memory too.
    tracemalloc.start()
    measure_stability(runs), measure_change(runs[:2], runs[2:]), consensus(runs), pca_map(runs[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4096**2 * 4 / 2
