import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from evalcore.domain import Embeddings, InputError
from evalcore.features.stability import wording
from evalcore.features.stability.drift.summary import measure_stability
from evalcore.geometry import neighbours
from evalcore.geometry.shared import SharedItems, sample_places
from tests.features.stability.runs import base_vectors, ids, rerun, reruns, shuffled_rows


def plain_neighbours(vectors):
    distances = cdist(vectors, vectors, "cosine")
    np.fill_diagonal(distances, np.inf)
    return distances.argsort(axis=1)[:, :10]


def share_after_aligning_to_the_first(runs):
    raw = np.array([run.vectors for run in runs], float)
    aligned = np.array([each @ orthogonal_procrustes(each, raw[0])[0] for each in raw])
    return 1 - aligned.var(axis=0).sum() / raw.var(axis=0).sum()


def test_overlap_counts_shared_neighbours_in_any_order():
    first = np.arange(10)[None]
    assert neighbours.overlap(first, np.array([[9, 20, 0, 21, 22, 4, 23, 24, 25, 26]])) == [0.3]


@pytest.mark.parametrize("dim", [2, 8, 40])
def test_a_rotation_a_reflection_and_another_row_order_are_no_real_change(dim):
    vectors = base_vectors(dim=dim)
    mirrored = Embeddings(ids(400), vectors * np.append(-1, np.ones(dim - 1)))
    found = measure_stability([Embeddings(ids(400), vectors), mirrored, shuffled_rows(rerun(vectors, 1))])
    assert_allclose(
        [found.rotation_share.value, found.neighbour_overlap.value, found.cka.value], 1, atol=1e-3
    )
    assert found.instability.max() < 1e-4
    assert found.outlying_runs == []
    assert "nothing real has changed" in wording.headline(found)


def test_two_runs_give_scipys_procrustes_and_the_textbook_cka_and_overlap():
    runs = reruns(2, noise=0.4)
    found = measure_stability(runs)
    a, b = (run.vectors.astype(float) for run in runs)
    centring = np.eye(len(a)) - 1 / len(a)
    k, m = (centring @ each @ each.T @ centring for each in (a, b))
    shared = [len(set(x) & set(y)) for x, y in zip(plain_neighbours(a), plain_neighbours(b), strict=True)]
    assert found.rotation_share.value == pytest.approx(share_after_aligning_to_the_first(runs))
    assert found.cka.value == pytest.approx((k * m).sum() / np.linalg.norm(k) / np.linalg.norm(m))
    assert_allclose(found.item_overlap, np.array(shared) / 10, atol=1e-6)
    assert np.isnan(found.cka.low)


def test_joint_alignment_favours_no_run_and_leaves_no_more_than_aligning_to_one():
    runs = reruns(5, noise=0.8)
    share = measure_stability(runs).rotation_share.value
    assert 0 < share - share_after_aligning_to_the_first(runs) < 0.01
    assert measure_stability(runs[::-1]).rotation_share.value == pytest.approx(share, abs=1e-5)


def test_unrelated_runs_read_as_chance():
    rng = np.random.default_rng(0)
    found = measure_stability([Embeddings(ids(600), rng.standard_normal((600, 8))) for _ in range(4)])
    assert found.neighbour_overlap.chance == 10 / 599
    for reading in (found.rotation_share, found.neighbour_overlap, found.cka):
        assert reading.value == pytest.approx(reading.chance, abs=0.02)
    assert np.median(found.instability) == pytest.approx(1, abs=0.08)
    assert "rotation explains only" in wording.headline(found)


def test_the_interval_over_runs_covers_the_long_run_value():
    vectors = base_vectors(80, 4)
    trials = [
        measure_stability([rerun(vectors, 5 * trial + run, 0.3) for run in range(5)]).neighbour_overlap
        for trial in range(100)
    ]
    truth = np.mean([trial.value for trial in trials])
    assert np.mean([trial.low <= truth <= trial.high for trial in trials]) >= 0.9
    assert np.mean([trial.high - trial.low for trial in trials]) < 10 * np.std(
        [trial.value for trial in trials]
    )


def test_the_noisy_items_are_the_least_stable():
    noise = np.where(np.arange(400) % 20 == 0, 1.5, 0.05)[:, None]
    found = measure_stability(reruns(5, noise))
    assert set(np.argsort(found.instability)[-20:]) == set(range(0, 400, 20))


