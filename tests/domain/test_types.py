import numpy as np
import pandas as pd
import pytest

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions
from evalcore.domain.ordering import order_by
from evalcore.domain.ranges import quantile_ranges


@pytest.mark.parametrize(
    ("ids", "vectors", "message"),
    [
        (["a"], np.ones((2, 2)), "1 item ids for 2 vectors"),
        (["a", "a"], np.ones((2, 2)), "first: 'a'"),
        (["a", None], np.ones((2, 2)), "row 2"),
        (["a", "b"], [[1, 2], [np.inf, 0]], "first: 'b'"),
        (["a", "b"], [[1, 2], [1e300, 0]], "first: 'b'"),
        (["a", "b"], [[1, 2], [3]], "not a table of numbers"),
        (["a", "b"], [1, 2], "shape"),
    ],
)
def test_bad_vectors_are_refused_with_the_cause(ids, vectors, message):
    with pytest.raises(InputError, match=message):
        Embeddings(ids, vectors)


def test_arranging_follows_ids_and_marks_missing_items():
    vectors, covered = Embeddings(["a", "b"], [[1, 2], [3, 4]]).arranged(pd.Index(["b", "x", "a"]))
    assert vectors.tolist() == [[3, 4], [0, 0], [1, 2]]
    assert covered.tolist() == [True, False, True]


def test_the_digest_sees_one_changed_value_and_where_ids_divide():
    vectors = np.zeros((5000, 2))
    ids = [str(row) for row in range(5000)]
    before = Embeddings(ids, vectors).digest
    assert Embeddings(pd.Index(["x", *ids])[1:], np.asfortranarray(vectors)).digest == before
    vectors[3217, 1] = 1e-9
    assert Embeddings(ids, vectors).digest != before
    assert Embeddings(["ab", "c"], np.eye(2)).digest != Embeddings(["a", "bc"], np.eye(2)).digest


def test_runs_of_one_candidate_share_a_dimension():
    with pytest.raises(InputError, match="2, 3"):
        Candidate("mixed", (Embeddings(["a"], np.ones((1, 2))), Embeddings(["a"], np.ones((1, 3)))))


def test_repeated_events_collapse_and_are_counted():
    log = Interactions.from_events(["u", "u", "u", "v"], ["a", "a", "a", "a"], [1, 1, 2, 1])
    assert (len(log), log.n_collapsed) == (3, 1)


def test_a_logs_digest_ignores_row_order_and_time_unit():
    times = np.array([1_600_000_000, 1_600_000_001, 1_600_000_002])
    in_seconds = Interactions.from_events(["u", "v", "u"], ["a", "b", "c"], times)
    in_nanoseconds = Interactions.from_events(["u", "v", "u"], ["c", "b", "a"], times[::-1] * 10**9)
    assert in_seconds.digest == in_nanoseconds.digest


def test_an_empty_catalogue_column_counts_as_absent():
    catalogue = Catalogue(pd.DataFrame({"label": ["", None], "title": ["Tea", None]}, index=["a", "b"]))
    assert list(catalogue.table) == ["title"]


def test_ranges_keep_a_rare_value_apart_from_a_common_one():
    for values in ([1.0] * 9 + [5.0], [5.0] * 9 + [1.0]):
        ranges = quantile_ranges(np.array([*values, np.nan]), 4)
        assert ranges[0] != ranges[9]
        assert ranges[10] == -1


@pytest.mark.parametrize("largest", [3, 2**31, 2**63 - 1])
def test_packed_sorting_equals_lexsort_however_wide_the_columns(largest):
    rng = np.random.default_rng(0)
    columns = rng.choice(rng.integers(-largest, largest, 6), (4, 500))
    assert (columns[:, order_by(*columns)] == columns[:, np.lexsort(columns[::-1])]).all()
