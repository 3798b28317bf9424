"""word2vec's binary form."""

import re

import numpy as np
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.format import Clues, Format
from evalcore.readers.formats.word2vec_text import HEADER, require_count
from evalcore.readers.options import ReadOptions
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable, vector_column
from evalcore.readers.text import decode_text

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")


def _recognises(clues: Clues) -> bool:
    line, _, rest = clues.head.partition(b"\n")
    header = HEADER.fullmatch(line.decode("latin-1"))
    if not header:
        return False
    vector = rest.partition(b" ")[2][: 4 * int(header[2])].partition(b"\n")[0]
    return bool(_CONTROL.search(rest)) or not (vector.isascii() or re.search(rb"\d\.\d+ ?\r?\n", rest))


def _decode(source: Source, options: ReadOptions, *_: object) -> RawTable:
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
    require_count(count, len(words))
    if data[position:].strip() or any(b"\n" in word for word in words):
        raise InputError(
            f"Its content does not fit its header of {count:,} vectors of {dim:,} dimensions. "
            "Export it again; if the ids hold spaces, as text."
        )
    text, notes = decode_text(b"\n".join(words), options.encoding)
    column = vector_column(np.frombuffer(values, "<f4").reshape(count, dim))
    return RawTable({"item": pa.array(text.split("\n")), "embedding": column}, exact_ids=True, notes=notes)


WORD2VEC_BINARY = Format("word2vec binary", _recognises, _decode)
