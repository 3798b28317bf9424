"""What holds for every entry of the table of formats."""

import ast
import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

import evalcore
from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source, read
from evalcore.readers.formats.table import FORMATS, binary_format, text_format
from tests.readers.forms import FORMS, zipped

IDS = ["a1", "b2", "c3"]
VECTORS = np.array([[0.5, -1.25, 2.5], [0.25, 3.5, -0.75], [1.5, 0.125, -2.25]], np.float32)


def written(form):
    return next(iter(FORMS[form](IDS, VECTORS).values()))


READABLE_SAMPLES = {
    "parquet": written("parquet, list"),
    "arrow": written("arrow file"),
    "npy": written("npy"),
    "safetensors": written("safetensors"),
    "xlsx": written("xlsx"),
    "npz": written("npz"),
    "ann": np.array([3, 3], "<i4").tobytes() + VECTORS.tobytes(),
    "binary": written("word2vec binary"),
    "json": written("json, records").encode(),
    "lines": written("word2vec text").encode(),
    "delimited": written("csv").encode(),
}
# Each with a phrase of its remedy.
REFUSED_SAMPLES = {
    "empty": (b"", "export finished"),
    "fasttext model": (b"\xba\x16\x4f\x2f" + bytes(60), ".vec"),
    "other workbook": (zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), ".xlsx"),
    "pickle": (pickle.dumps([0.5]), "np.save"),
    "hdf5": (b"\x89HDF\r\n\x1a\n" + bytes(60), "np.save"),
    "lfs pointer": (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
    "web page": (b"\n<!DOCTYPE html><html></html>", "raw file"),
    "python records": (b"{'asin': 'B0', 'price': 1.5}\n", "not JSON"),
    "other archive": (b"a.csv".ljust(257, b"\0") + b"ustar\0" + bytes(249), "Unpack it"),
    "an Avro file": (b"Obj\x01\x04\x14avro.codec", "Avro"),
    "an ORC file": (b"ORC\x11\0\0", "ORC"),
    "a SQLite database": (b"SQLite format 3\0\x10", "SQLite"),
    "a DuckDB database": (b"\x8b\x1c\x07\xf5\x99\x10\x03\x11DUCK@\0\0", "DuckDB"),
    "a FAISS index": (b"IxF2\x04\0\0\0" + bytes(30), "FAISS"),
    "a GGUF model": (b"GGUF\x03\0\0\0", "GGUF"),
    "a MATLAB file": (b"MATLAB 5.0 MAT-file", "MATLAB"),
    "a PDF document": (b"%PDF-1.7\n", "PDF"),
}
SAMPLES = READABLE_SAMPLES | {"refuse": REFUSED_SAMPLES["pickle"][0]}
READABLE = list(READABLE_SAMPLES)


def test_every_format_has_a_sample():
    assert FORMATS.keys() <= {binary_format(Source("data", sample)) for sample in SAMPLES.values()}


@pytest.mark.parametrize("expected", SAMPLES)
def test_a_format_is_recognised_by_its_content_under_any_name(expected):
    for name in ("data", "data.csv", "data.npy"):
        source = Source(name, SAMPLES[expected])
        assert (binary_format(source) or text_format(source, None)).__name__.endswith(expected)


@pytest.mark.parametrize("name", READABLE)
def test_a_format_reads_alike_from_disk_from_memory_and_packed(name, tmp_path):
    data, path = SAMPLES[name], tmp_path / "vectors"
    path.write_bytes(data)
    packings = (data, gzip.compress(data), zipped({"vectors": data}))
    for source in (path, *(Source("upload", packed) for packed in packings)):
        (run,) = read(source, options=ReadOptions(ids=IDS)).runs
        assert list(run.item_ids) == IDS
        assert np.array_equal(run.vectors, VECTORS)


@pytest.mark.parametrize("name", READABLE)
def test_a_file_that_is_cut_short_is_refused_by_name(name):
    with pytest.raises(InputError, match=r"^half: "):
        read(Source("half", SAMPLES[name][:-12]), options=ReadOptions(ids=IDS))


@pytest.mark.parametrize("name", REFUSED_SAMPLES)
def test_a_refusal_gives_the_remedy_whatever_the_file_was_meant_to_hold(name, refusal):
    data, remedy = REFUSED_SAMPLES[name]
    for kind in (None, "embeddings", "log", "catalogue"):
        assert remedy in refusal(data, kind)


def test_no_module_outside_the_formats_imports_one_of_them():
    root = Path(evalcore.__file__).parent
    files = map(Source, SAMPLES, SAMPLES.values())
    own = {(binary_format(file) or text_format(file, None)).__module__ for file in files}
    imports = {
        (path.name, node.module)
        for path in root.rglob("*.py")
        if path.parent != root / "readers" / "formats" and "readers.formats" in path.read_text("utf-8")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module in own
    }
    assert not imports
