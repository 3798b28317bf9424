import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from evalcore.domain import Embeddings
from evalcore.features.stability.drift import maps
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.tasks.table import TASKS
from tests.features.stability.runs import base_vectors, ids, rerun, shuffled_rows
from tests.planted import make_shop

SHOP = make_shop()


def test_the_pca_map_is_the_top_two_singular_directions():
    vectors = base_vectors()
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    drawn = maps.pca_map(Embeddings(ids(400), vectors))
    assert_allclose(abs(drawn.points - drawn.points.mean(axis=0)), abs(left[:, :2] * sizes[:2]), atol=1e-4)
    assert drawn.variance_kept == pytest.approx((sizes[:2] ** 2).sum() / (sizes**2).sum())


def test_a_large_map_draws_the_same_spread_out_sample_on_both_sides(monkeypatch):
    monkeypatch.setattr(maps, "MOST_MAP_ITEMS", 100)
    runs = rerun(base_vectors(), 0), shuffled_rows(rerun(5 * base_vectors(), 1))
    left, right = maps.align_maps(*map(maps.pca_map, runs))
    assert len(left.item_ids) == 100
    assert 35 < left.item_ids.isin(ids(200)).sum() < 65
    assert_allclose(left.points, right.points, atol=1e-4)


@pytest.mark.parametrize("dim", [2, 32])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_vectors_that_differ_by_rounding_are_laid_out_once_and_no_others_are_merged(dim, scale):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(300, dim))
    vectors[:100] = vectors[0] + 1e-7 * rng.normal(size=(100, dim))
    vectors = (scale * vectors).astype(np.float32)
    assert len(np.unique(vectors, axis=0)) > 205
    distinct, place = maps.distinct_vectors(vectors)
    assert len(distinct) == 201
    assert_allclose(distinct[place], vectors, atol=1e-5 * scale)


@pytest.mark.slow
def test_umap_keeps_planted_groups_together_and_equal_vectors_in_one_place():
    vectors = SHOP.vectors(noise=0.2).vectors
    vectors[6] = vectors[0] + 1e-7
    points = maps.umap_map(Embeddings(SHOP.item_ids, vectors)).points
    nearest = KDTree(points).query(points, 6)[1]
    assert (SHOP.groups[nearest] == SHOP.groups[:, None]).mean() > 0.95
    assert (points[6] == points[0]).all()


def test_errors_land_on_the_items_that_were_missed():
    split = SHOP.label_split
    truth = split.labels[split.test]
    errors = TASKS["classify"].item_error.by_item(
        ClassifyOutcome(np.where(truth == 2, 0, truth), truth >= 0), split
    )
    assert set(errors.index) == set(split.item_ids[split.test.ravel()])
    assert (errors == (SHOP.catalogue.column("label", errors.index) == "group 2")).all()

    split = SHOP.log_split
    last = split.test.targets == split.test.targets[0]
    errors = TASKS["recommend"].item_error.by_item(
        RecommendOutcome(last * 179, np.ones(len(last), int), last), split
    )
    assert errors[errors > 0].to_dict() == {split.item_ids[split.test.targets[0]]: 1}
