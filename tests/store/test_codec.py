import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Catalogue, Interactions
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.store.codec import read_value, write_value
from tests.jobs import toys


@dataclass(frozen=True)
class Inner:
    value: float


@dataclass(frozen=True)
class Outer:
    parts: dict[tuple[str, int], list[Inner]]
    missing: Inner | None


def written(value):
    write_value(value, sink := io.BytesIO())
    return sink.getvalue()


@pytest.mark.parametrize("dtype", ["bool", "int8", "int32", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (5,), (2, 3, 4)])
def test_an_array_comes_back_equal_and_writable(dtype, shape):
    array = np.asfortranarray(np.random.default_rng(0).integers(0, 3, shape).astype(dtype)).reshape(shape)
    back = read_value(written(array), np.ndarray)
    assert_array_equal(back, array, strict=True)
    assert back.flags.writeable


def test_nested_records_are_rebuilt_from_the_hint_with_no_class_name_on_disk():
    value = Outer({("a", 1): [Inner(float("inf")), Inner(np.float32(0.5))]}, None)
    assert read_value(written(value), Outer) == value
    assert not any(name in written(value) for name in (b"Inner", b"Outer", b"test_codec"))


def test_a_union_is_told_apart_by_its_fields():
    outcome = ClassifyOutcome(np.zeros((1, 2), np.int32), np.ones((1, 2), bool), details={"c": float("nan")})
    back = read_value(written(outcome), RecommendOutcome | ClassifyOutcome)
    assert isinstance(back, ClassifyOutcome)
    assert np.isnan(back.details["c"])


def test_a_table_keeps_text_gaps_and_its_index():
    index = pd.Index(["007", "NA", ""], name="item")
    frame = pd.DataFrame({"title": ["é", None, "=1"], "n": [1, 2, 3], "x": [0.5, np.nan, 1]}, index)
    pd.testing.assert_frame_equal(read_value(written(frame), pd.DataFrame), frame)


def test_inputs_keep_their_digests():
    for value, kind in ((toys.log(), Interactions), (toys.catalogue(), Catalogue)):
        assert read_value(written(value), kind).digest == value.digest


def test_results_are_compressed():
    assert len(written(np.ones(100_000, np.int32))) < 4_000


def test_an_arbitrary_object_is_refused_rather_than_pickled():
    with pytest.raises(TypeError, match="cannot store a set"):
        written({"ids": {1, 2}})
