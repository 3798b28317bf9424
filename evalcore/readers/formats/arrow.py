"""Arrow files and streams, and Arrow data in memory."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.readers import limits
from evalcore.readers.cells import is_list
from evalcore.readers.export import ORIGIN_KEY, origin_of, unpacked
from evalcore.readers.formats.format import Format
from evalcore.readers.source import Source, damaged
from evalcore.readers.table import INDEX, Column, RawTable, named


def _decode(source: Source, *_: object) -> RawTable:
    limits.require_memory(2 * source.size)
    with source.open_arrow() as stream:
        if source.head(6) == b"ARROW1":
            file = pa.ipc.open_file(stream)
            return table_of_batches(map(file.get_batch, range(file.num_record_batches)), file.schema)
        reader = pa.ipc.open_stream(stream)
        return table_of_batches(reader, reader.schema)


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


def table_of_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema, n_values: int = 0) -> RawTable:
    """``n_values`` bounds the values in any one column, where the format tells it."""
    sinks: list[_VectorSink | list[pa.Array]] = []
    for field in schema:
        limits.require_at_most(_depth(field.type), limits.MAX_NESTING, "levels of nesting")
        is_vector = n_values > 0 and is_list(field.type) and pa.types.is_floating(field.type.value_type)
        sinks.append(_VectorSink(n_values) if is_vector else [])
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
    if isinstance(column.type, pa.BaseExtensionType):
        return _plain(column.cast(column.type.storage_type))
    if pa.types.is_dictionary(column.type):
        return _plain(column.cast(column.type.value_type))
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _depth(data_type: pa.DataType) -> int:
    return max((1 + _depth(data_type.field(place).type) for place in range(data_type.num_fields)), default=0)


def _json_metadata(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    try:
        value = json.loads((schema.metadata or {}).get(key, b"{}"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


ARROW = Format("arrow", lambda clues: clues.starts(rb"ARROW1|\xff\xff\xff\xff"), _decode)
