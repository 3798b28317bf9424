"""Exact search against a full sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evalcore.metrics.exact_search import exact_search


@pytest.mark.parametrize(("n_queries", "n_items"), [(1, 3), (13, 2500)])
def test_ranks_and_the_best_items_equal_a_full_sort_with_many_ties(n_queries, n_items):
    rng = np.random.default_rng(0)
    queries, items = (rng.integers(-2, 3, (n, 7)).astype(np.float32) for n in (n_queries, n_items))
    cases, rows = rng.integers(n_queries, size=60), rng.integers(n_items, size=60)
    (above, tied), (_, top) = exact_search(queries, items, cases, rows, 10, cosine=False)
    scores = queries @ items.T
    assert_array_equal(above, (scores[cases] > scores[cases, rows, None]).sum(axis=1))
    assert_array_equal(tied, (scores[cases] == scores[cases, rows, None]).sum(axis=1))
    assert_array_equal(np.take_along_axis(scores, top[:, :n_items], 1), -np.sort(-scores)[:, :10])
    assert (top[:, n_items:] == -1).all()


def test_cosine_ignores_lengths_and_copies_tie_wherever_they_stand():
    rng = np.random.default_rng(0)
    items = rng.standard_normal((1100, 33), np.float32)
    items[[500, 1099]], items[7] = items[0] * np.float32([[2**70], [2**-70]]), 0
    first = np.zeros(1, int)
    (above, tied), (_, top) = exact_search(items[:1] * np.float32(1e30), items, first, first, 3)
    assert (above[0], tied[0], set(top[0])) == (0, 3, {0, 500, 1099})
