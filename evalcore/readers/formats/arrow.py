"""Parquet, Arrow files and streams, and Arrow data in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evalcore.readers import limits, names
from evalcore.readers.columns import Column, is_list
from evalcore.readers.metadata import ORIGIN_KEY, origin_of, unpacked
from evalcore.readers.options import Kind
from evalcore.readers.source import Source, damaged
from evalcore.readers.table import INDEX, RawTable, named

_BATCH_VALUES = 1 << 18


def decode_parquet(source: Source, _: object, kind: Kind | None) -> RawTable:
    with source.open_arrow() as stream:
        # In nanoseconds, Spark's times before 1678 or after 2262 would wrap round.
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us")
        metadata = file.metadata
        groups = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        n_values = sum(each.column(place).num_values for each in groups for place in range(each.num_columns))
        _require_within_limits(file.schema_arrow, metadata.num_rows, kind, n_values)
        limits.require_at_most(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        limits.require_memory(max(unpacked, 8 * n_values))
        # Decoding a list column takes several times its size, so it is done a slice at a time.
        rows = max(1, _BATCH_VALUES * metadata.num_columns * metadata.num_rows // max(1, n_values))
        return _table_of_batches(file.iter_batches(min(rows, 1 << 16)), file.schema_arrow, n_values)


def decode_arrow(source: Source, _: object, kind: Kind | None) -> RawTable:
    from pyarrow.dataset import IpcFileFormat

    with source.open_arrow() as stream:
        if source.head(6) == b"ARROW1":
            reader, n_rows = pa.ipc.open_file(stream), IpcFileFormat().make_fragment(stream).count_rows()
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            reader = batches = pa.ipc.open_stream(stream)
            n_rows = 0  # A stream does not tell.
        _require_within_limits(reader.schema, n_rows, kind)
        limits.require_memory(2 * source.size)
        return _table_of_batches(batches, reader.schema)


def _require_within_limits(schema: pa.Schema, n_rows: int, kind: Kind | None, n_values: int = 0) -> None:
    limits.require_at_most(n_rows, limits.MAX_ROWS, "rows")
    limits.require_at_most(len(schema), limits.MAX_COLUMNS, "columns")
    limits.require_at_most(max(map(_depth, schema.types), default=0), limits.MAX_NESTING, "levels of nesting")
    vectors = list(filter(_is_vector, schema.types))
    is_long = any(names.is_known(name, "run", "candidate", "user") for name in schema.names)
    if not is_long and (kind in ("embeddings", "catalogue") or (vectors and not kind)):
        limits.require_at_most(n_rows, limits.MAX_ITEMS, "items")
    if len(vectors) == 1:
        mean_length = n_values // max(1, n_rows) - len(schema) + 1
        limits.require_shape((0, getattr(vectors[0], "list_size", mean_length)))


def _is_vector(data_type: pa.DataType) -> bool:
    return is_list(data_type) and pa.types.is_floating(data_type.value_type)


def table_of_arrow(table: pa.Table) -> RawTable:
    table = unpacked(table)
    columns = named(table.column_names, [_plain(column) for column in table.columns])
    index = _json_metadata(table.schema, b"pandas").get("index_columns")
    match index:
        # pandas stores an evenly spaced index as three numbers, even when it holds the ids.
        case [{"name": name, "start": int(start), "step": int(step)}] if name or (start, step) != (0, 1):
            if max(abs(start), abs(step)) < 1 << 40:
                columns = {str(name or INDEX): pa.array(start + step * np.arange(len(table))), **columns}
    return RawTable(columns, origin=origin_of(_json_metadata(table.schema, ORIGIN_KEY)))


class _VectorSink:
    """Gathers a column of float lists straight into one float32 block, so that it is never held twice."""

    def __init__(self, room: int) -> None:
        # Pages that are never written take no memory, so too much room costs nothing.
        self.values, self.used = np.empty(room, np.float32), 0
        self.lengths = [np.zeros(1, np.int64)]

    def append(self, lists: pa.Array) -> None:
        values = lists.flatten().cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
        if self.used + len(values) > len(self.values):
            raise damaged("it holds more values than its header says")
        self.values[self.used : self.used + len(values)] = values
        self.used += len(values)
        self.lengths.append(pc.list_value_length(lists).fill_null(0).to_numpy())

    def __iter__(self) -> Iterator[pa.Array]:
        yield pa.LargeListArray.from_arrays(np.cumsum(np.concatenate(self.lengths)), self.values[: self.used])


def _table_of_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema, n_values: int = 0) -> RawTable:
    """``n_values`` bounds the values in any one column, where the format tells it."""
    sinks: list[_VectorSink | list[pa.Array]] = [
        _VectorSink(n_values) if n_values and _is_vector(each) else [] for each in schema.types
    ]
    n_bytes = n_rows = checked = 0
    for batch in batches:
        limits.require_at_most(n_rows := n_rows + len(batch), limits.MAX_ROWS, "rows")
        batch.validate(full=True)
        # Repeated text and compressed buffers can unfold to far more than the header says.
        if (n_bytes := n_bytes + batch.get_total_buffer_size()) > checked + (1 << 26):
            limits.require_memory(checked := n_bytes)
        for sink, column in zip(sinks, batch.columns, strict=True):
            sink.append(column)
    if not n_rows:
        return RawTable({})
    columns = [pa.chunked_array(list(sink)) for sink in sinks]
    return table_of_arrow(pa.table(columns, schema.names, metadata=schema.metadata))


def _plain(column: Column) -> Column:
    """Without extensions, dictionaries and views of text, which few of Arrow's functions take."""
    return column if (plainer := _plainer(column.type)) == column.type else _plain(column.cast(plainer))


def _plainer(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(data_type):
        inner = _plainer(data_type.value_type)
        return inner if inner == data_type.value_type else pa.dictionary(data_type.index_type, inner)
    if is_list(data_type) and (inner := _plainer(data_type.value_type)) != data_type.value_type:
        return pa.large_list(inner)
    if pa.types.is_struct(data_type):
        return pa.struct([field.with_type(_plainer(field.type)) for field in data_type])
    stored = getattr(data_type, "storage_type", data_type)
    return pa.large_string() if stored == pa.string_view() else stored


def _depth(data_type: pa.DataType) -> int:
    return max((1 + _depth(data_type.field(place).type) for place in range(data_type.num_fields)), default=0)


def _json_metadata(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    try:
        return {**json.loads(schema.metadata[key])}
    except (ValueError, TypeError, KeyError, RecursionError):
        return {}
