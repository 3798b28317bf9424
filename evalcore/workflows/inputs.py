"""The study that a verb works in, and the one way in which verbs and pages store inputs there."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.domain import Candidate, Catalogue, InputError, Interactions, Protocol, split_labels, split_log
from evalcore.jobs import CandidateRef, Study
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
    """``names`` are those of the candidates given, or None if none was. ``replaced`` has a sentence for each loss."""

    names: list[str] | None = None
    replaced: Sequence[str] = ()


def store_inputs(
    study: Study,
    *,
    log: Any = None,
    catalogue: Any = None,
    recall_set: Any = None,
    test: Any = None,
    candidates: Any = None,
    protocol: Protocol | None = None,
    options: ReadOptions = DEFAULTS,
    check: Callable[[bool, Any], None] = lambda has_log, catalogue: None,
    to_score: bool = False,
) -> Stored:
    """Read, check and store all that is given, or nothing.

    A cutoff and a recall set must always fit the log. ``check(has_log, catalogue)`` may refuse what the study would
    then hold. With ``to_score`` the data must also give test cases, and every run must know some of its items.
    """
    protocol = protocol or study.protocol
    if protocol == study.protocol and all(each is None for each in (candidates, log, catalogue, recall_set)):
        check(study.log is not None, study.catalogue)
        return Stored()
    log = None if log is None else read_log(log, options)
    catalogue = None if catalogue is None else read_catalogue(catalogue, options)
    recall_set = None if recall_set is None else read_log(recall_set, replace(options, columns={}))
    check(log is not None or study.log is not None, study.catalogue if catalogue is None else catalogue)
    known: list[pd.Index] = []
    cuts_anew = protocol.cutoff and (log is not None or protocol.cutoff != study.protocol.cutoff)
    if to_score or cuts_anew or recall_set is not None:
        events = study.load(study.log) if log is None and study.log else log
        items = study.load(study.catalogue) if catalogue is None and study.catalogue else catalogue
        _require_cases(events, items, protocol, recall_set)
        if to_score:
            known = [each.item_ids for each in (events, items) if each is not None]
    runs = () if candidates is None else _matching(_read_candidates(candidates, options), known)
    before = held_by(study)
    added = study.update(
        log=log, catalogue=catalogue, recall_set=recall_set, protocol=protocol, candidates=runs
    )
    for sentence in (replaced := replacements(before, held_by(study))):
        logging.getLogger("evalcore").warning("%s: %s", printable(study.name), printable(sentence))
    return Stored(None if candidates is None else [candidate.name for candidate in added], replaced)


def move_runs(study: Study, name: str, numbers: Collection[int], target: str | None) -> None:
    """Move these runs of a candidate, counted from 1, to the candidate ``target``; with none, remove them."""
    runs = {key: candidate.runs for key, candidate in study.candidates.items()}
    moved = tuple(run for number, run in enumerate(runs[name], 1) if number in numbers)
    runs[name] = tuple(run for number, run in enumerate(runs[name], 1) if number not in numbers)
    # Removing and renaming also reach the runs of this candidate that are still being trained.
    if not runs[name] and target is None:
        study.remove_candidate(name)
    elif not runs[name] and target is not None and target not in runs:
        study.rename_candidate(name, target)
    else:
        if target is not None:
            runs[target] = runs.get(target, ()) + moved
        study.set_candidates(CandidateRef(key, held) for key, held in runs.items())


def _read_candidates(given: Any, options: ReadOptions) -> Iterable[Candidate]:
    is_ready = isinstance(given, list | tuple) and all(isinstance(each, Candidate) for each in given)
    if is_ready and len({each.name for each in given}) == len(given):
        return list(given)
    return iter_candidates(given, options)


def _require_cases(
    log: Interactions | None, catalogue: Catalogue | None, protocol: Protocol, recall_set: Interactions | None
) -> None:
    """With both tasks, one whose data is too thin fails alone, later, and the other stands."""
    labelled = catalogue is not None and catalogue.has("label")
    if log is None:
        if protocol.cutoff or recall_set is not None:
            raise InputError(
                "A time cutoff and a recall set belong to a log, and there is none. Give one with --log."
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
            if known and not any((run.rows_for(item_ids) >= 0).any() for item_ids in known):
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
