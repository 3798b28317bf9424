"""Recognise a file by its content, and decode it into a table."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import arrays, columnar, records, word2vec
from evalcore.readers.delimited import decode_delimited
from evalcore.readers.options import Kind, ReadOptions, choose_part
from evalcore.readers.source import Source, are_parts, blaming, members, open_zip, zip_format
from evalcore.readers.table import INDEX, Table, named, python_column, vector_column, whole
from evalcore.readers.text import as_utf8, first_lines
from evalcore.readers.workbook import decode_workbook

_SIGNATURES = {
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1|\xff\xff\xff\xff",
    "npy": rb"\x93NUMPY",
    "safetensors": rb"(?s).{5}\0\0\0\{",
    "fasttext model": rb"\xba\x16\x4f\x2f",
    "pickle": rb"\x80[\x02-\x05]|\(dp0\n|\(lp0\n|cnumpy\.",
    "other workbook": rb"\xd0\xcf\x11\xe0",
    "hdf5": rb"\x89HDF",
    "lfs pointer": rb"version https://git-lfs",
    "web page": rb"(?i)\s*<(!doctype|html|\?xml)",
}
_DECODERS: dict[str, Callable[[Source, ReadOptions], Table]] = {
    "parquet": lambda source, _: columnar.decode_parquet(source),
    "arrow": lambda source, _: columnar.decode_arrow(source),
    "npy": lambda source, _: arrays.decode_npy(source),
    "word2vec binary": lambda source, _: word2vec.decode_binary_vectors(source),
    "npz": arrays.decode_npz,
    "safetensors": arrays.decode_safetensors,
    "xlsx": decode_workbook,
}
_REFUSALS = {
    "empty": "It is empty. Check that the export finished.",
    "fasttext model": "It is a fastText model, not a table of vectors. Use the .vec file that fastText wrote with it.",
    "pickle": (
        "It is a pickle (.pkl, .pt or a saved model), and loading one can run code. Export the vectors with "
        "np.save('vectors.npy', tensor.detach().cpu().numpy()), frame.to_parquet('vectors.parquet') or "
        "model.wv.save_word2vec_format('vectors.txt')."
    ),
    "other workbook": "It is a workbook of another kind, or one with a password. Save it as plain .xlsx or CSV.",
    "hdf5": "It is an HDF5 file. Export the vectors with np.save('vectors.npy', file['name'][:]).",
    "lfs pointer": "It is a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.",
    "web page": "It is a web page or XML, not a table. Download the raw file, or export it as CSV.",
}


def as_source(given: Any) -> Any:
    """Paths and open files as a ``Source``; Python data as it is."""
    if isinstance(given, str | Path):
        return Source.at(given)
    if isinstance(given, io.IOBase) and isinstance(content := given.read(), bytes | str):
        return Source(
            str(getattr(given, "name", "data")), content.encode() if isinstance(content, str) else content
        )
    return given


def name_of(given: Any) -> str:
    return given.name if isinstance(given, Source) else f"The {type(given).__name__}"


def recognise(source: Source) -> str:
    """The name of a binary format, or ``text``."""
    head = source.head(4096)
    if head.startswith(b"PK\x03\x04"):
        with open_zip(source) as archive:
            return zip_format(archive.namelist()) or "text"
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return name
    return "word2vec binary" if word2vec.is_binary(head) else "text" if head else "empty"


def decode(given: Any, kind: Kind | None, options: ReadOptions) -> Table:
    """One table from a file, an archive, a folder of parts or Python data. ``kind`` settles look-alikes."""
    with blaming(name_of(given)):
        if not isinstance(given, Source):
            return _decode_object(given, options)
        inside = members(given)
        if inside == [given]:
            return _decode_file(given, kind, options)
        if len(inside) > 1 and are_parts(inside):
            return _joined([decode(part, kind, options) for part in inside if part.size])
        chosen = choose_part([member.name for member in inside], "files", options)
        return decode(next(member for member in inside if member.name == chosen), kind, options)


def _decode_file(source: Source, kind: Kind | None, options: ReadOptions) -> Table:
    format_name = recognise(source)
    if format_name in _REFUSALS:
        raise InputError(_REFUSALS[format_name])
    if format_name in _DECODERS:
        return _DECODERS[format_name](source, options)
    source, notes = as_utf8(source)
    lines = first_lines(source, 30)
    if records.is_json("\n".join(lines)):
        table = records.decode_json(source, options)
    elif kind in (None, "embeddings") and (shape := word2vec.text_shape(lines)):
        table = word2vec.decode_text_vectors(source, *shape)
    else:
        table = decode_delimited(source, kind, options)
    return replace(table, notes=notes + table.notes)


def _joined(parts: list[Table]) -> Table:
    parts = [part for part in parts if len(part) or part.flaws]
    if len({tuple(part.columns) for part in parts}) != 1:
        raise InputError("Its parts are empty or have different columns. Export the table again, in one go.")
    joined = pa.concat_tables([pa.table(part.columns) for part in parts], promote_options="permissive")
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    flaws = tuple(flaw for part in parts for flaw in part.flaws)
    return replace(parts[0], columns=named(joined.column_names, joined.columns), notes=notes, flaws=flaws)


def _decode_object(given: Any, options: ReadOptions) -> Table:
    given = (
        getattr(given, "wv", given)
        if not isinstance(given, pd.DataFrame | pd.Series)
        else given.pipe(pd.DataFrame)
    )
    if isinstance(given, pd.DataFrame):
        return _decode_frame(given)
    if hasattr(given, "index_to_key"):
        columns = {"item": python_column(given.index_to_key), "embedding": vector_column(given.vectors)}
        return Table(columns, exact_ids=True)
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "schema"):
        return columnar.table_of_arrow(pa.table(given))
    if isinstance(given, Mapping | list | tuple):
        return records.table_of_value(given, options)
    if hasattr(given, "__array__"):
        array = np.asarray(given.detach().cpu().float() if hasattr(given, "detach") else given)
        # ml_dtypes' bfloat16 is no numeric kind to NumPy.
        return arrays.table_of_array(array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
    raise InputError("It cannot be read. Pass a path, a DataFrame, an array, (ids, array) or KeyedVectors.")


def _decode_frame(frame: pd.DataFrame) -> Table:
    index = frame.index
    has_ids = any(index.names) or not index.equals(pd.RangeIndex(len(frame)))
    levels = [index.get_level_values(level) for level in range(index.nlevels)] if has_ids else []
    headings = [INDEX if level.name is None else level.name for level in levels] + list(frame.columns)
    columns = [whole(python_column(column)) for column in (*levels, *(column for _, column in frame.items()))]
    return columnar.table_of_arrow(pa.table(named(headings, columns)))
