"""What is known of one file format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evalcore.readers.options import Kind, ReadOptions
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable


@dataclass(frozen=True)
class Clues:
    """What a file is recognised by: its first bytes and a zip's entries, or else its first lines of text."""

    head: bytes = b""
    entries: Sequence[str] = ()
    lines: Sequence[str] = ()
    kind: Kind | None = None
    size: int = 0

    def starts(self, pattern: bytes) -> bool:
        return bool(re.match(pattern, self.head))


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Clues], bool]
    decode: Callable[[Source, ReadOptions, Kind | None], RawTable]
    may_be_archive: bool = False  # Under the name *.zip, its entries are files of their own.
    idless_suffix: str = ""  # Beside a file with this ending, the .txt of the same name is an id list.
