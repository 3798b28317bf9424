import numpy as np
import pytest

from evalcore.domain import InputError
from evalcore.metrics.correction import effective_sample_size, popularity_weights


def test_a_case_weighs_one_over_its_targets_count_plus_one():
    weights = popularity_weights(np.array([0, 1, 3]), clip=100)
    assert weights / weights.sum() == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert effective_sample_size(weights) == pytest.approx(49 / 21)


def test_clipping_keeps_a_few_unseen_targets_from_taking_over():
    counts = np.append(np.full(995, 500), np.zeros(5, int))
    assert effective_sample_size(popularity_weights(counts, clip=100)) < 10
    assert effective_sample_size(popularity_weights(counts)) == pytest.approx(1000)


@pytest.mark.parametrize("clip", [0, 101, float("nan")])
def test_a_percentile_out_of_range_is_refused(clip):
    with pytest.raises(InputError, match="100 for no clipping"):
        popularity_weights(np.array([1]), clip)
