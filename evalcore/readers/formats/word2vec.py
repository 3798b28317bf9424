"""word2vec's binary form, and the text that it shares with GloVe and fastText."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.cells import flaw, matches, parse_floats
from evalcore.readers.columns import vector_column
from evalcore.readers.options import ReadOptions, quoted
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable
from evalcore.readers.text import HEAD_LINES, decode_text, first_lines, line_blocks

_HEADER = re.compile(r" *(\d{1,18}) +(\d{1,18}) *\r?", re.ASCII)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)


def is_binary(source: Source) -> bool:
    line, _, rest = source.head(4096).partition(b"\n")
    header = _HEADER.fullmatch(line.decode("latin-1"))
    if not header:
        return False
    vector = rest.partition(b" ")[2][: 4 * int(header[2])].partition(b"\n")[0]
    return bool(_CONTROL.search(rest)) or not (vector.isascii() or re.search(rb"\d\.\d+ ?\r?\n", rest))


def decode_binary(source: Source, options: ReadOptions, *_: object) -> RawTable:
    count, dim = map(int, source.head(4096).partition(b"\n")[0].split())
    limits.require_held(count * (4 * dim + 1), source.size, f"{count:,} vectors of {dim:,} dimensions")
    limits.require_matrix(count, dim)
    data, width = source.read(), 4 * dim
    position, values = data.index(b"\n") + 1, bytearray()
    words: list[bytes] = []
    while len(words) < count and 0 <= (space := data.find(b" ", position)) < len(data) - width:
        words.append(data[position:space].lstrip(b"\n"))
        position = space + 1 + width
        values += data[space + 1 : position]
    if len(words) < count or data[position:].strip() or any(b"\n" in word for word in words):
        cause = f"Its header promises {count:,} vectors of {dim:,} dimensions, but it holds others."
        raise InputError(f"{cause} Copy or export it again; if the ids hold spaces, as text.")
    text, notes = decode_text(b"\n".join(words), options.encoding)
    column = vector_column(np.frombuffer(values, "<f4").reshape(count, dim))
    return RawTable({"item": pa.array(text.split("\n")), "embedding": column}, exact_ids=True, notes=notes)


def shape_of_lines(lines: Sequence[str]) -> tuple[int | None, int] | None:
    """The promised number of rows, if any, and the dimension; None if these are not lines of vectors."""
    lines = [line.rstrip(" ") for line in lines if line.strip()]
    header = _HEADER.fullmatch(lines[0]) if lines else None
    body = lines[1:] if header else lines
    counts = [len([*takewhile(_NUMBER.fullmatch, line.split(" ")[:0:-1])]) for line in body]
    if not body or all("\t" in line for line in body):
        return None
    has_fractions = any(re.search(r" -?\d*\.\d|\de-\d", line) for line in body)
    if header and (has_fractions or (int(header[2]) > 1 and set(counts) == {int(header[2])})):
        return int(header[1]), int(header[2])
    dim = Counter(counts).most_common(1)[0][0]
    # "id,0.1 0.2 0.3" is a table with a vector in one cell, and "0.1 0.2 0.3" has no ids.
    is_table = all(re.match(r"\S*[,;|]\"?-?\d*\.\d|\s*-?\d*\.\d", line) for line in body)
    if header or is_table or not has_fractions or dim < 2 or not counts[0]:
        return None
    return None, dim


def require_fitting_header(source: Source) -> None:
    """Hold a first line of two counts to the limits, before the text is loaded to find its encoding."""
    match shape_of_lines(first_lines(source, HEAD_LINES)):
        case int(count), dim:
            limits.require_held(count * 2 * dim, source.size, f"{count:,} vectors of {dim:,} dimensions")
            limits.require_matrix(count, dim)


def decode_lines(source: Source, *_: object) -> RawTable:
    promised, dim = cast(tuple[int | None, int], shape_of_lines(first_lines(source, HEAD_LINES)))
    limits.require_matrix(promised or source.size // (8 * dim + 1), dim)
    ids, vectors, ragged, n_lines = [], [], [], 0
    awaits_header = promised is not None
    for block in line_blocks(source):
        lines = pc.ascii_rtrim(block, " \t")
        fields = pc.split_pattern(lines, " ", max_splits=dim, reverse=True)
        filled = pc.binary_length(lines).to_numpy() > 0
        if awaits_header and filled.any():
            filled[filled.argmax()], awaits_header = False, False
        complete = filled & (pc.list_value_length(fields).to_numpy() == dim + 1)
        # An id may hold spaces, but one that ends in a long fraction belongs to a row with a number too many.
        complete &= ~matches(pc.list_element(fields, 0), r" -?\d\.\d{3,}(?:e[-+]?\d+)?$")
        ragged += [(n_lines + row + 1, lines[row].as_py()[:80]) for row in np.flatnonzero(filled & ~complete)]
        n_lines += len(lines)
        if complete.any():
            fields = fields if complete.all() else fields.filter(complete)
            ids.append(pc.list_element(fields, 0))
            numbers = parse_floats(pc.list_slice(fields, 1).flatten(), np.float32)
            vectors.append(vector_column(numbers.reshape(-1, dim)))
    n_rows = sum(map(len, ids)) + len(ragged)
    if promised not in (None, n_rows):
        raise InputError(f"Its header promises {promised:,} vectors, but it holds {n_rows:,}. Copy it again.")
    flaws = tuple(
        f"{len(ragged):,} of {n_rows:,} rows do not have {dim:,} numbers (first: line {line:,}, {quoted(text)})."
        for line, text in ragged[:1]
    )
    item_ids = pa.chunked_array(ids, pa.large_string())
    notes = tuple(flaw(matches(item_ids, " "), f"ids hold a space, before the {dim:,} numbers", item_ids))
    columns = {"item": item_ids, "embedding": pa.chunked_array(vectors, pa.list_(pa.float32(), dim))}
    return RawTable(columns, exact_ids=True, notes=notes, flaws=flaws)