def test_only_the_run_with_more_noise_is_flagged():
    runs = reruns(6, noise=0.2)
    assert measure_stability(runs).outlying_runs == []
    runs[3] = rerun(base_vectors(), 3, noise=0.6)
    found = measure_stability(runs)
    assert found.outlying_runs == [3]
    assert next(wording.notes(found)).startswith("Run 4 stands apart")


def test_the_projection_keeps_what_it_says():
    vectors = base_vectors()
    variances = np.linalg.eigvalsh(np.cov(vectors.T))
    found = measure_stability([rerun(vectors, seed) for seed in range(2)])
    assert found.variance_kept == pytest.approx(variances[-2:].sum() / variances.sum(), abs=1e-5)
    assert_array_equal(measure_stability(reruns(2, 0.1, dim=2)).basis, np.eye(2))


@pytest.mark.parametrize(("n", "dim"), [(20, 3), (161, 2), (700, 16)])
def test_neighbours_are_exact_across_tiles(n, dim, monkeypatch):
    monkeypatch.setattr("evalcore.metrics.top_items.TILE_ITEMS", 160)
    run = rerun(base_vectors(n, dim), 0)
    found = neighbours.nearest(SharedItems.of([run]), 0, np.arange(n))
    assert_array_equal(found, plain_neighbours(run.vectors.astype(float)))


def test_neighbours_in_a_narrow_cone_are_beyond_float32_cosines_and_still_exact():
    angles = np.random.default_rng(0).uniform(0, 0.05, 300)
    run = Embeddings(ids(300), np.column_stack([np.cos(angles), np.sin(angles)]))
    units = neighbours.unit_length(run.vectors.astype(float))
    expected = KDTree(units).query(units, 11)[1][:, 1:]
    assert (
        neighbours.overlap(neighbours.nearest(SharedItems.of([run]), 0, np.arange(300)), expected).mean()
        > 0.999
    )


def test_equal_vectors_tie_the_same_way_in_every_run():
    vectors = np.repeat(base_vectors(12), 25, axis=0)
    runs = [shuffled_rows(rerun(vectors, seed), seed) for seed in range(3)]
    assert measure_stability(runs).neighbour_overlap.value == 1


def test_a_large_catalogue_is_sampled_says_so_and_needs_no_square_matrix(monkeypatch):
    runs = reruns(2, noise=0.2, n=6_000)
    whole = measure_stability(runs).neighbour_overlap.value
    monkeypatch.setattr(neighbours, "_MOST_PAIRS", 1_000**2)
    tracemalloc.start()
    found = measure_stability(runs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000**2 / 3
    assert len(found.queries) == 2_000
    assert found.neighbour_overlap.value == pytest.approx(whole, abs=0.01)
    assert "random sample of 2,000 items (seed 0)" in list(wording.notes(found))[-1]


def test_a_sample_is_spread_over_the_rows_and_ignores_their_order():
    item_ids = ids(5_000)
    places = sample_places(item_ids, 500)
    assert np.histogram(places, 5, (0, 5_000))[0].min() > 70
    assert set(item_ids[::-1][sample_places(item_ids[::-1], 500)]) == set(item_ids[places])


@pytest.mark.parametrize("vectors", [np.zeros((30, 3)), np.ones((30, 3)), base_vectors(30, 1) * 1e30])
def test_degenerate_runs_are_called_identical_without_a_warning(vectors):
    with np.errstate(all="raise"):
        found = measure_stability([Embeddings(ids(30), vectors)] * 3)
    assert "identical" in wording.headline(found)
    assert found.instability.max() < 1e-12


def test_one_run_and_few_common_items_are_explained():
    run = rerun(base_vectors(), 0)
    with pytest.raises(InputError, match=r"only one run.*another seed"):
        measure_stability([run])
    with pytest.raises(InputError, match=r"only 5 items in common.*spell its ids"):
        measure_stability([run, Embeddings(ids(795)[395:], run.vectors)])
    notes = " ".join(wording.notes(measure_stability([run, Embeddings(ids(770)[370:], run.vectors)])))
    assert "740 more are missing" in notes
    assert "30 common items are few for 8 dimensions" in notes
