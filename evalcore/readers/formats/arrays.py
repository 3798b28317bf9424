"""Arrays in .npy, .npz, safetensors, .fvecs and .fbin, whose headers give their shapes. Nothing here unpickles."""

import json
import math
import re
import tokenize
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import safetensors
from numpy.lib.format import read_array, read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits, names
from evalcore.readers.columns import python_column, vector_column
from evalcore.readers.options import ReadOptions, choose_part, listed, quoted
from evalcore.readers.source import Source, damaged, open_zip
from evalcore.readers.table import RawTable, named

_TENSOR_TYPES = {"BOOL": "?", "BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}" for letter in "IU" for size in (1, 2, 4, 8)
}


def decode_npy(source: Source, *_: object) -> RawTable:
    with source.open() as stream:
        return table_of_array(_read_npy(stream, source.size))


def is_npz(source: Source) -> bool:
    return bool(entries := source.entries()) and all(re.fullmatch(r"[^/]*\.npy", name) for name in entries)


def decode_npz(source: Source, options: ReadOptions, *_: object) -> RawTable:
    with open_zip(source) as archive:
        arrays = {each.filename[:-4]: (archive.open(each), each.file_size) for each in archive.infolist()}
        if {"indptr", "indices", "data"} <= arrays.keys():
            raise InputError("It is a sparse matrix. Export it with np.save('a.npy', matrix.toarray()).")
        shapes = {name: _read_header(*array)[0] for name, array in arrays.items()}
        return _table_of_named_arrays(shapes, lambda name: _read_npy(*arrays[name]), options)


