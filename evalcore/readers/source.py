"""Where bytes come from: a path or an upload, whose name goes on every failure to read it."""

import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.options import Question

PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.IGNORECASE)
_FORMAT_SUFFIX = re.compile(r"(\.snappy)?\.[a-z][a-z0-9]{0,10}$", re.IGNORECASE)
_DAMAGE = (pa.ArrowInvalid, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass(frozen=True)
class Source:
    """A named file or folder. The name is only ever shown; it never becomes a path.

    ``parts`` makes it a folder of files that share no folder on disk, such as uploads.
    """

    name: str
    content: bytes | Path = field(repr=False)
    parts: tuple["Source", ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        # A name on disk need not be UTF-8, but whatever is stored or shown must be.
        object.__setattr__(self, "name", self.name.encode(errors="replace").decode())

    @classmethod
    def at(cls, location: str | Path) -> "Source":
        with suppress(OSError, RuntimeError):
            if (path := Path(location).expanduser()).is_file() or path.is_dir():
                return cls(path.absolute().name if path.name != ".." else path.resolve().name, path)
        shown, is_address = re.subn(r"^(\w{2,}):/+", r"\1://", printable(str(location)))
        if is_address:
            raise InputError(f"{shown}: Nothing is fetched from an address. Download it and give its path.")
        raise InputError(f"{shown}: There is no such file or folder. Check the path.")

    @property
    def is_folder(self) -> bool:
        return bool(self.parts) or (isinstance(self.content, Path) and self.content.is_dir())

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name.replace("\\", "/")).name

    @property
    def stem(self) -> str:
        bare = _FORMAT_SUFFIX.sub("", PACKED_SUFFIX.sub("", self.base_name))
        return (self.base_name if self.is_folder else bare) or "embeddings"

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def open_arrow(self) -> pa.NativeFile:
        content = self.content
        return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(os.fsencode(content))

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def starts(self, pattern: bytes) -> bool:
        return bool(re.match(pattern, self.head(4096)))

    def entries(self) -> list[str]:
        """The names in it, if it is a zip."""
        if not self.starts(rb"PK\x03\x04"):
            return []
        with open_zip(self) as archive:
            return archive.namelist()

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        limits.require_memory(self.size)
        return self.content.read_bytes()


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


@contextmanager
def errors_named(name: str) -> Iterator[None]:
    """Put the file's name on every failure inside, and turn a library's complaint into an input error."""
    prefix = f"{printable(name)}: "
    # Python data is called by its type only until a better name is known.
    earlier = re.compile(rf"^(?:{re.escape(prefix)}|The \w+: )")
    try:
        yield
    except Question as question:
        raise Question(prefix + earlier.sub("", question.text), *question.args[1:]) from None
    except InputError as error:
        raise InputError(prefix + earlier.sub("", str(error))) from None
    except MemoryError:
        raise InputError(f"{prefix}It does not fit in memory. Export less or use a larger machine.") from None
    except PermissionError:
        raise InputError(f"{prefix}You may not read it. Change its permissions or copy it.") from None
    except _DAMAGE as error:
        raise InputError(prefix + str(damaged(error))) from None
    except (pa.ArrowException, UnicodeError) as error:
        cause = f"It holds something that cannot be read here ({printable(str(error))[:160]})."
        raise InputError(f"{prefix}{cause} Export only the columns that are needed, as CSV.") from None


def damaged(cause: object) -> InputError:
    shown = printable(str(cause).strip())[:160]
    return InputError(f"It is damaged or cut short ({shown}). Copy or export it again.")


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sorts run-2 before run-10."""
    pieces = re.findall(r"[1-9]\d*|\D+", name)
    return [(len(piece) if piece.isdigit() else 0, piece) for piece in pieces]


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """The archive, once the sizes that it declares have passed the limits. ``zipfile`` holds it to them."""
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            limits.require_at_most(len(archive.infolist()), limits.MAX_FILES, "files")
            limits.require_room_to_unpack(sum(entry.file_size for entry in archive.infolist()))
            if any(entry.flag_bits & 1 for entry in archive.infolist()):
                raise InputError("It is locked with a password. Unpack it first.")
            yield archive
    except InputError:
        raise
    except (NotImplementedError, ValueError, OverflowError) as error:
        raise damaged(error) from None
