"""Text in whatever encoding, as UTF-8 with plain line ends."""

import re
from collections.abc import Iterator

import charset_normalizer
import numpy as np
import pyarrow as pa

from evalcore.readers import limits
from evalcore.readers.options import Question
from evalcore.readers.source import Source

BLOCK_BYTES = 1 << 20
HEAD_LINES = 30
# Left to choose among all that it knows, the library errs on short files.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "utf_16_le", "utf_16_be"]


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
    allowed = [encoding] if encoding else _ENCODINGS
    fitting = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=np.inf)
    # Valid UTF-8 is no accident, however odd its symbols look.
    match = min(
        filter(_is_text, fitting), key=lambda each: each.encoding not in ("ascii", "utf_8"), default=None
    )
    if match is None:
        raise Question(
            f"It is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor a format that can be read here.",
            "Export it as CSV, Parquet or .npy, or name its encoding with --encoding NAME.",
            "encoding",
        )
    is_guess = match.encoding == "cp1252" and not encoding
    return str(match), (
        "It is not UTF-8, so it was read as Windows-1252 (--encoding NAME).",
    ) if is_guess else ()


def _is_text(match: charset_normalizer.CharsetMatch) -> bool:
    """UTF-16 also decodes as UTF-8, with NULs; and most bytes decode as UTF-16, with no lines or cells."""
    head = match.raw[:4096].decode(match.encoding, "ignore").rstrip("\0")
    return "\0" not in head and bool(re.search("[\n\t, ]", head) or not match.encoding.startswith("utf_16_"))


def first_lines(source: Source, count: int) -> list[str]:
    """Whole lines from the start of UTF-8 text; fewer if they are long."""
    with source.open() as stream:
        data = stream.read(1 << 16) + stream.readline(1 << 22) + stream.readline(1 << 22)
    return data.decode("utf-8", "ignore").removesuffix("\n").split("\n", count)[:count]


def line_blocks(source: Source) -> Iterator[pa.Array]:
    """The lines of UTF-8 text, about a megabyte at a time."""
    with source.open() as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            block = block if block.endswith(b"\n") else block + b"\n"
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            offsets = pa.py_buffer(np.append(0, ends - np.arange(len(ends))))
            yield pa.LargeStringArray.from_buffers(
                len(ends), offsets, pa.py_buffer(block.replace(b"\n", b""))
            )
