"""A column of vectors, however its cells are written, as one matrix."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.cells import BASE64, flaw, is_missing, matches, parse_floats, require_uncut, unwrapped
from evalcore.readers.columns import Column, fields_of, is_bytes, is_list, is_text, list_array, list_lengths
from evalcore.readers.options import Question, Remarks

_SLICE_BYTES = 1 << 22
_FLOATS = {"<f4": "float32", ">f4": "float32 in big-endian byte order", "<f2": "float16", "<f8": "float64"}


@dataclass(frozen=True)
class Vectors:
    """``lengths`` has each row's own length, 0 where it has no vector; only rows of full length are filled."""

    matrix: NDArray[np.float32]
    lengths: NDArray[np.int64]


def parse_vectors(column: Column, decimal_comma: bool, ids: pa.Array | None, remarks: Remarks) -> Vectors:
    """``ids`` only serve to name a bad row. A single block of float32 is used as it is, with no copy."""
    if is_text(column.type):
        require_uncut(column, r"\.\.\.|…", "vectors", ids)
        first = column[:1000].filter(~is_missing(column[:1000]))[:50]
        if len(first) and (matches(first, BASE64) & matches(first, "[A-Za-z+/]")).all():
            column = _lists_of_base64(column, remarks)
    lists = [_as_lists(piece, decimal_comma) for piece in _pieces(column)]
    lengths = np.concatenate([list_lengths(piece) for piece in lists])
    if not lengths.any():
        raise InputError("Its vector column is empty. Export the vectors again, or choose another column.")
    dim = int(pd.Series(lengths[lengths > 0]).value_counts().idxmax())
    limits.require_at_most(dim, limits.MAX_DIMENSIONS, "dimensions")
    if len(lists) == 1 and (lengths == dim).all():
        return Vectors(_values(lists[0]).reshape(-1, dim), lengths)
    limits.require_matrix(len(lengths), dim)
    matrix, start = np.zeros((len(lengths), dim), np.float32), 0
    for piece in lists:
        full, block = lengths[start : start + len(piece)] == dim, matrix[start : start + len(piece)]
        block[full] = _values(piece if full.all() else piece.filter(full)).reshape(-1, dim)
        start += len(piece)
    return Vectors(matrix, lengths)


