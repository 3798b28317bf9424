"""The compiled counts against their NumPy oracle, on other processors, and when they fail."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.metrics import compiled_counts, plain_counts, ranks
from evalcore.metrics.item_lists import ItemLists


def problem(dim, n_cases=61, n_items=203):
    """Fractional values, so that rounding matters, and every vector twice."""
    rng = np.random.default_rng(dim)
    queries, items = (rng.standard_normal((rows, dim), np.float32) for rows in (n_cases, n_items))
    targets = rng.integers(n_items, size=n_cases, dtype=np.int32)
    return queries, np.vstack([items, items]), np.ones(2 * n_items, bool), targets


def counted(counts, queries, items, covered, targets):
    bars = counts.listed_scores(queries, items, covered, np.arange(len(targets)), targets)
    return counts.count_all(queries, items, covered, np.arange(len(targets)), bars)


@pytest.mark.parametrize("counts", [compiled_counts, plain_counts])
@pytest.mark.parametrize("dim", [2, 7, 32, 129])
def test_counts_equal_those_in_double_precision(counts, dim):
    queries, items, _, targets = arrays = problem(dim)
    scores = queries.astype(float) @ items[:203].T.astype(float)
    above = 2 * (scores > scores[np.arange(61), targets][:, None]).sum(axis=1)
    assert_array_equal(counted(counts, *arrays), (above, np.full(61, 2)))
    everything = ItemLists.of(*np.divmod(np.arange(61 * 406), 406))
    assert_array_equal(ranks.full_ranks(*arrays, recall_set=everything), (above, np.full(61, 2)))


def test_both_agree_on_missing_and_extreme_vectors():
    queries, items, covered, targets = arrays = problem(5)
    items[targets[:3], 0], covered[targets[3:6]] = (np.nan, np.inf, -np.inf), False
    queries[7], queries[8] = 0, np.nan
    assert_array_equal(counted(compiled_counts, *arrays), counted(plain_counts, *arrays))
    listed = queries, items, covered, *np.divmod(np.arange(0, 61 * 406, 3), 406)
    assert_allclose(compiled_counts.listed_scores(*listed), plain_counts.listed_scores(*listed), atol=1e-5)


@pytest.mark.parametrize("excluded", [None, ItemLists.of(np.arange(61), np.full(61, 405))])
def test_a_target_that_does_not_tie_with_itself_is_announced_and_ranked_again(monkeypatch, excluded):
    arrays, exact = problem(32), compiled_counts.listed_scores
    expected = ranks.full_ranks(*arrays, excluded)
    monkeypatch.setattr(compiled_counts, "listed_scores", lambda *given: np.nextafter(exact(*given), 99))
    with pytest.warns(RuntimeWarning, match="failed to tie 61 targets"):
        assert_array_equal(ranks.full_ranks(*arrays, excluded), expected)
    monkeypatch.setattr(plain_counts, "count_all", compiled_counts.count_all)
    monkeypatch.setattr(plain_counts, "listed_scores", compiled_counts.listed_scores)
    with pytest.warns(RuntimeWarning), pytest.raises(ArithmeticError, match="do not tie"):
        ranks.full_ranks(*arrays, excluded)


def in_a_process(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="Every Arm processor fuses.")
@pytest.mark.slow
def test_a_process_without_fused_multiply_add_counts_exactly_as_numpy():
    # Items a rounding error apart, whose order any other arithmetic would change.
    script = """
import numpy as np
from evalcore.metrics import compiled_counts, plain_counts
rng = np.random.default_rng(0)
items = (rng.standard_normal(32) + 1e-7 * rng.standard_normal((200, 32))).astype(np.float32)
arrays = rng.standard_normal((50, 32), np.float32), items, np.ones(200, bool)
bars = compiled_counts.listed_scores(*arrays, np.arange(50), np.arange(50))
np.testing.assert_array_equal(bars, plain_counts.listed_scores(*arrays, np.arange(50), np.arange(50)))
arrays += np.arange(50), bars
np.testing.assert_array_equal(compiled_counts.count_all(*arrays), plain_counts.count_all(*arrays))
"""
    in_a_process(script, NUMBA_CPU_NAME="nehalem", NUMBA_CPU_FEATURES="")


def test_a_process_without_numba_still_scores():
    script = """
import sys
sys.modules["numba"] = None
from evalcore.scores import SCORES
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import make_shop, mean_metric
shop = make_shop()
print(mean_metric(RECOMMEND.evaluate(SCORES.named("kernel", "recommend"), shop.vectors(), shop.log_split)))
"""
    from evalcore.scores import SCORES
    from evalcore.tasks.recommend.task import RECOMMEND
    from tests.planted import make_shop, mean_metric

    done, shop = in_a_process(script), make_shop()
    assert "NumPy ranks instead" in done.stderr
    compiled = mean_metric(
        RECOMMEND.evaluate(SCORES.named("kernel", "recommend"), shop.vectors(), shop.log_split)
    )
    assert float(done.stdout) == pytest.approx(compiled, rel=1e-3)


def test_plain_keys_are_equal_for_equal_rows_only():
    keys = plain_counts.row_keys(np.array([[0, 1], [1, 0], [-0.0, 1]], np.float32))
    assert keys[0] == keys[2] != keys[1]
