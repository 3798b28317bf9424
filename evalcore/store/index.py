"""A study's SQLite index: its format, its transactions and its named entries."""

import json
import os
import sqlite3
import threading
import uuid
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from evalcore.domain import InputError
from evalcore.store.memory import forget

FORMAT = 1
INDEX_FILE = "study.db"
_APPLICATION_ID = int.from_bytes(b"EvCo")
SCHEMA = (
    "CREATE TABLE entries (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE files (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL, crc32 INTEGER NOT NULL)",
    "CREATE TABLE jobs (key TEXT PRIMARY KEY, task TEXT NOT NULL, arguments TEXT NOT NULL, "
    "label TEXT NOT NULL, candidates TEXT NOT NULL, state TEXT NOT NULL, owner TEXT, share REAL NOT NULL, "
    "step TEXT NOT NULL, error TEXT, seconds REAL, run TEXT, queued REAL NOT NULL)",
    "CREATE INDEX jobs_by_state ON jobs (state)",
)
ACTIVE = "state IN ('queued', 'running')"
OLDEST_SQLITE = "3.26"
_DISK_ERRORS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
)
_OPEN: "weakref.WeakSet[Index]" = weakref.WeakSet()
_OPEN_LOCK = threading.Lock()


class StudyError(InputError):
    """A study's folder cannot be read or written."""


class DamagedIndex(StudyError):
    """A study's index is empty, cut short or garbled."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(
            f"{path} is damaged ({cause}). Restore the study from an export, or remove it with "
            "`evalcore study delete`."
        )


class Index:
    """One connection, shared by threads. Other processes may hold their own."""

    def __init__(self, folder: Path, *, read_only: bool, durable: bool) -> None:
        self.path = folder / INDEX_FILE
        self._lock = threading.RLock()
        self.scope = str(folder)
        self._closed = False
        with self._explained():
            if not os.path.exists(self.path):
                forget(self.scope)  # Another process may have deleted a study that was here.
                _create(self.path, durable)
            self._db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        self._disconnect = weakref.finalize(self, self._db.close)
        self._db.row_factory = sqlite3.Row
        try:
            self.query(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            self.query(f"PRAGMA query_only = {read_only}")
            self._require_readable()
        except StudyError:
            self.close()
            raise
        self._inode = self.path.stat().st_ino
        with _OPEN_LOCK:
            _OPEN.add(self)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()
        forget(self.scope)

    def is_current(self) -> bool:
        """Return False once the study has been deleted or replaced, by this process or another."""
        return not self._closed and self.path.exists() and self.path.stat().st_ino == self._inode

    def query(self, sql: str, *values: Any) -> Sequence[sqlite3.Row]:
        with self._lock, self._explained():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make all of the writes inside, or none. An inner transaction joins the outer one."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.commit()
            except BaseException:
                self._db.rollback()
                raise

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy, even while others write."""
        with self._lock, self._explained(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    def texts(self, *names: str) -> dict[str, str | None]:
        rows = self.query(f"SELECT * FROM entries WHERE name IN ({','.join('?' * len(names))})", *names)
        return dict.fromkeys(names) | {row["name"]: row["value"] for row in rows}

    def get(self, name: str) -> Any:
        return json.loads(self.texts(name)[name] or "null")

    def set(self, name: str, value: Any) -> None:
        if value is None:
            self.query("DELETE FROM entries WHERE name = ?", name)
        else:
            self.query("INSERT OR REPLACE INTO entries VALUES (?, ?)", name, json.dumps(value))

    def _require_readable(self) -> None:
        """Anything but a study that this version can read is refused."""
        facts = (
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        application, version, n_tables = self.query(facts)[0]
        if application != _APPLICATION_ID and (n_tables or version):
            raise StudyError(f"{self.path} is not a study's index. Choose another folder.")
        if version > FORMAT:
            raise StudyError(
                f"The study in {self.path.parent} has format {version}, and this version reads format "
                f"{FORMAT}. It was left untouched. Upgrade Evalcore Workbench to open it."
            )
        if not version:
            raise DamagedIndex(self.path, "it is empty")
        # SQLite notices missing pages, but fills a cut last page with zeros.
        if self.path.stat().st_size % self.query("PRAGMA page_size")[0][0]:
            raise DamagedIndex(self.path, "it is cut short")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explanation(error) from None

    def _explanation(self, error: sqlite3.DatabaseError) -> StudyError:
        code, folder = getattr(error, "sqlite_errorcode", 0) & 0xFF, self.path.parent
        if self._closed or (code == sqlite3.SQLITE_READONLY and not os.path.exists(self.path)):
            return StudyError(
                f"The study in {folder} was deleted or closed. Open it again, or choose another."
            )
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DamagedIndex(self.path, str(error))
        if code in _DISK_ERRORS:
            return cannot_write(folder, str(error))
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return StudyError(f"Another program has locked {self.path}. Close it or wait, then try again.")
        return StudyError(
            f"SQLite {sqlite3.sqlite_version} refused a query on {self.path}: {error}. Studies need SQLite "
            f"{OLDEST_SQLITE} or later, with JSON. If you have that, run `evalcore study check`."
        )


def _create(path: Path, durable: bool) -> None:
    """A new index appears whole, so an empty one is always damage and never one that is being made."""
    passing = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with closing(sqlite3.connect(passing)) as new:
            new.executescript(
                f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}; BEGIN; {'; '.join(SCHEMA)}; "
                f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT"
            )
        # Unlike a rename, a link spares an index that another process has just made. Not every disk has links.
        with suppress(OSError):
            os.link(passing, path)
        if not path.exists():
            passing.rename(path)
    except OSError as error:
        raise cannot_write(path.parent, str(error.strerror)) from None
    finally:
        with suppress(OSError):
            passing.unlink()


def close_indexes(folder: Path) -> None:
    """Close all of this process's connections to one study."""
    with _OPEN_LOCK:
        indexes = [index for index in _OPEN if index.path.parent == folder]
    for index in indexes:
        index.close()


def make_folder(folder: Path) -> None:
    """A study gets a folder to itself, so that deleting it never touches anything else."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise StudyError(f"Cannot make a study in {folder}: {error.strerror}. Check the path.") from None
    if held and INDEX_FILE not in held:
        raise StudyError(f"{folder} holds other files and no study. Name a new or an empty folder.")


def cannot_write(folder: Path, cause: str) -> StudyError:
    return StudyError(
        f"Cannot write to the study in {folder}: {cause}. What it held is unchanged. "
        "Check the disk's free space and the folder's permissions, then try again."
    )
