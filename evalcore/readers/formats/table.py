"""Every file format, and which of them a file is in."""

from collections.abc import Callable

from evalcore.readers.formats import arrays, arrow, delimited, json_records, refused, word2vec, xlsx
from evalcore.readers.options import Kind, ReadOptions
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable
from evalcore.readers.text import HEAD_LINES, first_lines

Format = Callable[[Source, ReadOptions, Kind | None], RawTable]
# The first that recognises a file has it: the length that starts a safetensors file can look like a pickle.
FORMATS: dict[Format, Callable[[Source], object]] = {
    arrow.decode_parquet: lambda file: file.starts(rb"PAR1"),
    arrow.decode_arrow: lambda file: file.starts(rb"ARROW1|\xff\xff\xff\xff"),
    arrays.decode_npy: lambda file: file.starts(rb"\x93NUMPY"),
    arrays.decode_safetensors: lambda file: file.starts(rb"(?s).{5}\0\0\0\{"),
    xlsx.decode_xlsx: lambda file: "xl/workbook.xml" in file.entries(),
    arrays.decode_npz: arrays.is_npz,
    arrays.decode_ann: arrays.is_ann,
    refused.refuse: refused.cause,
    word2vec.decode_binary: word2vec.is_binary,
}


def binary_format(source: Source) -> Format | None:
    """The format that the file's bytes give away; None for text, and for an archive of other files."""
    return next((each for each, recognises in FORMATS.items() if recognises(source)), None)


def text_format(text: Source, kind: Kind | None, delimiter: str | None = None) -> Format:
    """The format of UTF-8 text, by its first lines."""
    if json_records.is_json("\n".join(lines := first_lines(text, HEAD_LINES))):
        return json_records.decode_json
    # One command may name a delimiter for its log and read word vectors too.
    is_divided = delimiter is not None and all(delimiter in line for line in lines[-2:])
    are_vectors = kind in (None, "embeddings") and not is_divided and word2vec.shape_of_lines(lines)
    return word2vec.decode_lines if are_vectors else delimited.decode_delimited
