"""The one way in which verbs and pages store inputs in a study."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, cast

import pandas as pd

from evalcore.domain import (
    Candidate,
    Catalogue,
    InputError,
    Interactions,
    Judgements,
    Protocol,
    Queries,
    split_labels,
    split_log,
)
from evalcore.domain.ids import rows_of
from evalcore.domain.own_test import with_test, with_visits_of, without_test
from evalcore.domain.wording import listed, quoted
from evalcore.jobs import Study
from evalcore.metrics.item_lists import recalled_items
from evalcore.readers import (
    ReadOptions,
    iter_candidates,
    read,
    read_catalogue,
    read_judgements,
    read_log,
    read_queries,
)
from evalcore.readers.logs import fitness_notes
from evalcore.readers.options import DEFAULTS, Question
from evalcore.readers.roles import require_join
from evalcore.readers.source import errors_named
from evalcore.store.refs import files_of
from evalcore.study.draft import Draft
from evalcore.study.second_tables import fitting, read_tables, require_fit, with_tables
from evalcore.study.settings import EVENT_KINDS, event_kinds, is_held_name, warn


def folder_of(study: str | Path | Study | None) -> Path | None:
    return study.folder if isinstance(study, Study) else None if study is None else Path(study)


def changed_protocol(study: Study, **settings: Any) -> Protocol:
    """Return the study's protocol with the settings that are not None. An empty cutoff drops the study's."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "cutoff" in given:
        given["cutoff"] = str(given["cutoff"]) or None
    if "exclude_seen" in given:
        given["exclude_seen"] = bool(given["exclude_seen"])
    return replace(study.protocol, **given)


@dataclass(frozen=True)
class Stored:
    """``names`` are those of the candidates given, or None if none was. ``replaced`` has a sentence for each loss.

    ``notes`` say what became of the user's own test events.
    """

    names: list[str] | None = None
    replaced: Sequence[str] = ()
    notes: Sequence[str] = ()


def store_inputs(
    study: Study,
    *,
    log: Any = None,
    catalogue: Any = None,
    recall_set: Any = None,
    test: Any = None,
    judgements: Any = None,
    queries: Any = None,
    candidates: Any = None,
    query_vectors: Mapping[str, Any] | None = None,
    user_vectors: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
    options: ReadOptions = DEFAULTS,
    check: Callable[[bool, Any], None] = lambda has_log, catalogue: None,
    to_score: bool = False,
) -> Stored:
    """Read, check and store all that is given, or nothing.

    A cutoff, a recall set and test events must always fit the log. Test events are kept within it, and an empty text
    for ``test`` drops them. ``check(has_log, catalogue)`` may refuse what the study would then hold. With ``to_score``
    the data must also give test cases, and every run must know some of its items. Names of the study's own
    candidates may stand among the ``candidates``. Query and user vectors are given by their candidate's name.
    """
    protocol = protocol or study.protocol
    leading, candidates, trailing = _less_held_names(study, candidates)
    given = (
        candidates,
        log,
        catalogue,
        recall_set,
        test,
        judgements,
        queries,
        query_vectors or user_vectors or None,
    )
    if protocol == study.protocol and all(each is None for each in given):
        check(study.log is not None, study.catalogue)
        return Stored(leading or None)
    runs, log, catalogue, options = _read_together(study, candidates, log, catalogue, options)
    recall_set = None if recall_set is None else read_log(recall_set, replace(options, columns={}, events=()))
    judgements = None if judgements is None else read_judgements(judgements, options)
    queries = None if queries is None else read_queries(queries, options)
    tables = read_tables(options, queries=query_vectors, users=user_vectors)
    judged = judgements or (study.load(study.judgements) if study.judgements else None)
    texts = queries or (study.load(study.queries) if study.queries else None)
    if (
        judgements
        and judgements.by_text
        and not queries
        and (not texts or texts.query_ids.equals(texts.texts))
    ):
        queries = texts = Queries(judgements.query_ids, judgements.query_ids)  # They supply their own texts.
    if judged and texts and (judgements or queries):
        require_fit(
            "The judgements", judged.by_id(texts).query_ids, texts.query_ids, "queries", "the queries' file"
        )
    has_log = log is not None or study.log is not None
    check(has_log, study.catalogue if catalogue is None else catalogue)
    given_log, kinds = log is not None, list(log.kinds) if log else []
    log, notes, tested = _with_own_test(study, log, test, options)
    if tested and log:
        runs = _knowing_tested(study, tested, without_test(log), catalogue, runs)
    is_own = (log is not None and log.marks is not None) or (catalogue is not None and catalogue.has("split"))
    is_new = log is not None or catalogue is not None or protocol.dividing != study.protocol.dividing
    must_fit = (
        to_score
        or ((protocol.cutoff or (protocol.by_visit and has_log)) and is_new)
        or recall_set is not None
    )
    if must_fit or is_own or candidates is not None:
        events = study.load_log() if log is None else log
        items = study.load(study.catalogue) if catalogue is None and study.catalogue else catalogue
        if must_fit or test is not None:
            # Search needs no labels, so with judgements a catalogue need not give test cases.
            _require_cases(events, None if judged and events is None else items, protocol, recall_set)
        if is_own and events is not None and (split := split_log(events, items, protocol)).is_own:
            notes.append(split.words)
        if candidates is not None:
            runs = _matching(runs, events, items, judged, to_score)
    if held_names := [*leading, *trailing]:
        runs = map(partial(_not_among, held_names), runs)
    before, own_results, old_log, old_kinds = study.held(), study.own_results, study.log, event_kinds(study)
    if test is not None and log and old_log and (not given_log or without_test(log).digest == old_log.digest):
        del before["the log"]  # Only its test events change.
    names: list[str] = []  # A candidate that only gets query or user vectors is not among those given.
    runs = with_tables(study, map(partial(_noted, names), runs), tables)
    runs = map(partial(fitting, study, log, judged, texts), runs)
    data = {"log": log, "catalogue": catalogue, "judgements": judgements, "queries": queries}
    study.update(**data, recall_set=recall_set, protocol=protocol, candidates=runs)
    replaced = [
        f"Replaced {title} ({before[title].size}) with a different one ({new.size})."
        for title, new in study.held().items()
        if not files_of(before.get(title)) <= files_of(new)
    ] + [
        f"Dropped your model's results for {quoted(name)}, which came from the earlier vectors."
        for name, result in study.own_results.items()
        if result.outdated and result != own_results.get(name, result)
    ]
    if given_log and (kinds or study.log != old_log):
        study.set_note(EVENT_KINDS, kinds or None)
        if old_kinds and set(kinds) - set(old_kinds):
            replaced.append(
                f"Events of the kind {listed(kinds, 12)} now count, where only {listed(old_kinds, 12)} did."
            )
    for sentence in (*replaced, *notes):
        (study.news.append if isinstance(study, Draft) else warn)(f"{study.name}: {sentence}")
    return Stored([*leading, *names, *trailing] or None, replaced, notes)


