import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError
from evalcore.features.derive.recipe import Recipe, recipes_of, usual_recipes
from evalcore.features.derive.transform import fit_transform
from tests.planted import rotation


def run_of(vectors, first=0):
    return Embeddings([f"i{row}" for row in range(first, first + len(vectors))], np.asarray(vectors))


def derived(*runs, **steps):
    return fit_transform(runs, Recipe(**steps)).of_runs(runs)[1]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def test_each_step_by_hand():
    run = run_of([[2.54, -1.0, 0.0], [0.029, 0.5, -0.011]])
    assert_array_equal(derived(run, truncate=2), run.vectors[:, :2])
    assert_array_equal(derived(run, precision="binary"), [[1, -1, -1], [1, 1, -1]])
    assert_allclose(derived(run, precision="int8"), [[2.54, -1, 0], [0.02, 0.5, -0.02]], rtol=1e-6)
    assert [Recipe(precision=name).n_bytes(9) for name in ("float32", "int8", "binary")] == [36, 9, 2]


def test_a_new_item_beyond_the_range_is_shortened_and_does_not_wrap():
    transform = fit_transform([run_of([[1.0], [-0.5]])], Recipe(precision="int8"))
    assert_allclose(transform.apply(np.float32([[3.0], [-3.0]])), [[1], [-1]], rtol=1e-6)


@pytest.mark.parametrize("n_items", [30, 300])
def test_pca_recovers_a_planted_low_rank_table_that_truncation_loses(n_items):
    planted = noise(n_items, 4) * [8, 4, 2, 1]
    run = run_of(planted @ rotation(48)[:4] + 100)
    centred = planted - planted.mean(axis=0)
    kept, cut = derived(run, pca=4), derived(run, truncate=4)
    assert_allclose(kept @ kept.T, centred @ centred.T, atol=0.01)
    assert cut.var(axis=0).sum() < 0.3 * centred.var(axis=0).sum()


@pytest.mark.parametrize("n_items", [12, 200])
def test_pca_equals_scikit_learns(n_items):
    from sklearn.decomposition import PCA

    vectors = noise(n_items, 16) * np.arange(1, 17) + 3
    expected = PCA(5, svd_solver="full").fit_transform(vectors)
    assert_allclose(derived(run_of(vectors), pca=5), expected, atol=1e-3)


def test_binary_neighbours_are_as_far_as_faiss_finds_them():
    import faiss

    vectors = noise(300, 64)
    codes = np.empty((300, 8), np.uint8)
    faiss.real_to_binary(vectors.size, faiss.swig_ptr(vectors), faiss.swig_ptr(codes))
    index = faiss.IndexBinaryFlat(64)
    index.add(codes)
    distances, neighbours = index.search(codes, 10)
    signs = derived(run_of(vectors), precision="binary")
    ours = (64 - signs @ signs.T) / 2
    assert_array_equal(np.sort(ours)[:, :10], distances)
    assert_array_equal(np.take_along_axis(ours, neighbours, 1), distances)


def test_int8_keeps_the_true_neighbours_as_well_as_faiss_does():
    import faiss

    vectors = noise(500, 32)
    index = faiss.IndexScalarQuantizer(32, faiss.ScalarQuantizer.QT_8bit_uniform)
    index.train(vectors)
    index.add(vectors)
    true, theirs = faiss.knn(vectors, vectors, 10)[1], index.search(vectors, 10)[1]
    ours = faiss.knn(vectors, derived(run_of(vectors), precision="int8"), 10)[1]

    def shared(one, other):
        return (one[:, :, None] == other[:, None, :]).any(axis=2).mean()

    assert 1 > shared(ours, true) > shared(theirs, true) - 0.005
    assert shared(ours, theirs) > 0.97


def test_joined_parts_weigh_alike_whatever_their_scale_offset_and_order():
    left, right = run_of(noise(50, 3)), run_of(noise(50, 20, seed=1))
    joined = derived(left, right)
    assert_allclose([np.square(part).sum(axis=1).mean() for part in np.hsplit(joined, [3])], 1, rtol=1e-5)
    moved = Embeddings(right.item_ids[::-1], right.vectors[::-1] * 1e30 + 5e30)
    assert_allclose(derived(left, moved), joined, atol=1e-5)


def test_weights_scale_the_parts_and_truncation_keeps_the_first_of_each():
    runs = run_of(noise(50, 8)), run_of(noise(50, 4, seed=1))
    expected = derived(*runs)[:, [0, 1, 2, 3, 8, 9]] * [1, 1, 1, 1, 0.5, 0.5]
    assert_allclose(derived(*runs, truncate=6, weights="1,0.5"), expected, atol=1e-6)


def test_a_join_keeps_the_items_that_one_side_lacks():
    runs = run_of([[1], [3]]), run_of([[10], [30]], first=1)
    item_ids, vectors = fit_transform(runs, Recipe()).of_runs(runs)
    assert list(item_ids) == ["i0", "i1", "i2"]
    assert_allclose(vectors, [[-1, 0], [1, -1], [0, 1]])


def test_runs_with_no_item_in_common_are_not_joined():
    with pytest.raises(InputError, match="share no item"):
        derived(run_of([[1], [3]]), run_of([[1], [3]], first=2))


def test_each_width_is_made_at_each_precision():
    made = [" ".join(recipe.words) for recipe in recipes_of([8], [4, 4], True, True)]
    assert made == ["truncate-8 int8", "truncate-8 binary", "pca-4 int8", "pca-4 binary"]


@pytest.mark.parametrize(("n_items", "width"), [(1000, 384), (1000, 1), (1000, 3), (5, 64)])
def test_the_usual_sizes_fit_and_are_smaller(n_items, width):
    recipes = usual_recipes(n_items, width)
    assert len(set(recipes)) == len(recipes) >= 2
    for recipe in recipes:
        recipe.require_fit("a", n_items, width)
        assert recipe.n_bytes(width) < 4 * width
