"""A study's SQLite index: its format, its transactions and its named entries."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from evalcore.domain import InputError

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


class StudyError(InputError):
    """A study's folder cannot be read or written."""


class Index:
    """One connection, shared by threads. Other processes may hold their own."""

    def __init__(self, folder: Path, *, read_only: bool, durable: bool) -> None:
        self.path = folder / INDEX_FILE
        self._lock = threading.RLock()
        with self._explained():
            self._db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            self.close = weakref.finalize(self, self._db.close)
            self._db.row_factory = sqlite3.Row
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            self._db.execute(f"PRAGMA query_only = {read_only}")
        if not self._is_set_up():
            self._set_up()
        self._inode = self.path.stat().st_ino

    def is_current(self) -> bool:
        """False once the study has been deleted or replaced, by this process or another."""
        return self.path.exists() and self.path.stat().st_ino == self._inode

    def query(self, sql: str, *values: Any) -> Sequence[sqlite3.Row]:
        with self._lock, self._explained():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside, or none. An inner transaction joins the outer one."""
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
        """A consistent copy, even while others write."""
        with self._lock, self._explained(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    def text(self, name: str) -> str | None:
        rows = self.query("SELECT value FROM entries WHERE name = ?", name)
        return rows[0][0] if rows else None

    def get(self, name: str) -> Any:
        return json.loads(self.text(name) or "null")

    def set(self, name: str, value: Any) -> None:
        if value is None:
            self.query("DELETE FROM entries WHERE name = ?", name)
        else:
            self.query("INSERT OR REPLACE INTO entries VALUES (?, ?)", name, json.dumps(value))

    def _is_set_up(self) -> bool:
        """False for an empty index. Anything but a study that this version can read is refused."""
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
        return bool(version)

    def _set_up(self) -> None:
        with self.transaction():
            if not self._is_set_up():
                for statement in SCHEMA:
                    self.query(statement)
                self.query(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.query(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise StudyError(f"{self.path} is damaged ({error}). Restore it from an export.") from None
            raise cannot_write(self.path.parent, str(error)) from None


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
