"""How a command works in a study: all or nothing, and on the inputs that it was given."""

import copy
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.jobs import Job, JobStatus, Study
from evalcore.store.files import DamagedFile, Staging
from evalcore.store.index import INDEX_FILE, StudyError
from evalcore.store.refs import files_of
from evalcore.store.store import DATA
from evalcore.study.library import delete_study
from evalcore.study.settings import warn

Entries = dict[str, str | None]

_CANDIDATES = {"candidates", "file_names", "tables"}
_CHANGED = (
    "Another command changed the study's inputs while this one ran, so this one gives no answer. "
    "Run it again, or give each command a study of its own."
)


@contextmanager
def working_in(given: str | Path | Study | None, scheduler: str | None = None) -> Iterator["Draft"]:
    """Give a draft of the study, or of a temporary one. An error before the first job leaves no trace."""
    is_new = isinstance(given, str | Path) and not os.path.exists(Path(given).expanduser())
    draft = Draft(study := opened(given, scheduler))
    try:
        yield draft
        draft.require_judged()
        draft.commit()
    except InputError as error:
        draft.require_judged({error.name} if isinstance(error, DamagedFile) else ())
        raise
    finally:
        draft.unpublished.clear()
        with suppress(StudyError):
            if is_new and not _entries(study) and not study.n_bytes:
                delete_study(study)


class Draft(Study):
    """A study as one command sees it: what it held at the start, with the command's own changes.

    Those stay in memory and in unpublished files until the first job runs, and then reach the study together. What
    other commands change never shows here, so a result speaks of its own inputs however late it is read.
    """

    def __init__(self, study: Study) -> None:
        vars(self).update(vars(study), files=copy.copy(study.files))
        self._study, self._now = study, _entries(study)
        self._judged: set[str] = set()
        self.news: list[str] = []
        self.unpublished = Staging(study.files)
        self.files.staged = self.unpublished.written
        self._settle()

    def run(self, jobs: Iterable[Job[Any]], progress: Progress = silent) -> list[JobStatus]:
        jobs = list(jobs)
        self.commit()
        self.require_judged(files_of([dict(job.arguments) for job in jobs]))
        unfinished = super().run(jobs, progress)
        if trained := {job.candidate for job in jobs if job.candidate}:
            # Whichever process finishes a run adds it to the study itself.
            made = {name: each for name, each in self._study.candidates.items() if name in trained}
            self._set_candidates((self.candidates | made).values())
            self._settle()
        return unfinished

    def commit(self) -> None:
        """Write the changes, and say the ``news`` of them. Other commands' candidates stay."""
        study, mine, before = self._study, self.candidates, self._saved_candidates
        if (changed := _differing(self._saved, self._now)) or self.unpublished.written:
            with study._changing(self.unpublished):
                moved = _differing(self._saved, live := _entries(study)) & _differing(self._now, live)
                if moved & {*DATA, "visits", "protocol", *changed - _CANDIDATES} or (
                    moved and "own_results" in changed
                ):
                    raise StudyError(_CHANGED)
                kept = {
                    name: each
                    for name, each in study.candidates.items()
                    if name in mine or name not in before
                }
                # Unlike equality, the text of a candidate includes its files' names and its second tables.
                given = {name: each for name, each in mine.items() if repr(each) != repr(before.get(name))}
                if changed & _CANDIDATES:
                    study._set_candidates((kept | given).values())
                for name in self._written - _CANDIDATES - moved:
                    study._set(name, self._get(name))
        self._settle()
        while self.news:
            warn(self.news.pop(0))

    def require_judged(self, files: Iterable[str] = ()) -> None:
        """Stop if another command has replaced a file that this one judges, since the answer would have gaps."""
        self._judged.update(files)
        if (self._judged & self.input_files()) - self._study.input_files():
            raise StudyError(_CHANGED)

    def _texts(self, *names: str) -> dict[str, str | None]:
        return {name: self._now.get(name) for name in names}

    def _set(self, name: str, value: Any) -> None:
        self._now[name] = None if value is None else json.dumps(value)
        self._written.add(name)

    def _staging(self) -> AbstractContextManager[Staging]:
        self.require_writable()
        self.require_present()
        return nullcontext(self.unpublished)

    @contextmanager
    def _changing(self, staging: Staging | None = None) -> Iterator[None]:
        """Nothing is published or deleted before the commit."""
        self.require_writable()
        yield

    def _settle(self) -> None:
        """Take what the draft holds now as what the study holds."""
        self._saved, self._saved_candidates = dict(self._now), self.candidates
        self._written: set[str] = set()
        self.unpublished.clear()


def _entries(study: Study) -> Entries:
    """Return the study's entries, less those that are worked out from its inputs."""
    own = "SELECT name, value FROM entries WHERE name NOT LIKE 'memo:%' AND name NOT LIKE 'audit:%'"
    return {row["name"]: row["value"] for row in study.index.query(own)}


def _differing(one: Entries, other: Entries) -> set[str]:
    return {name for name in one | other if one.get(name) != other.get(name)}


def opened(study: str | Path | Study | None, scheduler: str | None) -> Study:
    if isinstance(study, Study):
        return study.with_scheduler(scheduler) if scheduler else study
    if study is None:
        return Study.temporary(scheduler=scheduler)
    index = Path(study).expanduser() / INDEX_FILE
    is_locked = os.path.exists(index) and not (os.access(index, os.W_OK) and os.access(index.parent, os.W_OK))
    return Study(study, scheduler=scheduler, read_only=is_locked)
