"""Text in whatever encoding, as UTF-8 with plain line ends."""

from collections.abc import Iterator

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.readers import limits
from evalcore.readers.options import Question
from evalcore.readers.source import Source

BLOCK_BYTES = 1 << 20
HEAD_LINES = 30
# Left to choose among all that it knows, the library errs on short files.
_USUAL = ["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def as_utf8(source: Source, encoding: str | None) -> tuple[Source, tuple[str, ...]]:
    """The source itself if it is plain UTF-8, else a converted copy; and a note if that took a guess."""
    limits.require_memory(4 * source.size)
    data = source.read()
    text, notes = decode_text(data, encoding)
    # Files that were joined end to end keep a byte-order mark each.
    for old, new in (("\ufeff", ""), ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new)
    text = text.rstrip("\x1a\0")
    is_unchanged = text.isascii() and len(text) == len(data) and b"\r" not in data
    return source if is_unchanged else Source(source.name, text.encode()), notes


def decode_text(data: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, in the user's ``encoding`` if there is one, and a note if it took a guess."""
    codec = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL)["encoding"]
    try:
        text = data.decode(codec or "utf-8")
    except UnicodeDecodeError as error:
        line = data.decode(encoding or "utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
        cause = f"It is no known format, nor text in {encoding or 'a usual encoding'} (first: line {line:,})."
        hint = "Or name it with --encoding NAME. --encoding latin-1 reads any byte, but garbles UTF-8."
        raise Question(f"{cause} Mend that line, or export it again.", hint, "encoding") from error
    is_guess = codec == "Windows-1252"
    return text, ("It is not UTF-8, so it was read as Windows-1252 (--encoding NAME).",) * is_guess


def first_lines(source: Source, count: int) -> list[str]:
    """Whole lines from the start of UTF-8 text; fewer if they are long."""
    with source.open() as stream:
        data = stream.read(1 << 16) + stream.readline(1 << 22) + stream.readline(1 << 22)
    return data.decode("utf-8", "ignore").removesuffix("\n").split("\n", count)[:count]


def line_blocks(source: Source) -> Iterator[pa.Array]:
    """The lines of UTF-8 text, about a megabyte at a time."""
    with source.open() as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            yield pc.split_pattern(pa.array([block.removesuffix(b"\n")], pa.large_string()), "\n").flatten()
