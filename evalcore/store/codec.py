"""Values to and from one Arrow file, with no pickle and no class names.

The file has one row. Each column holds one array, and the schema's metadata holds a JSON tree that says
where each belongs. Reading builds only the dataclasses that the caller's own type hint names.
"""

import dataclasses
import json
import mmap
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO, get_args, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain.ids import as_arrow, as_ids

Buffer = bytes | mmap.mmap

# Larger values are stored plain, so that they can be memory-mapped.
COMPRESS_BELOW = 16 << 20
_TREE = b"evalcore.tree"


def write_value(value: Any, sink: BinaryIO) -> None:
    arrays: list[pa.Array] = []
    tree = _encode(value, arrays)
    cells = {str(i): pa.LargeListArray.from_arrays([0, len(array)], array) for i, array in enumerate(arrays)}
    table = pa.table(cells, metadata={_TREE: json.dumps(tree)})
    compression = "zstd" if table.nbytes < COMPRESS_BELOW else None
    options = pa.ipc.IpcWriteOptions(compression=compression, allow_64bit=True, use_threads=False)
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)


def read_value(buffer: Buffer, hint: Any) -> Any:
    """Rebuild a value of type ``hint``. The arrays of a mapped, uncompressed file are not copied."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    table = pa.ipc.open_file(pa.py_buffer(buffer), options=options).read_all()
    table.validate(full=True)
    arrays = [column.chunk(0).values for column in table.columns]
    return _Decoder(arrays, buffer).decode(json.loads(table.schema.metadata[_TREE]), hint)


def _encode(value: Any, arrays: list[pa.Array]) -> Any:
    def column(array: pa.Array) -> int:
        arrays.append(array)
        return len(arrays) - 1

    def values_of(labelled: pd.Index | pd.Series) -> Any:
        if labelled.dtype.kind == "O":
            return {"text": column(as_arrow(as_ids(labelled.array)))}
        return _encode(labelled.to_numpy(), arrays)

    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return {"array": column(pa.array(value.reshape(-1))), "shape": value.shape}
    if isinstance(value, pd.Index):
        return {"index": values_of(value), "name": value.name}
    if isinstance(value, pd.Series):
        return {"series": values_of(value), "rows": _encode(value.index, arrays), "name": value.name}
    if isinstance(value, pd.DataFrame):
        columns = [[name, values_of(series)] for name, series in value.items()]
        return {"table": columns, "rows": _encode(value.index, arrays)}
    if isinstance(value, dict):
        return {"map": [[_encode(key, arrays), _encode(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_encode(item, arrays) for item in value]}
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.init]
        return {"record": {name: _encode(getattr(value, name), arrays) for name in fields}}
    raise TypeError(f"A study cannot store a {type(value).__name__}.")


@dataclasses.dataclass(frozen=True)
class _Decoder:
    arrays: list[pa.Array]
    buffer: Buffer

    def decode(self, node: Any, hint: Any = None) -> Any:
        match node:
            case {"array": column, "shape": shape}:
                return self._writable(self.arrays[column].to_numpy(zero_copy_only=False)).reshape(shape)
            case {"text": column}:
                return pd.array(self.arrays[column], dtype="str")
            case {"index": values, "name": name}:
                return pd.Index(self.decode(values), name=name)
            case {"series": values, "rows": rows, "name": name}:
                return pd.Series(self.decode(values), index=self.decode(rows), name=name)
            case {"table": columns, "rows": rows}:
                return pd.DataFrame(
                    {name: self.decode(values) for name, values in columns}, self.decode(rows)
                )
            case {"map": pairs}:
                return {self.decode(key, hint): self.decode(item, hint) for key, item in pairs}
            case {"list": items}:
                return [self.decode(item, hint) for item in items]
            case {"tuple": items}:
                return tuple(self.decode(item, hint) for item in items)
            case {"record": fields}:
                for kind in _dataclasses_in(hint):
                    hints = _field_hints(kind)
                    if fields.keys() <= hints.keys():
                        return kind(**{name: self.decode(item, hints[name]) for name, item in fields.items()})
                raise ValueError(f"unexpected fields {', '.join(fields)}")
        return node

    def _writable(self, array: np.ndarray) -> np.ndarray:
        """Arrow's views are read-only, and numba would compile every function again for them."""
        if isinstance(self.buffer, mmap.mmap):
            offset = array.ctypes.data - pa.py_buffer(self.buffer).address
            if 0 <= offset < len(self.buffer):
                return np.frombuffer(self.buffer, array.dtype, len(array), offset)
        return array if array.flags.writeable else array.copy()


def _dataclasses_in(hint: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(hint):
        yield hint
    for part in get_args(hint):
        yield from _dataclasses_in(part)


@cache
def _field_hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
