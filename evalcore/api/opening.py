"""The study that a verb works in, and the log and catalogue that it is given."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, split_log
from evalcore.readers import ReadOptions, read_catalogue, read_log
from evalcore.readers.source import printable
from evalcore.study import Study
from evalcore.study.index import INDEX_FILE
from evalcore.study.replacing import held_by, replacements


def opened(study: str | Path | Study | None, scheduler: str | None = None) -> Study:
    if isinstance(study, Study):
        return study
    if study is None:
        return Study.temporary(scheduler=scheduler)
    return Study(study, scheduler=scheduler, read_only=_is_read_only(Path(study)))


def _is_read_only(folder: Path) -> bool:
    """Whether the folder holds a study that this person may not change."""
    index = folder.expanduser() / INDEX_FILE
    return os.path.exists(index) and not (os.access(index, os.W_OK) and os.access(index.parent, os.W_OK))


def folder_of(study: str | Path | Study | None) -> Path | None:
    if study is None:
        return None
    return study.folder if isinstance(study, Study) else Path(study)


@contextmanager
def replacing_aloud(study: Study) -> Iterator[None]:
    """Tell the ``evalcore`` logger of each input that the block replaces."""
    before = held_by(study)
    yield
    for sentence in replacements(before, held_by(study)):
        logging.getLogger("evalcore").warning("%s: %s", printable(study.name), printable(sentence))


def store_data(
    study: Study,
    log: Any,
    catalogue: Any,
    cutoff: str | None,
    options: ReadOptions,
    check: Callable[[bool, Any], None],
) -> None:
    """Store what is given, once ``check(has_log, catalogue)`` has accepted what the study would then hold."""
    log = None if log is None else read_log(log, options)
    catalogue = None if catalogue is None else read_catalogue(catalogue, options)
    check(log is not None or study.log is not None, study.catalogue if catalogue is None else catalogue)
    protocol = study.protocol if cutoff is None else replace(study.protocol, cutoff=str(cutoff) or None)
    if protocol.cutoff and (log is not None or protocol != study.protocol):
        events = study.load(study.log) if log is None and study.log else log
        if events is None:
            raise InputError("A time cutoff divides a log, and there is none. Give a log or drop the cutoff.")
        split_log(events, None, protocol).require_cases()
    if log is not None or catalogue is not None or protocol != study.protocol:
        with replacing_aloud(study):
            study.update(log=log, catalogue=catalogue, protocol=protocol)
