"""The study that a verb works in, and the log and catalogue that it is given."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, split_log
from evalcore.readers import ReadOptions, read_catalogue, read_log
from evalcore.study import Study


def opened(study: str | Path | Study | None, scheduler: str | None = None) -> Study:
    if isinstance(study, Study):
        return study
    return Study.temporary(scheduler=scheduler) if study is None else Study(study, scheduler=scheduler)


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
        study.update(log=log, catalogue=catalogue, protocol=protocol)
