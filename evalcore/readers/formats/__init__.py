"""Any file, archive, folder of parts or Python data, decoded into one table."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers.columns import python_column, vector_column, whole
from evalcore.readers.formats.archives import members
from evalcore.readers.formats.arrays import table_of_array
from evalcore.readers.formats.arrow import table_of_arrow
from evalcore.readers.formats.delimited import id_lines
from evalcore.readers.formats.json_records import table_of_value
from evalcore.readers.formats.nesting import unnested
from evalcore.readers.formats.shards import add_columns_of_names, are_slices, joined, without_descriptions
from evalcore.readers.formats.table import binary_format, text_format
from evalcore.readers.formats.word2vec import require_fitting_header
from evalcore.readers.options import AnyKind, Kind, ReadOptions, Remarks, choose_part, listed
from evalcore.readers.source import Source, errors_named
from evalcore.readers.table import INDEX, RawTable, named
from evalcore.readers.text import as_utf8

# What Snowflake, Spark, DuckDB and BigQuery call columns that came with no names.
_MADE_UP_NAME = re.compile(r"(?:_COL_|_c|column|[a-z0-9]+_field_)\d+|f\d+_")


def as_source(given: Any) -> Any:
    """Paths and open files as a ``Source``; Python data as it is."""
    if isinstance(given, str | Path):
        return Source.at(given)
    if isinstance(given, io.IOBase) and isinstance(content := given.read(), bytes | str):
        name = str(getattr(given, "name", "data"))
        return Source(name, content.encode() if isinstance(content, str) else content)
    return given


def name_of(given: Any) -> str:
    return given.name if isinstance(given, Source) else f"The {type(given).__name__}"


def decode(given: Any, kind: AnyKind | None, options: ReadOptions) -> RawTable:
    """One table from a file, an archive, a folder of parts or Python data. ``kind`` settles look-alikes."""
    kind = "log" if kind == "rankings" else "catalogue" if kind == "scores" else kind
    with errors_named(name_of(given)):
        if not isinstance(given, Source):
            return unnested(_decode_object(given, options), options)
        inside = members(given)
        if inside == [given]:
            table = unnested(_decode_file(given, kind, options), options)
            is_unnamed = options.header is None and all(map(_MADE_UP_NAME.fullmatch, table.columns))
            return replace(table, has_header=False) if is_unnamed else table
        files = without_descriptions(inside)
        is_chosen = options.part in [file.name for file in inside]
        if not is_chosen and (one := _one_table(files, given, kind, options)) is not None:
            others = [file.name for file in inside if file not in files]
            return replace(one, notes=(*one.notes, f"Passed over {listed(others)}.")) if others else one
        chosen = choose_part([file.name for file in inside], "files", options)
        return decode(next(file for file in inside if file.name == chosen), kind, options)


def _one_table(
    files: list[Source], folder: Source, kind: Kind | None, options: ReadOptions
) -> RawTable | None:
    """The files as one table, unless they are different tables. A ``Source`` with parts is known to be one."""
    files = [file for file in files if file.size] or files
    if len(files) == 1:
        return decode(files[0], kind, options)
    endings = {file.base_name.rpartition(".")[2] for file in files if "." in file.base_name}
    if len(endings) > 1 and not folder.parts:
        return None
    add_columns_of_names(tables := [decode(file, kind, options) for file in files], files, kind)
    tables = [table for table in tables if len(table) or table.flaws] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    return joined(tables) if folder.parts or are_slices(tables) else None


def decode_id_list(source: Source, count: int, encoding: str | None, remarks: Remarks) -> pa.Array | RawTable:
    """The ids of a file with one a line, or else the table that holds them. ``count`` ids are expected."""
    inside = members(source)
    is_text = len(inside) == 1 and not binary_format(inside[0])
    if is_text and (lines := id_lines(inside[0], count, encoding, remarks)) is not None:
        return lines
    # TensorBoard's metadata has a header exactly when it has several columns.
    header = True if is_text and "meta" in inside[0].name.lower() else None
    return decode(source, "catalogue", ReadOptions(header=header, encoding=encoding))


def _decode_file(source: Source, kind: Kind | None, options: ReadOptions) -> RawTable:
    if binary := binary_format(source):
        return binary(source, options, kind)
    if kind in (None, "embeddings"):
        require_fitting_header(source)
    text, notes = as_utf8(source, options.encoding)
    table = text_format(text, kind, options.delimiter)(text, options, kind)
    return replace(table, notes=notes + table.notes)


def _decode_object(given: Any, options: ReadOptions) -> RawTable:
    if isinstance(given, pd.DataFrame | pd.Series):
        return _decode_frame(pd.DataFrame(given))
    given = getattr(given, "wv", given)
    if hasattr(given, "index_to_key"):
        columns = {"item": python_column(given.index_to_key), "embedding": vector_column(given.vectors)}
        return RawTable(columns, exact_ids=True)
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "schema"):
        return table_of_arrow(pa.table(given))
    if isinstance(given, Mapping | list | tuple):
        return table_of_value(given, options)
    if hasattr(given, "__array__"):
        array = np.asarray(given.detach().cpu().float() if hasattr(given, "detach") else given)
        # ml_dtypes' bfloat16 is no numeric kind to NumPy.
        return table_of_array(array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
    raise InputError("It cannot be read. Pass a path, a DataFrame, an array, (ids, array) or KeyedVectors.")


def _decode_frame(frame: pd.DataFrame) -> RawTable:
    index = frame.index
    has_ids = any(index.names) or not index.equals(pd.RangeIndex(len(frame)))
    levels = [index.get_level_values(level) for level in range(index.nlevels)] if has_ids else []
    headings = [INDEX if level.name is None else level.name for level in levels] + list(frame.columns)
    columns = [whole(python_column(column)) for column in (*levels, *(column for _, column in frame.items()))]
    return table_of_arrow(pa.table(named(headings, columns)))
