"""Text in whatever encoding, as UTF-8 with plain line ends."""

import codecs
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.source import Source

BLOCK_BYTES = 1 << 20
HEAD_LINES = 30
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def as_utf8(source: Source) -> tuple[Source, tuple[str, ...]]:
    """The source itself if it is plain UTF-8, else a converted copy; and a note if that took a guess."""
    head = source.head(4096)
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if encoding is None and b"\0" in head:
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) < len(head) / 4 or min(even, odd) > len(head) / 20:
            raise InputError(
                f"It has a NUL at byte {head.index(0):,}, so it is neither sound text nor a binary format that can be "
                "read here. Export it as CSV, Parquet or .npy."
            )
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    if encoding is None and _is_plain_utf8(source):
        return source, ()
    limits.require_memory(4 * source.size)
    text, notes = decode_text(source.read(), encoding or "utf-8")
    text = (
        text.lstrip("\ufeff")
        .rstrip("\x1a\0")
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace("\r", "\n")
    )
    return Source(source.name, text.encode()), notes


def decode_text(data: bytes, encoding: str = "utf-8") -> tuple[str, tuple[str, ...]]:
    try:
        return data.decode(encoding), ()
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise
        place = data.count(b"\n", 0, error.start) + 1
    lenient = data.decode("utf-8", "ignore")
    if not lenient.isascii() and len(lenient.encode()) - len(lenient) > len(data) - len(lenient.encode()):
        raise InputError(
            f"It is UTF-8 text, but line {place:,} is in another encoding. Save all of it as UTF-8."
        )
    try:
        return data.decode("cp1252"), ("It is not UTF-8, so it was read as Windows-1252.",)
    except UnicodeDecodeError:
        return data.decode("latin-1"), ("It is not UTF-8, so it was read as Latin-1.",)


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


def contains(source: Source, byte: bytes) -> bool:
    with source.open() as stream:
        return any(byte in block for block in iter(lambda: stream.read(BLOCK_BYTES), b""))


def _is_plain_utf8(source: Source) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with source.open() as stream:
            while block := stream.read(BLOCK_BYTES):
                if b"\r" in block or block.endswith(b"\x1a"):
                    return False
                decoder.decode(block)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True
