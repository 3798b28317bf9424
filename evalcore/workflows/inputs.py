"""The study that a verb works in, and the log and catalogue that it is given."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.domain import Candidate, Catalogue, InputError, Interactions, Protocol, split_labels, split_log
from evalcore.jobs import Study
from evalcore.metrics.item_lists import recalled_items
from evalcore.readers import ReadOptions, iter_candidates, read_catalogue, read_log
from evalcore.readers.options import DEFAULTS
from evalcore.readers.source import printable
from evalcore.store.index import INDEX_FILE
from evalcore.store.replacing import held_by, replacements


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


def changed_protocol(study: Study, **settings: Any) -> Protocol:
    """The study's protocol with the settings that are not None. An empty cutoff drops the study's."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "cutoff" in given:
        given["cutoff"] = str(given["cutoff"]) or None
    if "exclude_seen" in given:
        given["exclude_seen"] = bool(given["exclude_seen"])
    return replace(study.protocol, **given)


@dataclass(frozen=True)
class Stored:
    """``names`` are those of the candidates given, or None if none was."""

    names: list[str] | None = None


def store_inputs(
    study: Study,
    *,
    log: Any = None,
    catalogue: Any = None,
    recall_set: Any = None,
    candidates: Any = None,
    protocol: Protocol | None = None,
    options: ReadOptions = DEFAULTS,
    check: Callable[[bool, Any], None] = lambda has_log, catalogue: None,
) -> Stored:
    """Read, check and store all that is given, or nothing. ``check(has_log, catalogue)`` may refuse the data."""
    protocol = protocol or study.protocol
    if protocol == study.protocol and all(each is None for each in (candidates, log, catalogue, recall_set)):
        check(study.log is not None, study.catalogue)
        return Stored()
    log = None if log is None else read_log(log, options)
    catalogue = None if catalogue is None else read_catalogue(catalogue, options)
    recall_set = None if recall_set is None else read_log(recall_set, replace(options, columns={}))
    events = study.load(study.log) if log is None and study.log else log
    items = study.load(study.catalogue) if catalogue is None and study.catalogue else catalogue
    check(events is not None, items)
    _require_cases(events, items, protocol, recall_set)
    known = [each.item_ids for each in (events, items) if each is not None]
    runs = () if candidates is None else _matching(iter_candidates(candidates, options), known)
    with replacing_aloud(study):
        added = study.update(
            log=log, catalogue=catalogue, recall_set=recall_set, protocol=protocol, candidates=runs
        )
    return Stored(None if candidates is None else [candidate.name for candidate in added])


def _require_cases(
    log: Interactions | None, catalogue: Catalogue | None, protocol: Protocol, recall_set: Interactions | None
) -> None:
    """With both tasks, one whose data is too thin fails alone, later, and the other stands."""
    labelled = catalogue is not None and catalogue.has("label")
    if log is None:
        if protocol.cutoff or recall_set is not None:
            raise InputError(
                "A cutoff and a recall set belong to a log, and there is none. Give one with --log."
            )
        if catalogue is not None:
            split_labels(catalogue, protocol)
    elif protocol.cutoff or recall_set is not None or not labelled:
        split = split_log(log, catalogue, protocol)
        split.require_cases()
        if recall_set is not None:
            recalled_items(recall_set, split, split.test)


def _matching(candidates: Iterable[Candidate], known: Sequence[pd.Index]) -> Iterator[Candidate]:
    empty = True
    for candidate in candidates:
        empty = False
        for run in candidate.runs:
            if not any((run.rows_for(item_ids) >= 0).any() for item_ids in known):
                raise InputError(
                    f"{candidate.name}: none of its {len(run):,} ids (first: {run.item_ids[0]!r}) is among the items "
                    f"to score (first: {known[0][0]!r}). Use the same item ids in every file."
                )
        yield candidate
        del candidate, run  # Or they would stay in memory while the next is read.
    if empty:
        raise InputError(
            "The list of candidates is empty. Give one file, folder or table for each candidate."
        )
