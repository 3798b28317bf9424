"""The .fvecs and .fbin files of nearest-neighbour benchmarks. They have no signature, but their size must fit."""

import numpy as np

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.format import Clues, Format
from evalcore.readers.source import Source, damaged
from evalcore.readers.table import RawTable, vector_column


def _is_fbin(head: bytes, size: int, width: int = 4) -> bool:
    """The counts of vectors and dimensions, then the values."""
    count, dim = int.from_bytes(head[:4], "little"), int.from_bytes(head[4:8], "little")
    return size > 8 and size == 8 + width * count * dim


def _holds_bytes(head: bytes, size: int) -> bool:
    dim = int.from_bytes(head[:4], "little")
    return _is_fbin(head, size, 1) or (dim > 0 and head[4 + dim : 8 + dim] == head[:4])


def _recognises(clues: Clues) -> bool:
    dim = int.from_bytes(clues.head[:4], "little")
    is_fvecs = 0 < dim <= limits.MAX_DIMENSIONS and clues.size % (4 + 4 * dim) == 0
    fits = is_fvecs or _is_fbin(clues.head, clues.size) or _holds_bytes(clues.head, clues.size)
    return fits and not clues.starts(rb"\xff\xfe\0\0")  # UTF-32 starts like 65,279 dimensions.


def _decode(source: Source, *_: object) -> RawTable:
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


ANN = Format("fvecs or fbin", _recognises, _decode)
