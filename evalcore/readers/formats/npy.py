"""One NumPy array. Nothing here unpickles."""

import math
import tokenize
import warnings
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib.format import read_array, read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.format import Format
from evalcore.readers.source import Source, damaged
from evalcore.readers.table import RawTable, named, python_column, vector_column


def _decode(source: Source, *_: object) -> RawTable:
    with source.open() as stream:
        return table_of_array(read_npy(stream, source.size))


def table_of_array(array: NDArray[Any]) -> RawTable:
    """Items × d, or runs × items × d; a flat array is one column, such as an id list."""
    if array.ndim == 1 and array.dtype.names:
        fields = [array[name] for name in array.dtype.names]
        return RawTable(named(array.dtype.names, [array_column(field) for field in fields]))
    if array.ndim == 1:
        return RawTable({"1": array_column(array)}, has_header=False)
    if array.ndim == 3 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 2:
        return RawTable({"embedding": vector_column(array)})
    if array.ndim != 3 or not array.size:
        raise InputError(
            f"Its shape is {array.shape}. Save items × dimensions, or runs × items × dimensions."
        )
    n_runs, n_items, dim = array.shape
    runs = pa.array(np.repeat(np.arange(1, n_runs + 1), n_items))
    note = f"Its shape {array.shape} was read as {n_runs:,} runs of {n_items:,} items."
    return RawTable({"run": runs, "embedding": vector_column(array.reshape(-1, dim))}, notes=(note,))


def array_column(array: NDArray[Any]) -> pa.Array:
    if array.ndim == 2:
        return vector_column(array)
    if array.ndim == 1 and array.dtype.kind in "fiuM":
        return pa.array(array.astype(array.dtype.newbyteorder("=")))
    return python_column(array.tolist())


def read_header(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            if read_magic(stream) == (1, 0):
                shape, _, dtype = read_array_header_1_0(stream)
            else:
                shape, _, dtype = read_array_header_2_0(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
        raise damaged("its .npy header cannot be read") from None
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise damaged(f"its shape is {shape}")
    if not dtype.hasobject:
        n_bytes = math.prod(shape) * dtype.itemsize
        limits.require_held(n_bytes, size - stream.tell(), f"an array of shape {shape}")
    return shape, dtype


def read_npy(stream: IO[bytes], size: int) -> NDArray[Any]:
    if read_header(stream, size)[1].hasobject:
        raise InputError(
            "It holds Python objects, and loading a pickle can run code. Export vectors with "
            "np.save('vectors.npy', np.stack(vectors).astype('float32')) and ids with np.array(ids, dtype=str)."
        )
    limits.require_memory(size)
    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_array(stream, allow_pickle=False)
    except (ValueError, OverflowError) as error:
        raise damaged(error) from None


NPY = Format("npy", lambda clues: clues.starts(rb"\x93NUMPY"), _decode, idless_suffix=".npy")