def decode_safetensors(source: Source, options: ReadOptions, *_: object) -> RawTable:
    def load(name: str) -> NDArray[Any]:
        limits.require_memory(2 * source.size)
        try:
            tensor = dict(safetensors.deserialize(source.read()))[name]
        except safetensors.SafetensorError as error:
            raise damaged(error) from None
        if (dtype := tensor["dtype"]) not in _TENSOR_TYPES or not tensor["data"]:
            raise InputError(f"Its tensor is empty or of type {dtype}. Save it as float32 or float16.")
        values = np.frombuffer(tensor["data"], _TENSOR_TYPES[dtype]).reshape(shapes[name])
        # A bfloat16 is the upper half of a float32.
        return np.left_shift(values, 16, dtype=np.uint32).view(np.float32) if dtype == "BF16" else values

    # The library tells the shapes only of a file on disk, or once it has loaded every tensor.
    try:
        header = json.loads(source.head(min(8 + int.from_bytes(source.head(8), "little"), 1 << 27))[8:])
        header.pop("__metadata__", None)
        shapes = {name: tuple(map(int, header[name]["shape"])) for name in sorted(header)}
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise damaged("its header cannot be read") from None
    limits.require_held(sum(map(math.prod, shapes.values())) // 2, source.size, "its tensors")
    return _table_of_named_arrays(shapes, load, options)


def _is_fbin(head: bytes, size: int, width: int = 4) -> bool:
    """The counts of vectors and dimensions, then the values."""
    count, dim = int.from_bytes(head[:4], "little"), int.from_bytes(head[4:8], "little")
    return size > 8 and size == 8 + width * count * dim


def _holds_bytes(head: bytes, size: int) -> bool:
    dim = int.from_bytes(head[:4], "little")
    return _is_fbin(head, size, 1) or (dim > 0 and head[4 + dim : 8 + dim] == head[:4])


def is_ann(source: Source) -> bool:
    """The files of nearest-neighbour benchmarks have no signature, but their size must fit."""
    head, size = source.head(4096), source.size
    is_fvecs = 0 < (dim := int.from_bytes(head[:4], "little")) < 1 << 20 and size % (4 + 4 * dim) == 0
    fits = is_fvecs or _is_fbin(head, size) or _holds_bytes(head, size)
    return fits and not source.starts(rb"\xff\xfe\0\0|PK\x03\x04")  # UTF-32 and a zip may fit by chance.


def decode_ann(source: Source, *_: object) -> RawTable:
    if _holds_bytes(source.head(4096), source.size):
        raise InputError("It is a .bvecs, .u8bin or .ivecs file of whole numbers. Save it with np.save.")
    first, second = np.frombuffer(source.head(8), "<u4").tolist()
    is_fbin = _is_fbin(source.head(8), source.size)
    limits.require_matrix(*((first, second) if is_fbin else (source.size // (4 + 4 * first), first)))
    words = np.frombuffer(source.read(), "<i4")
    matrix = words[2:].reshape(first, second) if is_fbin else words.reshape(-1, first + 1)[:, 1:]
    if not is_fbin and (words[:: first + 1] != first).any():
        raise damaged("its vectors differ in length")
    # Only whole numbers have so small a pattern of bits.
    if matrix.min() >= -1 and 0 < matrix.max() < 1 << 29:
        raise InputError("It is an .ivecs or .ibin list of neighbours. Give the .fvecs or .fbin beside it.")
    return RawTable({"embedding": vector_column(matrix.view("<f4"))})


def _table_of_named_arrays(
    shapes: dict[str, tuple[int, ...]], load: Callable[[str], NDArray[Any]], options: ReadOptions
) -> RawTable:
    matrices = [name for name, shape in shapes.items() if len(shape) in (2, 3)]
    chosen = choose_part(matrices, "matrices", options)
    limits.require_shape(shapes[chosen])
    table = table_of_array(load(chosen))
    flat = [name for name, shape in shapes.items() if len(shape) == 1]
    id_names = [name for name in flat if names.is_known(name, "item", "key")]
    id_names = id_names or [name for name in flat if name.startswith("arr_") and len(shapes) == 2]
    if unused := sorted(shapes.keys() - {chosen, *id_names[:1]}):
        table = replace(table, notes=(*table.notes, f"Read {quoted(chosen)}, and not {listed(unused)}."))
    if not id_names:
        return table
    ids, n_runs = _array_column(load(id_names[0])), shapes[chosen][0] if "run" in table.columns else 1
    if len(ids) * n_runs != len(table):
        raise InputError(f"It has {len(ids):,} ids for {len(table) // n_runs:,} vectors. Save one for each.")
    return replace(table, columns={"item": pa.chunked_array([ids] * n_runs), **table.columns})


def table_of_array(array: NDArray[Any]) -> RawTable:
    """Items × d, or runs × items × d; a flat array is one column, such as an id list."""
    if array.ndim == 1 and array.dtype.names:
        fields = [array[name] for name in array.dtype.names]
        return RawTable(named(array.dtype.names, [_array_column(field) for field in fields]))
    if array.ndim == 1:
        return RawTable({"1": _array_column(array)}, has_header=False)
    if array.ndim == 3 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 2:
        return RawTable({"embedding": vector_column(array)})
    if array.ndim != 3 or not array.size:
        raise InputError(f"Its shape is {array.shape}. Save items × dimensions, or runs of those.")
    n_runs, n_items, dim = array.shape
    runs = pa.array(np.repeat(np.arange(1, n_runs + 1), n_items))
    note = f"Its shape {array.shape} was read as {n_runs:,} runs of {n_items:,} items."
    return RawTable({"run": runs, "embedding": vector_column(array.reshape(-1, dim))}, notes=(note,))


def _array_column(array: NDArray[Any]) -> pa.Array:
    if array.ndim == 2:
        return vector_column(array)
    if array.ndim == 1 and array.dtype.kind in "fiuM":
        return pa.array(array.astype(array.dtype.newbyteorder("=")))
    return python_column(array.tolist())


def _read_header(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            read = read_array_header_1_0 if read_magic(stream) == (1, 0) else read_array_header_2_0
            shape, _, dtype = read(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
        raise damaged("its .npy header cannot be read") from None
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise damaged(f"its shape is {shape}")
    n_bytes = 0 if dtype.hasobject else math.prod(shape) * dtype.itemsize
    limits.require_held(n_bytes, size - stream.tell(), f"an array of shape {shape}")
    return shape, dtype


def _read_npy(stream: IO[bytes], size: int) -> NDArray[Any]:
    shape, dtype = _read_header(stream, size)
    if dtype.hasobject:
        raise InputError(
            "It holds Python objects, and loading a pickle can run code. Export vectors with "
            "np.save('vectors.npy', np.stack(vectors).astype('float32')) and ids with np.array(ids, dtype=str)."
        )
    limits.require_shape(shape)
    limits.require_memory(size)
    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_array(stream, allow_pickle=False)
    except (ValueError, OverflowError) as error:
        raise damaged(error) from None
