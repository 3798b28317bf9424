"""The private, temporary studies of visitors to a shared app."""

import os
import shutil
import tempfile
import threading
import time
import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from evalcore.domain import InputError
from evalcore.jobs.study import Study
from evalcore.store.processes import passing_prefix
from evalcore.study.library import delete_study


@dataclass(frozen=True)
class Quotas:
    """These limits hold for each visitor, but ``studies`` is for all. ``EVALCORE_VISITOR_<NAME>`` sets each."""

    megabytes: int = 500
    upload_megabytes: int = 200
    jobs: int = 200
    minutes: int = 120
    studies: int = 50

    @classmethod
    def from_environment(cls) -> Self:
        given = {}
        for field in fields(cls):
            name = f"EVALCORE_VISITOR_{field.name.upper()}"
            setting = os.environ.get(name) or str(field.default)
            if not setting.isdigit() or int(setting) < 1:
                raise InputError(f"{name} is {setting!r}. Set it to a whole number of 1 or more.")
            given[field.name] = int(setting)
        return cls(**given)


class VisitorStudies:
    """A study for each token. The token names no path, and all studies go when the server does."""

    def __init__(self, quotas: Quotas, clock: Callable[[], float] = time.monotonic) -> None:
        self.quotas = quotas
        self._clock = clock
        self._folder = Path(tempfile.mkdtemp(prefix=f"{passing_prefix()}visitors-"))
        self._studies: dict[str, Study] = {}
        self._seen: dict[str, float] = {}
        self._lock = threading.RLock()
        self.close = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def study_of(self, token: str) -> Study:
        with self._lock:
            self.expire()
            if token not in self._studies:
                self._studies[token] = self._new_study()
            self._seen[token] = self._clock()
            return self._studies[token]

    def keep_alive(self, token: str) -> None:
        """Looking at the shared study counts as a visit too."""
        with self._lock:
            self.expire()
            if token in self._seen:
                self._seen[token] = self._clock()

    def remove(self, token: str) -> None:
        with self._lock:
            self._seen.pop(token, None)
            if study := self._studies.pop(token, None):
                delete_study(study)

    def expire(self) -> None:
        with self._lock:
            for token, seen in list(self._seen.items()):
                if self._clock() - seen > 60 * self.quotas.minutes:
                    self.remove(token)

    def _new_study(self) -> Study:
        if len(self._studies) >= self.quotas.studies:
            raise InputError("The server has no room for another visitor's study. Try again later.")
        study = Study(self._folder / uuid.uuid4().hex, durable=False)
        study.rename("My study")
        study.most_bytes, study.most_jobs = self.quotas.megabytes * 10**6, self.quotas.jobs
        return study
