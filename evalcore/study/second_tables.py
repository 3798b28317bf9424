"""Giving runs their query or user vectors, and checking that search's files belong together."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from evalcore.domain import Candidate, Embeddings, InputError, Interactions, Judgements, Queries
from evalcore.domain.embeddings import SECOND_TABLES
from evalcore.domain.wording import listed, quoted
from evalcore.jobs import CandidateRef, Study
from evalcore.readers import ReadOptions, read_runs
from evalcore.readers.roles import require_join
from evalcore.readers.source import errors_named

Tables = dict[str, dict[str, list[Embeddings]]]
"""By candidate and then by kind, a table for each run."""


def read_tables(options: ReadOptions, **given: Mapping[str, Any] | None) -> Tables:
    """Read each kind of ``SECOND_TABLES``, given by candidate. What was said of the items' ids is not about them."""
    columns = {key: name for key, name in options.columns.items() if not key.endswith("item")}
    options = replace(options, ids=None, columns=columns, known_ids=None)
    tables: Tables = {}
    for kind, sources in given.items():
        if not isinstance(sources, Mapping | None):
            raise InputError(
                f"Give {SECOND_TABLES[kind]} as a mapping from each candidate's name to its own."
            )
        for name, source in (sources or {}).items():
            tables.setdefault(name, {})[kind] = read_runs({name: source}, options)
    return tables


def with_tables(study: Study, candidates: Iterable[Candidate], tables: Tables) -> Iterator[Candidate]:
    """Yield the candidates with their tables, and then those of the study that only get tables.

    A run that the study holds already keeps its tables. Other item vectors never inherit them.
    """
    held, names = study.candidates, []
    for candidate in candidates:
        names.append(name := candidate.name)
        runs = tuple(_with_earlier(study, run, held.get(name)) for run in candidate.runs)
        yield Candidate(name, runs).with_tables(tables.get(name, {}))
        del candidate, runs  # Or they would stay in memory while the next is read.
    for name in [name for name in tables if name not in names]:
        if name not in held:
            raise InputError(
                f"The {SECOND_TABLES[next(iter(tables[name]))]} are for {quoted(name)}, which is no candidate. "
                f"Name one of {listed(list(dict.fromkeys([*names, *held])), 9) or 'the files of item vectors'}."
            )
        yield study.load_candidate(name).with_tables(tables[name])


def fitting(
    study: Study, log: Interactions | None, judged: Judgements | None, texts: Queries | None, given: Candidate
) -> Candidate:
    """Return the candidate, unless its second tables are about other queries or users than the study will have."""
    for run in given.runs:
        if run.queries and judged:
            ids = texts.ids_of(run.queries.item_ids) if texts else run.queries.item_ids
            require_fit(given.name, ids, judged.by_id(texts).query_ids, "queries", "the judgements' file")
        if run.users and (log := log or study.load_log()):
            require_fit(given.name, run.users.item_ids, log.user_ids, "users", "the log")
    return given


def require_fit(title: str, ids: pd.Index, known: pd.Index, what: str, whose: str) -> None:
    """Refuse ids that have next to nothing in common with the ``known`` ones. Either list may be far the longer."""
    if known.isin(ids).mean() < 0.05:
        with errors_named(title):
            require_join(ids, known, what, whose)


def _with_earlier(study: Study, run: Embeddings, held: CandidateRef | None) -> Embeddings:
    for old in held.runs if held else ():
        if old.tables and old.digest == run.digest:
            return run.with_tables(**{kind: study.load(ref) for kind, ref in old.tables.items()} | run.tables)
    return run
