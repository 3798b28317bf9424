"""No score or model may collapse on a runaway row or in odd units, and ordinary vectors go through untouched."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Embeddings
from evalcore.domain.coverage import covering_vectors
from evalcore.models import CLASSIFIERS, retrain_classify, retrain_recommend
from evalcore.scores import KERNEL_METHODS, score_classify, score_recommend
from tests.planted import f1_of, make_shop, mean_metric

SHOP = make_shop()
RUN = SHOP.vectors(noise=0.5)
FACTORS = {
    "one row times 1e6": np.append(1e6, np.ones(179)),
    "three rows far apart": np.append([1e3, 1e12, 1e30], np.ones(177)),
    "all times 1e30": np.full(180, 1e30),
    "all times 1e-30": np.full(180, 1e-30),
}


def ndcg(method, run):
    scorer = score_recommend if method in KERNEL_METHODS else retrain_recommend
    return mean_metric(scorer(method, run, SHOP.log_split))


def f1(method, run):
    scorer = score_classify if method in KERNEL_METHODS else retrain_classify
    return f1_of(scorer(method, run, SHOP.label_split), SHOP.label_split)


@pytest.mark.parametrize(
    ("score", "method"),
    [(ndcg, each) for each in (*KERNEL_METHODS, "dense")]
    + [(f1, each) for each in KERNEL_METHODS + CLASSIFIERS],
)
def test_scores_survive_runaway_rows_and_any_units(score, method):
    scores = {
        name: score(method, Embeddings(RUN.item_ids, RUN.vectors * factors[:, None]))
        for name, factors in FACTORS.items()
    }
    # Rounding alone moves a tower's score by 2%; a collapse loses a third.
    tolerance = 0.08 if method == "dense" else 0.03
    assert scores == pytest.approx(dict.fromkeys(FACTORS, score(method, RUN)), rel=tolerance)


@pytest.mark.parametrize(
    "lengths",
    [np.geomspace(1e-4, 1e4, 180), np.repeat([0, 1], [178, 2]), np.repeat([1e-6, 1], [150, 30])],
    ids=["a heavy tail", "mostly zero", "mostly untrained"],
)
def test_vectors_with_no_runaway_row_are_left_as_they_are(lengths):
    run = Embeddings(RUN.item_ids, RUN.vectors * lengths[:, None])
    assert_array_equal(covering_vectors(run, run.item_ids)[0], run.vectors)


def test_a_runaway_row_keeps_its_direction_and_gets_the_median_length():
    run = Embeddings(list("abcde"), [[1, 0], [0, 4], [5, 0], [0, 6], [3e6, -4e6]])
    assert_array_equal(covering_vectors(run, run.item_ids)[0], [[1, 0], [0, 4], [5, 0], [0, 6], [3, -4]])
    assert run.vectors[-1, 0] == 3e6
