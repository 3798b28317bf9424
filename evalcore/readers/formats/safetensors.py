"""Named tensors in a safetensors file."""

from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.format import Format
from evalcore.readers.formats.npz import table_of_named_arrays
from evalcore.readers.options import ReadOptions
from evalcore.readers.source import Source, damaged
from evalcore.readers.table import RawTable

_TENSOR_TYPES = {"BOOL": "?", "BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}" for letter in "IU" for size in (1, 2, 4, 8)
}


def _decode(source: Source, options: ReadOptions, *_: object) -> RawTable:
    limits.require_memory(2 * source.size)
    try:
        tensors = dict(sorted(safetensors.deserialize(source.read()), key=lambda pair: pair[0]))
    except safetensors.SafetensorError as error:
        raise damaged(error) from None

    def load(name: str) -> NDArray[Any]:
        dtype, data, shape = (tensors[name][key] for key in ("dtype", "data", "shape"))
        if dtype not in _TENSOR_TYPES or not data:
            raise InputError(f"Its tensor is empty or of type {dtype}. Save it as float32 or float16.")
        values = np.frombuffer(data, _TENSOR_TYPES[dtype]).reshape(shape)
        # A bfloat16 is the upper half of a float32.
        return np.left_shift(values, 16, dtype=np.uint32).view(np.float32) if dtype == "BF16" else values

    shapes = {name: tuple(tensor["shape"]) for name, tensor in tensors.items()}
    return table_of_named_arrays(shapes, load, options)


SAFETENSORS = Format("safetensors", lambda clues: clues.starts(rb"(?s).{5}\0\0\0\{"), _decode)
