"""Bare arrays: .npy, .npz and safetensors. Nothing here unpickles."""

import math
import tokenize
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import safetensors
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits, names
from evalcore.readers.options import ReadOptions, choose_part, listed, quoted
from evalcore.readers.source import Source, damaged, open_zip
from evalcore.readers.table import Table, named, python_column, vector_column

_TENSOR_TYPES = {"BOOL": "?", "BF16": "<u2"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}"
    for letter in "FIU"
    for size in (1, 2, 4, 8)
    if (letter, size) != ("F", 1)
}


def decode_npy(source: Source) -> Table:
    with source.open() as stream:
        return table_of_array(_read_npy(stream, source.size))


def decode_npz(source: Source, options: ReadOptions) -> Table:
    with open_zip(source) as archive:
        entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        if {"indptr", "indices", "data"} <= entries.keys():
            raise InputError(
                "It is a sparse matrix. Export it with np.save('vectors.npy', matrix.toarray())."
            )
        shapes = {
            name: _read_header(archive.open(entry), entry.file_size)[0] for name, entry in entries.items()
        }
        return _table_of_named_arrays(
            shapes, lambda name: _read_npy(archive.open(entries[name]), entries[name].file_size), options
        )


def decode_safetensors(source: Source, options: ReadOptions) -> Table:
    limits.require_memory(2 * source.size)
    try:
        tensors = dict(sorted(safetensors.deserialize(source.read()), key=lambda pair: pair[0]))
    except safetensors.SafetensorError as error:
        raise damaged(error) from None

    def load(name: str) -> NDArray[Any]:
        tensor = tensors[name]
        if tensor["dtype"] not in _TENSOR_TYPES or not tensor["data"]:
            raise InputError(
                f"Its tensor is empty or of type {tensor['dtype']}. Save it as float32 or float16."
            )
        values = np.frombuffer(tensor["data"], _TENSOR_TYPES[tensor["dtype"]]).reshape(tensor["shape"])
        # A bfloat16 is the upper half of a float32.
        return (
            np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
            if tensor["dtype"] == "BF16"
            else values
        )

    return _table_of_named_arrays(
        {name: tuple(tensor["shape"]) for name, tensor in tensors.items()}, load, options
    )


def table_of_array(array: NDArray[Any]) -> Table:
    """Items × d, or runs × items × d; a flat array is one column, such as an id list."""
    if array.ndim == 1 and array.dtype.names:
        fields = [array[name] for name in array.dtype.names]
        return Table(named(array.dtype.names, [_column(field) for field in fields]))
    if array.ndim == 1:
        return Table({"1": _column(array)}, has_header=False)
    if array.ndim == 3 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 2:
        return Table({"embedding": vector_column(array)})
    if array.ndim != 3 or not array.size:
        raise InputError(
            f"Its shape is {array.shape}. Save items × dimensions, or runs × items × dimensions."
        )
    n_runs, n_items, dim = array.shape
    runs = pa.array(np.repeat(np.arange(1, n_runs + 1), n_items))
    note = f"Its shape {array.shape} was read as {n_runs:,} runs of {n_items:,} items."
    return Table({"run": runs, "embedding": vector_column(array.reshape(-1, dim))}, notes=(note,))


def _column(array: NDArray[Any]) -> pa.Array:
    if array.ndim == 2:
        return vector_column(array)
    if array.ndim == 1 and array.dtype.kind in "fiuM":
        return pa.array(array.astype(array.dtype.newbyteorder("=")))
    return python_column(array.tolist())


def _table_of_named_arrays(
    shapes: dict[str, tuple[int, ...]], load: Callable[[str], NDArray[Any]], options: ReadOptions
) -> Table:
    chosen = choose_part(
        [name for name, shape in shapes.items() if len(shape) in (2, 3)], "matrices", options
    )
    table = table_of_array(load(chosen))
    flat = [name for name, shape in shapes.items() if len(shape) == 1]
    id_names = [name for name in flat if names.is_known(name, "item", "key")]
    id_names = id_names or [name for name in flat if name.startswith("arr_") and len(shapes) == 2]
    if unused := sorted(shapes.keys() - {chosen, *id_names[:1]}):
        table = replace(table, notes=(*table.notes, f"Read {quoted(chosen)}, and not {listed(unused)}."))
    if not id_names:
        return table
    ids, n_runs = _column(load(id_names[0])), shapes[chosen][0] if "run" in table.columns else 1
    if len(ids) * n_runs != len(table):
        raise InputError(
            f"It has {len(ids):,} ids for {len(table) // n_runs:,} vectors. Save one id for each row, in order."
        )
    return replace(table, columns={"item": pa.chunked_array([ids] * n_runs), **table.columns})


def _read_header(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = np.lib.format.read_magic(stream) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0
                if is_first_version
                else np.lib.format.read_array_header_2_0
            )
            shape, _, dtype = read(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
        raise damaged("its .npy header cannot be read") from None
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise damaged(f"its shape is {shape}")
    if not dtype.hasobject:
        limits.require_held(
            math.prod(shape) * dtype.itemsize, size - stream.tell(), f"an array of shape {shape}"
        )
    return shape, dtype


def _read_npy(stream: IO[bytes], size: int) -> NDArray[Any]:
    if _read_header(stream, size)[1].hasobject:
        raise InputError(
            "It holds Python objects, and loading a pickle can run code. Export vectors with "
            "np.save('vectors.npy', np.stack(vectors).astype('float32')) and ids with np.array(ids, dtype=str)."
        )
    limits.require_memory(size)
    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, OverflowError) as error:
        raise damaged(error) from None
