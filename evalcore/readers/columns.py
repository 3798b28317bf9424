"""Arrow's columns: their types, their lists, and the way to them from Python and NumPy."""

import datetime
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits

Column: TypeAlias = pa.Array | pa.ChunkedArray
# A spreadsheet keeps 15 digits, so a longer whole number has lost some.
_LARGEST_EXACT = 1e15


def whole(column: Column) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def vector_column(matrix: NDArray[Any]) -> pa.Array:
    """A matrix as a column of float32 vectors, sharing its memory where it can."""
    if matrix.dtype.kind not in "fiub" or 0 in matrix.shape:
        raise InputError(f"It holds {matrix.dtype} of shape {matrix.shape}. Save a matrix of real numbers.")
    limits.require_at_most(matrix.shape[1], limits.MAX_DIMENSIONS, "dimensions")
    if matrix.dtype != np.float32 or not matrix.flags.c_contiguous:
        limits.require_memory(4 * matrix.size)
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.ascontiguousarray(matrix, np.float32).reshape(-1)
    return pa.FixedSizeListArray.from_arrays(pa.array(values), matrix.shape[1])


def python_column(values: Sequence[Any]) -> Column:
    """Python values as a column; those of mixed types become text, to be parsed like any other text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array([cell_text(value) for value in values], pa.large_string())


def cell_text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}" if abs(value) < _LARGEST_EXACT else f"{value:.16E}"
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)


def is_text(data_type: pa.DataType) -> bool:
    return bool(pa.types.is_string(data_type) or pa.types.is_large_string(data_type))


def is_list(data_type: pa.DataType) -> bool:
    return isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number(data_type: pa.DataType) -> bool:
    return any(test(data_type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def is_bytes(data_type: pa.DataType) -> bool:
    varying = pa.binary(), pa.large_binary(), pa.binary_view()
    return data_type in varying or bool(pa.types.is_fixed_size_binary(data_type))


def list_lengths(lists: pa.Array) -> NDArray[np.int64]:
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def fields_of(records: Column) -> dict[str, Column]:
    return dict(zip(records.type.names, records.flatten(), strict=True))


def list_array(lengths: NDArray[np.integer], values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(lengths, dtype=np.int64)), values)