def bits_settled(vectors: Vectors, is_raw: bool, are_bits: bool | None, remarks: Remarks) -> Vectors:
    """Packed bits as +1 and -1. They spread over all that a byte holds; quantised numbers crowd in the middle."""
    sample = _as_bytes(vectors.matrix[:: len(vectors.matrix) // 1000 + 1])
    if sample is None or (are_bits is False and not is_raw):
        return vectors
    shares = np.bincount(sample.ravel() // 32, minlength=8) / sample.size
    if is_raw and not are_bits:
        text = "Its vectors are raw bytes, which do not tell their type. Export numbers as lists."
        raise Question(text, "If they are packed bits, say so with --packed-bits.", "packed_bits")
    if not are_bits and sample.size >= 32 and min(shares[0], shares[7]) > 0.04 and shares.max() < 0.35:
        text = "Its values look like packed bits, eight dimensions to a byte."
        raise Question(text, "Say which they are with --packed-bits or --no-packed-bits.", "packed_bits")
    if not are_bits or (octets := _as_bytes(vectors.matrix)) is None:
        return vectors
    # One flag serves all the files of a command, and some may hold int8 or single bits.
    if not is_raw and sample.size >= 256 and (shares[2:6].sum() > 0.7 or sample.max() <= 1):
        remarks.note("Its whole numbers crowd together as packed bits do not, so they stay as they are.")
        return vectors
    limits.require_matrix(len(octets), 8 * octets.shape[1])
    remarks.note("Read each byte as eight dimensions of +1 or -1.")
    return Vectors(np.array([-1, 1], np.float32)[np.unpackbits(octets, axis=1)], 8 * vectors.lengths)


def _as_bytes(matrix: NDArray[np.float32]) -> NDArray[np.uint8] | None:
    """Signed bytes are unsigned ones less 128, as sentence-transformers writes them.

    A plain cast to int8 differs only by the sign of every eighth dimension, which changes no similarity.
    """
    shifted = matrix + 128 if matrix.min() < 0 else matrix
    fits = shifted.min() >= 0 and shifted.max() <= 255 and not (matrix % 1).any()
    return shifted.astype(np.uint8) if fits else None


def _pieces(column: Column) -> Iterator[pa.Array]:
    for chunk in getattr(column, "chunks", [column]):
        step = max(1, len(chunk) * _SLICE_BYTES // (chunk.nbytes + 1) if is_text(chunk.type) else len(chunk))
        yield from (chunk[start : start + step] for start in range(0, len(chunk), step))


def _values(lists: pa.Array) -> NDArray[np.float32]:
    values = lists.flatten()
    if is_text(values.type):
        return parse_floats(values, np.float32)
    return values.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)


def _as_lists(piece: pa.Array, decimal_comma: bool) -> pa.Array:
    if is_text(piece.type):
        return _lists_of_text(piece, decimal_comma)
    if is_bytes(piece.type):
        cells = [cell or b"" for cell in piece.to_pylist()]
        return list_array(np.array(list(map(len, cells))), pa.array(np.frombuffer(b"".join(cells), np.uint8)))
    if {"type", "values"} <= {*getattr(piece.type, "names", ())}:
        return _lists_of_spark(piece)
    if not is_list(piece.type):
        raise InputError(f"Its vector column holds {piece.type} values. Choose a column of lists of numbers.")
    if is_list(piece.type.value_type):
        outer = list_lengths(piece)
        if several := flaw(outer > 1, "rows hold a matrix, not a vector"):
            raise InputError(f"{several[0]} Pool each into one vector, for example by its mean.")
        return pc.list_element(pc.if_else(outer == 1, piece, None), 0)
    return piece


def _lists_of_text(texts: pa.Array, decimal_comma: bool) -> pa.Array:
    texts = pc.if_else(is_missing(texts), "", texts)
    if matches(texts, r"[\])]\s*,?\s*\[|\d: ?-?\d").any():
        raise InputError("Its cells hold matrices or sparse vectors as text. Export dense vectors.")
    # "0,1 0,2" and "0,1;0,2" have decimal commas, since something else divides the numbers.
    has_commas = decimal_comma or matches(texts, r"\d,\d+[ ;]+-?\d").any()
    if has_commas and not matches(texts, r"\d\.|\.\d|, |,-").any():
        texts = pc.if_else(matches(texts, r"\d[\s;|]+-?\d"), pc.replace_substring(texts, ",", "."), texts)
    if matches(texts, "[a-df-z]").any():
        texts = unwrapped(texts)
    texts = pc.utf8_trim(texts, "[](){}, \t\r\n")
    # An empty place between two commas is a missing value, not a shorter vector.
    for old, new in ((",,", ",nan,"), *((mark, " ") for mark in ",;|()[]'\"")):
        if pc.any(pc.match_substring(texts, old)).as_py():
            texts = pc.replace_substring(texts, old, new)
    texts = pc.ascii_trim_whitespace(texts)
    lists = pc.ascii_split_whitespace(pc.if_else(pc.equal(texts, ""), None, texts))
    return list_array(list_lengths(lists), pa.array(_values(lists)))


def _lists_of_base64(texts: Column, remarks: Remarks) -> pa.Array:
    """The bytes do not tell their type, but read as a wrong one they scatter over many powers of ten."""

    def deciles(dtype: str) -> list[float]:
        sizes = np.nan_to_num(np.abs(np.frombuffer(sample, dtype)), nan=np.inf)
        return [*np.quantile(sizes[sizes > 0] if sizes.any() else 1, [0.1, 0.9], method="lower").tolist()]

    try:
        cells = list(map(base64.b64decode, pc.if_else(is_missing(texts), "", texts).to_pylist()))
        sample, size = b"".join(cells[:1000]), np.gcd.reduce(lengths := np.array(list(map(len, cells))))
        ranges = {dtype: deciles(dtype) for dtype in _FLOATS if size % np.dtype(dtype).itemsize == 0}
        if size >= 32 and "<f8" in ranges and not np.frombuffer(sample, "<u4")[::2].any():
            del ranges["<f4"]  # Short numbers as float64 leave their lower halves empty.
        fitting = [key for key, (low, high) in ranges.items() if 1e-12 < low <= high < min(1e9, 4096 * low)]
        # True float32 may scatter too, as the weights of topics do.
        dtype = (fitting or [key for key in ["<f4"] if ranges[key][0] > 1e-30 and ranges[key][1] < 1e12])[0]
    except (ValueError, LookupError):
        raise InputError("Its base64 is no floats of any width or byte order. Export lists.") from None
    remarks.note(f"Read its base64 as {_FLOATS[dtype]}.")
    values = np.frombuffer(b"".join(cells), dtype).astype(np.float32, copy=False)
    return list_array(lengths // np.dtype(dtype).itemsize, pa.array(values))


def _lists_of_spark(structs: pa.Array) -> pa.Array:
    """Spark's vectors: type 1 is dense, and type 0 has ``values`` at ``indices`` among ``size`` zeros."""
    fields = fields_of(structs)
    sparse = fields["type"].cast(pa.int64()).fill_null(1).to_numpy() == 0
    if not sparse.any():
        return _as_lists(fields["values"], False)
    broken = InputError("Its sparse vectors do not fit their sizes. Export them with vector_to_array.")
    if not ({"size", "indices"} < {*fields} and all(is_list(fields[k].type) for k in ("values", "indices"))):
        raise broken
    counts, indices = list_lengths(fields["values"]), fields["indices"].filter(sparse)
    lengths = np.where(sparse, fields["size"].cast(pa.int64()).fill_null(0).to_numpy(), counts)
    limits.require_matrix(len(lengths), int(lengths.max()))
    rows = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    if (list_lengths(indices) != counts[sparse]).any() or lengths.min() < 0:
        raise broken
    places[sparse[rows]] = indices.flatten().cast(pa.int64()).fill_null(-1).to_numpy()
    if ((places < 0) | (places >= lengths[rows])).any():
        raise broken
    values = np.zeros(lengths.sum(), np.float32)
    values[(np.cumsum(lengths) - lengths)[rows] + places] = _values(fields["values"])
    return list_array(lengths, pa.array(values))
