"""What is known of one file format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalcore.readers.options import Kind, ReadOptions
from evalcore.readers.source import Source, open_zip
from evalcore.readers.table import RawTable


@dataclass(frozen=True)
class Clues:
    """What a file is recognised by: its first bytes and a zip's entries, or else its first lines of text."""

    head: bytes = b""
    entries: Sequence[str] = ()
    lines: Sequence[str] = ()
    kind: Kind | None = None
    size: int = 0

    @classmethod
    def of(cls, source: Source) -> "Clues":
        if not (head := source.head(4096)).startswith(b"PK\x03\x04"):
            return cls(head, size=source.size)
        with open_zip(source) as archive:
            return cls(head, archive.namelist())

    def starts(self, pattern: bytes) -> bool:
        return bool(re.match(pattern, self.head))


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Clues], bool]
    decode: Callable[[Source, ReadOptions, Kind | None], RawTable]