def _less_held_names(study: Study, given: Any) -> tuple[list[str], Any, list[str]]:
    """Return the held names that come before any data, the data or else None, and the held names that follow."""
    each = given if isinstance(given, list | tuple) else [given]
    names = [str(one) for one in each if is_held_name(study, one)]
    if not names:
        return [], given, []
    n_leading = len(list(takewhile(partial(is_held_name, study), each)))
    return names[:n_leading], [one for one in each if not is_held_name(study, one)] or None, names[n_leading:]


def _noted(names: list[str], candidate: Candidate) -> Candidate:
    names.append(candidate.name)
    return candidate


def _not_among(names: Sequence[str], candidate: Candidate) -> Candidate:
    if candidate.name in names:
        raise InputError(
            f"{quoted(candidate.name)} names a candidate of the study, and also a file that would replace it. "
            "Give the file another name."
        )
    return candidate


def _read_together(
    study: Study, candidates: Any, log: Any, catalogue: Any, options: ReadOptions
) -> tuple[Iterable[Candidate], Interactions | None, Catalogue | None, ReadOptions]:
    """Read each file knowing the item ids of those before it, so that the columns that join are the ones taken.

    The options that come back know the ids too.
    """

    def knowing(ids: pd.Index | None) -> ReadOptions:
        return options if ids is None else replace(options, known_ids=ids)

    if log is None and catalogue is None:
        held: Any = study.log or study.catalogue
        options = knowing(study.load(held).item_ids if held else None)
        return () if candidates is None else _read_candidates(candidates, options), None, None, options
    runs = iter(() if candidates is None else _read_candidates(candidates, options))
    first = list(islice(runs, 1))
    ids = first[0].runs[0].item_ids if first else held_item_ids(study, with_log=False)
    items = None if catalogue is None else read_catalogue(catalogue, knowing(ids))
    events = None if log is None else read_log(log, knowing(items.item_ids if ids is None and items else ids))
    known = (events or items).item_ids  # type: ignore[union-attr]
    if events and items and not _shared(items.item_ids, known):
        items = read_catalogue(catalogue, knowing(known))
    if first and not _shared(first[0].runs[0].item_ids, known):
        return _read_candidates(candidates, knowing(known)), events, items, knowing(known)
    # Popped, so that the first is not in memory while the next is read.
    return chain((first.pop() for _ in range(len(first))), runs), events, items, knowing(known)


