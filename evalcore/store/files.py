"""The arrays beside a study's index: written whole or not at all, and checked when read."""

import mmap
import os
import re
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from evalcore.store.codec import COMPRESS_BELOW, Buffer, read_value
from evalcore.store.index import Index, StudyError, cannot_write
from evalcore.store.processes import is_running

ARRAYS_FOLDER = "arrays"
FILE_NAME = re.compile(r"[0-9a-f]{64}")
_PASSING_NAME = re.compile(r"\d+-\w+\.part")

Writer = Callable[[BinaryIO], object]


class DamagedFile(StudyError):
    """A stored file is missing or is not what was written."""

    def __init__(self, name: str, cause: str, holds: str = "an input") -> None:
        super().__init__(
            f"The study's file {ARRAYS_FOLDER}/{name}.arrow, which holds {holds}, {cause}. "
            "Add the same data again, or run the job again, to mend it."
        )
        self.name, self.cause = name, cause


class Files:
    """The folder of arrays. ``staged`` files can be read through this object before they are published."""

    def __init__(self, folder: Path, index: Index, *, durable: bool) -> None:
        self.folder = folder / ARRAYS_FOLDER
        self.index, self.scope = index, index.scope
        self.durable = durable
        self.staged: dict[str, tuple[Path, int, int]] = {}
        self._checked: set[tuple[str, int, int]] = set()

    def path(self, name: str) -> Path:
        if not FILE_NAME.fullmatch(name):
            raise StudyError(f"The index of {self.folder.parent} is damaged: {name[:70]!r} names no file.")
        return self.folder / f"{name}.arrow"

    def names(self) -> list[str]:
        return [row[0] for row in self.index.query("SELECT name FROM files ORDER BY name")]

    def total_bytes(self) -> int:
        return int(self.index.query("SELECT total(bytes) FROM files")[0][0])

    def read(self, name: str, hint: Any) -> Any:
        buffer = self.buffer(name)
        try:
            return read_value(buffer, hint)
        except (pa.ArrowException, ValueError, TypeError, LookupError, AttributeError, OSError) as error:
            raise DamagedFile(name, f"cannot be decoded ({error})") from None

    def buffer(self, name: str) -> Buffer:
        """Return the file's checked bytes. A large file is mapped, copy on write, and checked once."""
        rows = self.index.query("SELECT bytes, crc32 FROM files WHERE name = ?", name)
        if not rows and name not in self.staged:
            raise DamagedFile(name, "is missing")
        path, size, checksum = self.staged.get(name) or (self.path(name), rows[0][0], rows[0][1])
        try:
            with path.open("rb") as file:
                stat = os.fstat(file.fileno())
                if stat.st_size != size:
                    raise DamagedFile(name, f"is damaged: it has {stat.st_size:,} bytes, not {size:,}")
                seen = name, stat.st_mtime_ns, checksum
                if size < COMPRESS_BELOW or seen not in self._checked:
                    if _crc32(file) != checksum:
                        raise DamagedFile(name, "is damaged: its checksum has changed")
                    self._checked.add(seen)
                if size >= COMPRESS_BELOW:
                    return _mapped(file, size)
                file.seek(0)
                return file.read()
        except OSError as error:
            raise DamagedFile(name, f"cannot be read ({error.strerror})") from None

    def is_sound(self, name: str) -> bool:
        try:
            self.buffer(name)
        except DamagedFile:
            return False
        return True

    @contextmanager
    def staging(self) -> Iterator["Staging"]:
        """Write files under passing names; whatever is not published by the end is removed."""
        staging = Staging(self)
        try:
            yield staging
        finally:
            staging.clear()

    def clear_partial(self) -> None:
        """Delete the files that a killed process was writing."""
        for path in self.folder.glob("*.part"):
            if _PASSING_NAME.fullmatch(path.name) and not is_running(int(path.name.partition("-")[0])):
                with suppress(OSError):
                    path.unlink()

    def sweep(self) -> None:
        """Delete the whole files that the index does not list."""
        with self.index.transaction():
            listed = set(self.names())
            for path in self.folder.glob("*.arrow"):
                if FILE_NAME.fullmatch(path.stem) and path.stem not in listed:
                    with suppress(OSError):
                        path.unlink()

    def remove(self, name: str) -> None:
        """Call inside a transaction, so that nobody publishes the same content meanwhile."""
        self.index.query("DELETE FROM files WHERE name = ?", name)
        with suppress(OSError):
            self.path(name).unlink()


class Staging:
    """Files that are written and not yet listed: the path, the size and the checksum of each."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: set[str] = set()
        self.written: dict[str, tuple[Path, int, int]] = {}

    def write(self, name: str, writer: Writer) -> None:
        """Write a file. That is slow, so it comes before the transaction. Stored content is not written again."""
        if name in self.written or name in self._found:
            return
        if self._files.is_sound(name):
            self._found.add(name)
            return
        path = self._files.folder / f"{os.getpid()}-{uuid.uuid4().hex}.part"
        self.written[name] = path, 0, 0
        with self._explained():
            path.parent.mkdir(exist_ok=True)
            with path.open("w+b") as file:
                writer(file)
                file.flush()
                if self._files.durable:
                    os.fsync(file.fileno())
                self.written[name] = path, file.tell(), _crc32(file)

    def publish(self, most_bytes: int | None) -> None:
        """Call inside the transaction that refers to the files."""
        files = self._files
        if not all(files.path(name).exists() for name in self._found):
            raise StudyError("Another program changed the study at the same moment. Try again.")
        if most_bytes is not None and self.written:
            needed = files.total_bytes() + sum(size for _, size, _ in self.written.values())
            if needed > most_bytes:
                raise StudyError(
                    f"This would bring the study to {needed / 1e6:,.1f} MB, over its limit of "
                    f"{most_bytes / 1e6:,.1f} MB. Remove a candidate, or use smaller files."
                )
        for name, (path, size, checksum) in self.written.items():
            # Another process may have finished the same job first; its file and row stand.
            if not files.is_sound(name):
                with self._explained():
                    path.replace(files.path(name))
                files.index.query("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", name, size, checksum)
        if self.written and files.durable:
            _flush_names(files.folder)

    def clear(self) -> None:
        """Delete what was not published, and start afresh."""
        while self.written:
            self.written.popitem()[1][0].unlink(missing_ok=True)
        self._found.clear()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cannot_write(self._files.folder.parent, error.strerror or str(error)) from None


def remove_arrays(study_folder: Path) -> None:
    """Delete a study's own files from its arrays folder, and the folder if that empties it."""
    folder = study_folder / ARRAYS_FOLDER
    for path in [*folder.glob("*.arrow"), *folder.glob("*.part")]:
        if FILE_NAME.fullmatch(path.stem) or _PASSING_NAME.fullmatch(path.name):
            with suppress(OSError):
                path.unlink()
    with suppress(OSError):
        folder.rmdir()


def _mapped(file: BufferedReader, size: int) -> mmap.mmap:
    """Windows can neither delete nor replace a mapped file, so there it is copied into memory."""
    if sys.platform != "win32":
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    file.seek(0)
    file.readinto(memory := mmap.mmap(-1, size))
    return memory


def _flush_names(folder: Path) -> None:
    """Flush the folder, so that after a power cut the index never lists a file whose rename was lost."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _crc32(file: BinaryIO) -> int:
    file.seek(0)
    checksum = 0
    while block := file.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    return checksum
