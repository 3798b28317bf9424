"""Every file format, and which of them a file is in."""

from evalcore.readers.formats.arrays import ANN, NPY, NPZ, SAFETENSORS
from evalcore.readers.formats.arrow import ARROW, PARQUET
from evalcore.readers.formats.delimited import DELIMITED
from evalcore.readers.formats.format import Clues, Format
from evalcore.readers.formats.json_records import JSON
from evalcore.readers.formats.refused import REFUSED
from evalcore.readers.formats.word2vec import WORD2VEC_BINARY, WORD2VEC_TEXT
from evalcore.readers.formats.xlsx import XLSX
from evalcore.readers.options import Kind
from evalcore.readers.source import Source
from evalcore.readers.text import HEAD_LINES, first_lines

# The first that recognises a file has it: the length that starts a safetensors file can look like a pickle.
_BINARY = (PARQUET, ARROW, NPY, SAFETENSORS, XLSX, NPZ, ANN, REFUSED, WORD2VEC_BINARY)
_TEXT = (JSON, WORD2VEC_TEXT, DELIMITED)  # These are given UTF-8.
FORMATS = (*_BINARY, *_TEXT)


def binary_format(source: Source) -> Format | None:
    """The format that the file's bytes give away; None for text, and for an archive of other files."""
    clues = Clues.of(source)
    return next((each for each in _BINARY if each.recognises(clues)), None)


def text_format(text: Source, kind: Kind | None, delimiter: str | None = None) -> Format:
    clues = Clues(lines=first_lines(text, HEAD_LINES), kind=kind)
    # One command may name a delimiter for its log and read word vectors too.
    is_divided = delimiter is not None and all(delimiter in line for line in clues.lines[-2:])
    if is_divided and not JSON.recognises(clues):
        return DELIMITED
    return next(each for each in _TEXT if each.recognises(clues))
