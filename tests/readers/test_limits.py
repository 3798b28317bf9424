import bz2
import gzip
import io
import json
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest

from evalcore.readers import limits
from tests.readers.forms import npy, parquet, saved, xlsx, zipped


def npy_header(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return saved(lambda sink: np.lib.format.write_array_header_1_0(sink, header))


def test_the_limits_lie_above_what_users_bring():
    assert limits.MAX_ITEMS > 5_000_000
    assert limits.MAX_DIMENSIONS > 16_384
    assert limits.MAX_ROWS > 100_000_000


@pytest.mark.parametrize(
    "data",
    [
        npy_header((10**6, 10**4)) + bytes(64),
        zipped({"vectors.npy": npy_header((10**6, 10**4))}),
        b"1000000000 300\nthe 0.5 0.25\n",
        b"1000000000 300\nthe " + bytes(1200),
    ],
    ids=["npy", "npz", "word2vec text", "word2vec binary"],
)
def test_a_header_that_claims_more_than_the_file_holds_is_refused(data, refusal):
    assert "header promises" in refusal(data)


def test_safetensors_and_parquet_that_are_cut_short_are_refused(refusal):
    header = json.dumps(
        {"w": {"dtype": "F32", "shape": [10**6, 10**3], "data_offsets": [0, 4 * 10**9]}}
    ).encode()
    assert "cut short" in refusal(struct.pack("<Q", len(header)) + header + bytes(16))
    assert "cut short" in refusal(parquet(id=["a"], v=[[1.0]])[:-20])


def test_too_many_dimensions_are_refused(refusal):
    assert "65,537 dimensions, and the limit is 65,536" in refusal(npy(np.zeros((1, 65_537), np.int8)))


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("MAX_FILE_BYTES", b"a 0.5 1\n" * 200),
        ("MAX_UNPACKED_BYTES", gzip.compress(b"a" * 2000)),
        ("MAX_UNPACKED_BYTES", zipped({"a.csv": "a" * 2000})),
        ("MAX_ROWS", parquet(user=[1] * 2000, item=[1] * 2000)),
        ("MAX_ITEMS", npy(np.ones((2000, 2)))),
    ],
    ids=["file", "gzip", "zip", "rows", "items"],
)
def test_a_file_past_a_limit_is_refused_with_that_limit(limit, data, monkeypatch, refusal):
    monkeypatch.setattr(limits, limit, 1000)
    assert "the limit is 1,000" in refusal(data, row_numbers=True)


def test_a_bomb_is_refused_by_its_ratio_long_before_the_limit_of_size(refusal):
    assert "over 1,100 times its size" in refusal(bz2.compress(bytes(1 << 22)) * 2000)


def test_a_far_cell_that_is_only_formatted_takes_no_room(reading):
    far = b'<row r="999999"><c r="XFD999999" s="0"/></row><row r="1048576" ht="9"></row></sheetData>'
    with zipfile.ZipFile(io.BytesIO(xlsx(pd.DataFrame({"item": ["a"], "title": ["b"]})))) as book:
        data = zipped({name: book.read(name).replace(b"</sheetData>", far) for name in book.namelist()})
    assert list(reading(data).catalogue.item_ids) == ["a"]


def test_deep_nesting_is_refused(refusal):
    packed = b"a 0.5 1\n"
    for _ in range(4):
        packed = gzip.compress(packed)
    assert "archives inside one another" in refusal(packed)
    assert "nest" in refusal('{"a":' * 100_000 + "1" + "}" * 100_000)
    assert "nest" in refusal('[{"id": 1, "v":' + "[" * 50 + "]" * 50 + "}]")


def test_a_small_file_that_would_fill_the_memory_is_refused_before_it_does(monkeypatch, refusal):
    monkeypatch.setattr(limits, "free_memory", lambda: 20 << 20)
    sparse = {"type": 0, "size": 60_000, "indices": [1], "values": [1.0]}
    with zipfile.ZipFile(io.BytesIO(xlsx(pd.DataFrame({"item": ["a"], "title": ["b"]})))) as book:
        far_cell = zipped(
            {name: book.read(name).replace(b'r="B2"', b'r="XFD999999"') for name in book.namelist()}
        )
    for data in (
        parquet(id=np.arange(200), features=[sparse] * 200),
        parquet(user=np.zeros(2_000_000, np.int8), item=np.zeros(2_000_000, np.int8)),
        zipped({"a.csv": bytes(20 << 20)}),
        far_cell,
    ):
        assert len(data) < 100_000
        assert "of memory" in refusal(data)