def held_item_ids(study: Study, *, with_log: bool) -> pd.Index | None:
    """Return the item ids of the study's first run, or else of its catalogue, or else ``with_log`` of its log."""
    held: Any = next((each.runs[0] for each in study.candidates.values()), study.catalogue)
    held = held or (with_log and study.log)
    return study.load(held).item_ids if held else None


def _shared(ids: pd.Index, among: pd.Index) -> int:
    return int((rows_of(ids, among) >= 0).sum())


def _with_own_test(
    study: Study, log: Interactions | None, test: Any, options: ReadOptions
) -> tuple[Interactions | None, list[str], Interactions | None]:
    """Return the log to store, if any, notes and the test events. Test events stay with their own log."""
    if test is None:
        if log is None or not study.log or "marks" not in study.log.columns or log.digest == study.log.digest:
            return log, [], None
        bare = without_test(held := cast(Interactions, study.load_log()))
        if bare.digest == log.digest:
            return with_visits_of(log, held), [], None
        lost = "Your test events went with the old log. Give them again to use them."
        return log, [] if bare is held else [lost], None
    if log is None and study.log is None:
        raise InputError("Test events need a log of what came before them. Give one with --log.")
    log, is_held = cast(Interactions, log or study.load_log()), log is None
    if isinstance(test, str | Path) and Path(test) == Path():
        return without_test(log), [], None
    options = replace(options, known_kinds=log.kinds or (event_kinds(study) if is_held else ()))
    try:
        reading = read(test, "log", options)
    except Question as question:
        # The names that the user gave are the log's, which the test file need not share.
        if not options.columns or "has no column" not in question.text:
            raise
        reading = read(test, "log", replace(options, columns={}))
    events = cast(Interactions, reading.log)
    log, notes = with_test(log, events)
    needless = fitness_notes(events)
    said = [f"{reading.name}: {note}" for note in reading.remarks.lines if note not in needless]
    return log, said + notes, events


def _knowing_tested(
    study: Study,
    events: Interactions,
    log: Interactions,
    catalogue: Catalogue | None,
    runs: Iterable[Candidate],
) -> Iterable[Candidate]:
    """Refuse test events on items that no file has, and return the candidates, which that may have read."""
    items, known = events.item_ids[events.items], log.item_ids
    if not items.isin(known).all():
        held: list[Any] = [study.catalogue, *(each.runs[0] for each in study.candidates.values())]
        others = [catalogue, *(study.load(each) for each in held if each)]
        known = known.append([each.item_ids for each in others if each is not None])
    if items.isin(known).mean() < 0.5:  # Only now are all the vectors worth holding at once.
        runs = list(runs)
        known = known.append([each.runs[0].item_ids for each in runs])
    with errors_named("Your test events"):
        require_join(
            items, known.unique(), "items", "the log", ", or give new items' catalogue or vectors too"
        )
    return runs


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
    elif (
        protocol.cutoff
        or protocol.by_visit
        or recall_set is not None
        or log.marks is not None
        or not labelled
    ):
        split = split_log(log, catalogue, protocol)
        split.require_cases()
        if recall_set is not None:
            recalled_items(recall_set, split, split.test)


def _matching(
    candidates: Iterable[Candidate],
    log: Interactions | None,
    catalogue: Catalogue | None,
    judgements: Judgements | None,
    to_score: bool,
) -> Iterator[Candidate]:
    known = [each.item_ids for each in (log, catalogue, judgements) if each is not None]
    empty = True
    for candidate in candidates:
        empty = False
        for run in candidate.runs:
            if log is not None and _are_users(run.item_ids, log.user_ids, known):
                raise InputError(
                    f"{candidate.name}: its {len(run):,} ids are the log's users, not its items. "
                    "Give vectors of items, and these as user vectors (--user-vectors). If the log's columns are "
                    "swapped, name them (--column log.item=NAME and log.user=NAME); if these are items after all, "
                    "add a catalogue that lists them."
                )
            if to_score and known and not any((run.rows_for(item_ids) >= 0).any() for item_ids in known):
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


def _are_users(ids: pd.Index, user_ids: pd.Index, item_ids: Sequence[pd.Index]) -> bool:
    """Numbered users overlap numbered items by chance, so the test is which of the two sets the ids are."""

    def likeness(others: pd.Index) -> float:
        return _shared(ids, others) / max(len(ids), len(others))

    if abs(len(ids) - len(user_ids)) > 0.02 * len(ids) or likeness(user_ids) < 0.98:
        return False
    return all(likeness(each) < 0.8 for each in item_ids)
