"""How a command works in a study: all or nothing, and on the inputs that it was given."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.jobs import Job, JobStatus, Study
from evalcore.store.files import DamagedFile, Staging
from evalcore.store.index import INDEX_FILE, Index, StudyError
from evalcore.store.refs import files_of
from evalcore.study.library import delete_study
from evalcore.study.settings import warn

_DATA = {"log", "catalogue", "recall_set", "protocol"}
_CANDIDATES = {"candidates", "file_names"}
# What is worked out from the inputs goes straight to the study.
_PASSING = ("memo:", "audit:")
_CHANGED = (
    "Another command changed the study's inputs while this one ran, so this one gives no answer. "
    "Run it again, or give each command a study of its own."
)


@contextmanager
def working_in(given: str | Path | Study | None, scheduler: str | None = None) -> Iterator["Draft"]:
    """A draft of the study, or of a temporary one. An error before the first job leaves no trace."""
    is_new = isinstance(given, str | Path) and not os.path.exists(Path(given).expanduser())
    draft = Draft(study := opened(given, scheduler))
    try:
        yield draft
        draft.require_judged()
        draft.commit()
    except InputError as error:
        if isinstance(error, DamagedFile):
            draft.judged.add(error.name)
        draft.require_judged()
        raise
    finally:
        with suppress(StudyError):
            draft.discard()
            if is_new and not _entries(study.index) and not study.n_bytes:
                delete_study(study)


class Draft(Study):
    """A study as one command sees it: what it held at the start, with the command's own changes.

    Those stay in memory until the first job runs, and then reach the study together. What other commands change
    never shows here, so a result speaks of its own inputs however late it is read.
    """

    def __init__(self, study: Study) -> None:
        vars(self).update(vars(study))
        self._study = study
        self.index = self._held = _HeldEntries(study.index)  # type: ignore[assignment]
        self._saved = self.candidates
        self._staged: set[str] = set()
        self._new_files: set[str] = set()
        self._markers: list[Path] = []
        self.judged: set[str] = set()
        self.news: list[str] = []

    def run(self, jobs: Iterable[Job[Any]], progress: Progress = silent) -> list[JobStatus]:
        jobs = list(jobs)
        self.commit()
        self.judged |= files_of([dict(job.arguments) for job in jobs])
        self.require_judged()
        unfinished = super().run(jobs, progress)
        if trained := {job.candidate for job in jobs if job.candidate}:
            # Whichever process finishes a run adds it to the study itself.
            made = {name: each for name, each in self._study.candidates.items() if name in trained}
            self._set_candidates((self.candidates | made).values())
            self._settle()
        return unfinished

    def commit(self) -> None:
        """Write the changes, and say the ``news`` of them. Other commands' candidates stay."""
        held, study, mine = self._held, self._study, self.candidates
        if changed := _differing(held.saved, held.now):
            with study._changing():
                live = _entries(study.index)
                moved = _differing(held.saved, live) & _differing(held.now, live)
                clashes = moved & (_DATA | changed - _CANDIDATES) or (moved and "own_results" in changed)
                if clashes or not self._staged & self.input_files() <= set(self.files.names()):
                    raise StudyError(_CHANGED)
                if changed & _CANDIDATES:
                    removed = self._saved.keys() - mine.keys()
                    kept = {name: each for name, each in study.candidates.items() if name not in removed}
                    # Unlike equality, the text of a candidate includes its files' names.
                    given = {
                        name: each for name, each in mine.items() if repr(each) != repr(self._saved.get(name))
                    }
                    study._set_candidates((kept | given).values())
                for name in held.written - _CANDIDATES - moved:
                    study.index.set(name, held.get(name))
        self._settle()
        while self.news:
            warn(self.news.pop(0))

    def require_judged(self) -> None:
        """A study drops the files and results of inputs that are replaced, so an answer would have gaps."""
        if (self.judged & self.input_files()) - self._study.input_files():
            raise StudyError(_CHANGED)

    def discard(self) -> None:
        """Delete the files that were written for changes that never reached the study."""
        for marker in self._markers:
            with suppress(OSError):
                marker.unlink()
        if self._new_files:
            with self.index.transaction():
                for name in self._new_files - self._study.input_files() - self.files.reserved():
                    self.files.remove(name)

    def stage(self, staging: Staging, value: Any) -> Any:
        self._staged.add(value.digest)
        self._markers.append(self.files.reserve(value.digest))
        if not self.files.path(value.digest).exists():
            self._new_files.add(value.digest)
        return super().stage(staging, value)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Nothing is deleted before the commit."""
        self.require_writable()
        with self.index.transaction():
            yield

    def _settle(self) -> None:
        self._held.saved, self._held.written, self._saved = dict(self._held.now), set(), self.candidates
        self._staged, self._new_files = set(), self._new_files - self.input_files()


class _HeldEntries:
    """An index whose entries are read once, and changed in memory."""

    def __init__(self, index: Index) -> None:
        self._index, self.saved = index, _entries(index)
        self.now = dict(self.saved)
        self.written: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._index, name)

    def text(self, name: str) -> str | None:
        return self._index.text(name) if name.startswith(_PASSING) else self.now.get(name)

    def get(self, name: str) -> Any:
        return json.loads(self.text(name) or "null")

    def set(self, name: str, value: Any) -> None:
        if name.startswith(_PASSING):
            self._index.set(name, value)
        else:
            self.now[name] = None if value is None else json.dumps(value)
            self.written.add(name)


def _entries(index: Index) -> dict[str, str | None]:
    rows = index.query(
        "SELECT name, value FROM entries WHERE name NOT LIKE 'memo:%' AND name NOT LIKE 'audit:%'"
    )
    return {row["name"]: row["value"] for row in rows}


def _differing(one: dict[str, str | None], other: dict[str, str | None]) -> set[str]:
    return {name for name in one | other if one.get(name) != other.get(name)}


def opened(study: str | Path | Study | None, scheduler: str | None) -> Study:
    if isinstance(study, Study):
        return study.with_scheduler(scheduler) if scheduler else study
    if study is None:
        return Study.temporary(scheduler=scheduler)
    index = Path(study).expanduser() / INDEX_FILE
    is_locked = os.path.exists(index) and not (os.access(index, os.W_OK) and os.access(index.parent, os.W_OK))
    return Study(study, scheduler=scheduler, read_only=is_locked)
