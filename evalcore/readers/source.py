"""Where bytes come from: a path or an upload, and the files inside a folder or an archive."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.options import Question

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zip)$", re.IGNORECASE)
_FORMAT_SUFFIX = re.compile(r"(\.snappy)?\.[a-z][a-z0-9]{0,10}$", re.IGNORECASE)
_DAMAGE = (pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError, OSError)


@dataclass(frozen=True)
class Source:
    """A named file or folder. The name is only ever shown; it never becomes a path.

    ``parts`` makes it a folder of files that share no folder on disk, such as uploads.
    """

    name: str
    content: bytes | Path = field(repr=False)
    parts: tuple["Source", ...] = field(default=(), repr=False)

    @classmethod
    def at(cls, location: str | Path) -> "Source":
        try:
            path = Path(location).expanduser()
            if path.is_file() or path.is_dir():
                return cls(path.absolute().name if path.name != ".." else path.resolve().name, path)
        except (OSError, RuntimeError):
            pass
        raise InputError(f"{printable(str(location))}: There is no such file or folder. Check the path.")

    @property
    def is_folder(self) -> bool:
        return bool(self.parts) or (isinstance(self.content, Path) and self.content.is_dir())

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name.replace("\\", "/")).name

    @property
    def stem(self) -> str:
        name = self.base_name
        return (
            name if self.is_folder else _FORMAT_SUFFIX.sub("", _PACKED_SUFFIX.sub("", name))
        ) or "embeddings"

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def open_arrow(self) -> pa.NativeFile:
        return (
            pa.BufferReader(self.content) if isinstance(self.content, bytes) else pa.OSFile(str(self.content))
        )

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        limits.require_memory(self.size)
        return self.content.read_bytes()


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name on every failure inside, and turn a library's complaint into an input error."""
    prefix = f"{printable(name)}: "
    try:
        yield
    except Question as question:
        text = prefix + question.text.removeprefix(prefix)
        raise Question(text, question.hint, question.option, question.choices) from None
    except InputError as error:
        raise InputError(prefix + str(error).removeprefix(prefix)) from None
    except MemoryError:
        raise InputError(
            f"{prefix}It does not fit in memory. Export fewer rows or use a larger machine."
        ) from None
    except PermissionError:
        raise InputError(f"{prefix}You may not read it. Change its permissions or copy it.") from None
    except _DAMAGE as error:
        raise InputError(prefix + str(damaged(error))) from None


def damaged(cause: object) -> InputError:
    return InputError(
        f"It is damaged or cut short ({printable(str(cause).strip())[:160]}). Copy or export it again."
    )


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sorts run-2 before run-10."""
    return [
        (len(piece), piece) if piece.isdigit() else (0, piece) for piece in re.findall(r"[1-9]\d*|\D+", name)
    ]


def members(source: Source, depth: int = 0) -> list[Source]:
    """What a folder or an archive holds, unpacked; any other file is its own only member."""
    if source.parts:
        inside = list(source.parts)
    elif isinstance(source.content, Path) and source.is_folder:
        inside = [
            Source(path.name, path) for path in source.content.iterdir() if path.is_file() or path.is_dir()
        ]
        inside = [member for member in inside if not _is_clutter(member.name)]
        limits.require_at_most(len(inside), limits.MAX_FILES, "files")
    else:
        limits.require_at_most(source.size, limits.MAX_FILE_BYTES, "bytes")
        unpacked = _unpack(source)
        if unpacked is None:
            return [source]
        limits.require_at_most(depth + 1, limits.MAX_ARCHIVE_DEPTH, "archives inside one another")
        inside = [leaf for member in unpacked for leaf in members(member, depth + 1)]
    if not inside:
        raise InputError("It holds no files. Check that it is the right folder or archive.")
    return sorted(inside, key=lambda member: (natural_order(member.name), member.name))


def are_parts(sources: list[Source]) -> bool:
    """Whether these files are slices of one table, as Spark and Dask write them."""
    folders = {source.name.removesuffix(source.base_name) for source in sources}
    return len(folders) == 1 and all(re.match(r"part[-.]\d", source.base_name) for source in sources)


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """The archive, once the sizes that it declares have passed the limits. ``zipfile`` holds it to them."""
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            limits.require_at_most(len(archive.infolist()), limits.MAX_FILES, "files")
            _require_room(sum(entry.file_size for entry in archive.infolist()))
            if any(entry.flag_bits & 1 for entry in archive.infolist()):
                raise InputError("It is locked with a password. Unpack it first.")
            yield archive
    except InputError:
        raise
    except (NotImplementedError, ValueError, OverflowError) as error:
        raise damaged(error) from None


def zip_format(names: list[str]) -> str | None:
    """The file format that is stored as this zip archive, if it is more than a bundle of files."""
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "xl/workbook.bin" in names or "mimetype" in names:
        return "other workbook"
    if any(name.endswith("/data.pkl") for name in names):
        return "pickle"
    return "npz" if names and all(name.endswith(".npy") and "/" not in name for name in names) else None


def _unpack(source: Source) -> list[Source] | None:
    head = source.head(16)
    for magic, opener in _STREAMS.items():
        if re.match(magic, head):
            unpacked = io.BytesIO()
            with source.open() as packed, opener(packed) as stream:
                # A stream does not declare its size, so the limit is held while it grows.
                while block := stream.read(1 << 24):
                    unpacked.write(block)
                    _require_room(unpacked.tell())
            return [Source(_PACKED_SUFFIX.sub("", source.name), unpacked.getvalue())]
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    with open_zip(source) as archive:
        format_name = zip_format(archive.namelist())
        if format_name and not (format_name == "npz" and source.name.lower().endswith(".zip")):
            return None
        entries = [
            entry for entry in archive.infolist() if not (_is_clutter(entry.filename) or entry.is_dir())
        ]
        return [Source(entry.filename, archive.read(entry)) for entry in entries]


def _require_room(n_bytes: int) -> None:
    limits.require_at_most(n_bytes, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
    limits.require_memory(2 * n_bytes)


def _is_clutter(name: str) -> bool:
    hidden = any(re.match(r"\.[^.]|__MACOSX", step) for step in name.split("/"))
    markers = (
        r"_(SUCCESS|(common_)?metadata|(started|committed)_\d+)|Thumbs\.db|(README|LICENSE)(\.\w+)?|.*\.md|"
    )
    return hidden or bool(re.fullmatch(markers, name.rpartition("/")[2]))
