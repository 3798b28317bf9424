"""Putting the results of the user's own model into a study, and taking them out."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast
from unicodedata import normalize

import numpy as np
import pandas as pd

from evalcore.domain import InputError, Interactions, LogSplit
from evalcore.domain.ids import rows_of
from evalcore.domain.wording import listed, quoted
from evalcore.features.compare.own.cases import split_of
from evalcore.jobs import Study
from evalcore.readers import Reading, read
from evalcore.readers.options import DEFAULTS, AnyKind, ReadOptions
from evalcore.readers.rankings import require_best_first
from evalcore.readers.roles import require_join
from evalcore.readers.source import errors_named, printable
from evalcore.tasks.recommend.rankings import case_names, names_visits
from evalcore.tasks.search.jobs import require_ids
from evalcore.tasks.search.task import SEARCH

T = TypeVar("T")

# A few long lists must not set the depth for the rest.
_DEPTH_QUANTILE = 0.95


def store_external_results(
    study: Study, scores: Any, rankings: Mapping[str, Any], options: ReadOptions = DEFAULTS
) -> list[str]:
    """Store all or nothing, and return the readers' notes.

    Scores replace all earlier scores, which may be on another scale. Rankings replace those of their candidate.
    """
    if not isinstance(rankings, Mapping):
        raise InputError("Give the rankings by candidate, as in rankings={'item2vec': 'ranked.csv'}.")
    notes: list[str] = []
    changes: dict[str, dict[str, Any]] = {}
    rankings = _by_candidate(study, rankings, "rankings")
    if scores is not None:
        values = _by_candidate(study, _read(scores, "scores", options, notes).scores or {}, "scores")
        earlier = {name: () for name, result in study.own_results.items() if result.score}
        changes = {name: {"score": score} for name, score in (earlier | values).items()}
    for name, given in rankings.items():
        # A file of several models' lists gives those under the candidate's name.
        known = _known_items(study, name)
        reading = _read(
            given, "rankings", replace(options, known_ids=known, part=options.part or name), notes
        )
        lists = cast(Interactions, reading.log)
        if fields := _as_search_run(study, name, reading, options):
            changes[name] = changes.get(name, {}) | fields
            continue
        split = split_of(study)
        cases = split.test
        answers = {"user": case_names(lists, split)[cases.query_of], "item": split.item_ids[cases.targets]}
        with errors_named(reading.name):
            require_best_first(lists, pd.DataFrame(answers), reading.remarks, options)
        fields = {"rankings": lists}
        # The same lists were made for the split under which they first came, however often they are given.
        if not (
            (held := study.own_results.get(name)) and held.rankings and held.rankings.digest == lists.digest
        ):
            key = split.protocol.targeted(split.training_key)
            fields |= {"depth": _depth(name, lists, split), "training_key": key}
        changes[name] = changes.get(name, {}) | fields
    if changes:
        study.change_own_results(changes)
    for note in notes:
        logging.getLogger("evalcore").warning("%s", printable(note))
    return notes


def remove_scores(study: Study) -> None:
    study.change_own_results({name: {"score": ()} for name, each in study.own_results.items() if each.score})


def remove_rankings(study: Study, name: str) -> None:
    study.change_own_results({name: {"rankings": None, "depth": 0, "training_key": ""}})


def _read(given: Any, kind: AnyKind, options: ReadOptions, notes: list[str]) -> Reading:
    reading = read(given, kind, options)
    notes += [f"{reading.name}: {note}" for note in reading.remarks.lines]
    return reading


def _by_candidate(study: Study, given: Mapping[str, T], what: str) -> dict[str, T]:
    """Return the values under the study's own names, whose accents a file system may have stored in another form."""
    known = {normalize("NFC", name): name for name in study.candidates}
    if unknown := [name for name in map(str, given) if normalize("NFC", name) not in known]:
        raise InputError(
            f"Your {what} name {listed(unknown)}, and there is no such candidate. Use the candidates' own names: "
            f"{listed(list(known), 20) or 'there are none yet'}."
        )
    return {known[normalize("NFC", str(name))]: value for name, value in given.items()}


def _known_items(study: Study, name: str) -> pd.Index:
    if study.log or not study.judgements:
        return split_of(study).item_ids
    if study.catalogue:
        return study.load(study.catalogue).item_ids
    return study.load(study.candidates[name].runs[0]).item_ids


def _as_search_run(study: Study, name: str, reading: Reading, options: ReadOptions) -> dict[str, Any]:
    """Return what the study keeps of lists for queries, or nothing if they fit the log's users better."""
    if not study.judgements:
        return {}
    lists, queries = cast(Interactions, reading.log), study.load(study.queries) if study.queries else None
    judged = study.load(study.judgements).by_id(queries)
    names = queries.ids_of(lists.user_ids) if queries else lists.user_ids
    is_judged = rows_of(names, judged.query_ids) >= 0
    if study.log:
        users = case_names(lists, split_of(study))
        if is_judged.sum() / len(judged.query_ids) <= np.mean(rows_of(users, lists.user_ids) >= 0):
            return {}
    answers = pd.DataFrame({"user": judged.queries, "item": judged.items})[judged.grades > 0]
    with errors_named(f"Your rankings for {quoted(name)}"):
        require_ids(names, judged.query_ids, "rankings", "queries")
        require_ids(lists.item_ids, judged.item_ids, "rankings", "items")
        require_best_first(lists, answers, reading.remarks, options)
    # A run is graded as it stands, as trec_eval does, and no split can make it stale.
    depth = int(np.bincount(lists.users)[is_judged].max())
    return {"rankings": lists, "depth": depth, "training_key": SEARCH.name}


def _depth(name: str, lists: Interactions, split: LogSplit) -> int:
    """Return how many items the test users' lists hold. Lists that fit no test user or no item are refused."""
    tested = case_names(lists, split)
    if names_visits(lists) and not split.protocol.by_visit:
        raise InputError(
            f"Your rankings for {quoted(name)} were made for whole visits, and single events are held out. "
            "Hold out visits (--target visit), or rank this split's test cases (--cases)."
        )
    if not tested.is_unique:
        raise InputError(
            f"Your rankings for {quoted(name)} have one list a user, and some users have several tested visits. "
            "Give a list for each visit, with the visit column of the test cases (--cases)."
        )
    rows = pd.DataFrame({"user": lists.users, "item": lists.items})
    rows = rows[(rows_of(lists.user_ids, tested) >= 0)[lists.users]].drop_duplicates()
    knows_items = (rows_of(lists.item_ids, split.item_ids) >= 0)[rows["item"]].any()
    for fits, what, theirs, ours in (
        (len(rows), "tested visit" if names_visits(lists) else "test user", lists.user_ids, tested),
        (knows_items, "known item", lists.item_ids, split.item_ids),
    ):
        if not fits:
            raise InputError(
                f"Your rankings for {quoted(name)} name no {what}: they have ids such as {theirs[0][:60]!r}, where "
                f"the log has {ours[0]!r}. Use the log's own ids, as in the test cases (--cases)."
            )
    with errors_named(f"Your rankings for {quoted(name)}"):
        require_join(lists.item_ids[rows["item"].to_numpy()], split.item_ids, "items", "the log")
    return int(np.quantile(rows["user"].value_counts(), _DEPTH_QUANTILE, method="higher"))
