"""The one path from any source to validated content: recognise, decode, find the columns, validate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat, starmap
from typing import Any, cast

import numpy as np
import pandas as pd

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions, Judgements, Queries
from evalcore.domain.wording import counted
from evalcore.readers.catalogues import build_catalogue
from evalcore.readers.embeddings import SHARD_OVERLAP, build_candidates, join_shards
from evalcore.readers.formats import as_source, decode, name_of, shards
from evalcore.readers.formats.archives import members
from evalcore.readers.id_lists import Beside, ids_by_position, split_off_id_lists
from evalcore.readers.judgements import build_judgements, build_queries
from evalcore.readers.kinds import guess_kind
from evalcore.readers.limits import release_freed_memory
from evalcore.readers.logs import build_log
from evalcore.readers.names import second_table
from evalcore.readers.options import DEFAULTS, AnyKind, Kind, ReadOptions, Remarks, listed
from evalcore.readers.rankings import build_rankings, with_short_lists
from evalcore.readers.scores import build_scores
from evalcore.readers.source import Source, errors_named, printable
from evalcore.readers.table import RawTable

UNNAMED = "embeddings"
_BUILDERS: dict[AnyKind, tuple[str, Any]] = {
    "log": ("log", build_log),
    "catalogue": ("catalogue", build_catalogue),
    "judgements": ("judgements", build_judgements),
    "queries": ("queries", build_queries),
    "rankings": ("log", build_rankings),
    "scores": ("scores", build_scores),
}
_READY = {"log": Interactions, "catalogue": Catalogue, "judgements": Judgements, "queries": Queries}


@dataclass(frozen=True, eq=False)
class Reading:
    """What one source held, and what was guessed or left out on the way. Only its kind's field is set.

    Rankings are a ``log`` in which each rating is a place.
    """

    kind: AnyKind
    name: str
    remarks: Remarks
    candidates: tuple[Candidate, ...] = ()
    log: Interactions | None = None
    catalogue: Catalogue | None = None
    judgements: Judgements | None = None
    queries: Queries | None = None
    scores: dict[str, tuple[float, ...]] | None = None

    @property
    def runs(self) -> list[Embeddings]:
        return [run for candidate in self.candidates for run in candidate.runs]

    @property
    def summary(self) -> str:
        if (log := self.log) is not None:
            users, items = len(log.user_ids), len(log.item_ids)
            if self.kind == "rankings":
                return f"{counted(users, 'list')} of up to {counted(np.bincount(log.users).max(), 'item')}"
            return f"a log of {len(log):,} events by {users:,} users on {items:,} items"
        if (catalogue := self.catalogue) is not None:
            return f"a catalogue of {len(catalogue):,} items ({', '.join(catalogue.table.columns) or 'ids only'})"
        if (judged := self.judgements) is not None:
            return f"{counted(len(judged), 'judgement')} for {counted(len(judged.query_ids), 'query')}"
        if not self.candidates:
            return counted(len(getattr(self, self.kind)), "score" if self.kind == "scores" else "query")
        runs = f"{len(self.runs):,} runs of " if len(self.runs) > 1 else ""
        return f"{runs}{len(self.runs[0]):,} vectors of {self.runs[0].dim:,} dimensions"


def read(given: Any, kind: AnyKind | None = None, options: ReadOptions = DEFAULTS) -> Reading:
    """Read a path, a ``Source`` or Python data as ``kind``, or as whatever it turns out to be."""
    if (ready := _as_reading(given)) is not None:
        if kind not in (None, ready.kind):
            raise InputError(f"Got a {type(given).__name__} in place of the {kind}. Check the arguments.")
        return ready
    if is_ids_and_vectors(given):
        given, options = given[1], replace(options, ids=given[0])
    if kind == "scores" and isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(given.items(), columns=["candidate", "score"])
    source = as_source(given)
    if not isinstance(source, Source):
        return interpret(decode(source, kind, options), source, kind, options)
    with errors_named(source.name):
        inside = members(source)
        is_one_file = len(inside) == 1 and not source.is_folder
        if not (is_one_file or source.parts or options.part in [each.name for each in inside]):
            kind = kind or _kind_of_folder(inside, options)
            if kind == "embeddings":
                return _read_folder_of_runs(source, inside, options)
        table = decode(inside[0] if is_one_file else source, kind, options)
        return interpret(table, source, kind, options)


def interpret(
    table: RawTable, source: Any, kind: AnyKind | None, options: ReadOptions, beside: Beside = None
) -> Reading:
    """Find the columns of a decoded table and validate it. An id list is sought among ``beside``."""
    name, remarks = name_of(source), Remarks([*table.notes, *shards.lone_shard(source)])
    release_freed_memory()
    with errors_named(name):
        table = with_short_lists(table) if kind == "rankings" else table
        if not len(table):
            flaws = "".join(f"{flaw} " for flaw in table.flaws)
            raise InputError(f"{flaws}It has no rows of data. Check that the export finished.")
        kind = kind or guess_kind(table, options, name)
        if kind != "embeddings":
            field, build = _BUILDERS[kind]
            return Reading(kind, name, remarks, **{field: build(table, options, remarks)})
        is_file = isinstance(source, Source)
        get_ids = partial(ids_by_position, source, beside, options, remarks)
        found = build_candidates(table, source.stem if is_file else UNNAMED, options, remarks, get_ids)
        named = (Candidate(key, _of_file(runs, name) if is_file else runs) for key, runs in found.items())
        return Reading(kind, name, remarks, tuple(named))


def is_ids_and_vectors(given: Any) -> bool:
    if not isinstance(given, tuple) or len(given) != 2 or getattr(given[1], "ndim", 0) < 2:
        return False
    return isinstance(given[0], list | tuple | range) or np.ndim(given[0]) == 1


def _of_file(runs: tuple[Embeddings, ...], name: str) -> tuple[Embeddings, ...]:
    return tuple(run.named(printable(name) + f" #{n}" * (len(runs) > 1)) for n, run in enumerate(runs, 1))


def _as_reading(given: Any) -> Reading | None:
    for kind, content in _READY.items():
        if isinstance(given, content):
            return Reading(cast(Kind, kind), name_of(given), Remarks(), **{kind: cast(Any, given)})
    if isinstance(given, Embeddings):
        given = Candidate(UNNAMED, (given,))
    return Reading("embeddings", given.name, Remarks(), (given,)) if isinstance(given, Candidate) else None


def _kind_of_folder(inside: list[Source], options: ReadOptions) -> Kind:
    files = split_off_id_lists(shards.without_descriptions(inside))[0] or inside
    try:
        return guess_kind(decode(max(files, key=lambda file: file.size), None, options), options)
    except InputError:
        return "embeddings"


def _read_folder_of_runs(folder: Source, inside: list[Source], options: ReadOptions) -> Reading:
    files, id_lists = split_off_id_lists(inside)
    if not files:
        raise InputError("It holds id lists but no vectors. Put one file for each run in it.")
    remarks, data = Remarks(), shards.without_descriptions(files)
    # Query or user vectors that lie beside the items would pass for a shard of them.
    data = [file for file in data if not second_table(file.name)] or data
    runs: list[Embeddings] = []
    if passed_over := [file.name for file in files if file not in data]:
        remarks.note(f"Passed over {listed(passed_over)}.")
    # Shards that have an id list each can be joined only once they have their ids.
    data = shards.by_shard_names(data, folder.name) if len(id_lists) < len(data) else data
    if len(data) > 1 and not id_lists and all(shards.partitions(file.name, "candidate") for file in files):
        data = [shards.as_one(data, folder.name)]
    for file in data:
        table = decode(file, "embeddings", options)
        if not (len(table) or table.flaws) and (runs or file != data[-1]):
            remarks.note(f"Passed over {listed([file.name])}, which has no rows.")
            continue
        reading = interpret(table, file, "embeddings", options, id_lists)
        if len(reading.candidates) > 1:
            if len(data) > 1:  # Slices of a long table, whose rows say where they belong.
                table = decode(file := shards.as_one(data, folder.name), "embeddings", options)
                reading = interpret(table, file, "embeddings", options, id_lists)
            return replace(reading, name=folder.name)
        runs += reading.runs
        remarks.n_not_finite += reading.remarks.n_not_finite
        remarks.shown = reading.remarks.shown
        remarks.note(*(f"{file.name}: " * ("(first: " in note) + note for note in reading.remarks.notes))
    if len(whole_runs := join_shards(runs, SHARD_OVERLAP)) < len(runs):
        if n_again := sum(map(len, runs)) - sum(map(len, whole_runs)):
            remarks.drop_or_ask([f"Its files are shards, but {n_again:,} id(s) are in two."], options)
        remarks.note(f"Files with different ids were joined, {len(runs):,} into {len(whole_runs):,} run(s).")
    owners = shards.models(data) if len(whole_runs) == len(data) else []
    found: dict[str, tuple[Embeddings, ...]] = {}
    for name, run in zip(owners or repeat(folder.stem), whole_runs, strict=False):
        found[name] = (*found.get(name, ()), run)
    return Reading("embeddings", folder.name, remarks, tuple(starmap(Candidate, found.items())))
