"""The one path from any source to validated content: recognise, decode, find the columns, validate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions
from evalcore.readers.catalogues import build_catalogue
from evalcore.readers.embeddings import build_candidates
from evalcore.readers.formats import as_source, decode, name_of
from evalcore.readers.id_lists import id_list_for, is_id_list
from evalcore.readers.kinds import guess_kind
from evalcore.readers.logs import build_log
from evalcore.readers.options import DEFAULTS, Kind, ReadOptions
from evalcore.readers.source import Source, are_parts, blaming, members
from evalcore.readers.table import Remarks, Table

UNNAMED = "embeddings"


@dataclass(frozen=True, eq=False)
class Reading:
    """What one source held, and what was guessed or left out on the way. Only its kind's field is set."""

    kind: Kind
    name: str
    remarks: Remarks
    candidates: tuple[Candidate, ...] = ()
    log: Interactions | None = None
    catalogue: Catalogue | None = None


def read(given: Any, kind: Kind | None = None, options: ReadOptions = DEFAULTS) -> Reading:
    """Read a path, a ``Source`` or Python data as ``kind``, or as whatever it turns out to be."""
    if (ready := _as_reading(given)) is not None:
        if kind not in (None, ready.kind):
            raise InputError(
                f"Got a {type(given).__name__} in place of the {kind}. Check the order of the arguments."
            )
        return ready
    if is_ids_and_vectors(given):
        given, options = given[1], replace(options, ids=given[0])
    source = as_source(given)
    if not isinstance(source, Source):
        return interpret(decode(source, kind, options), source, kind, options)
    with blaming(source.name):
        inside = members(source)
        if len(inside) == 1 and not source.is_folder:
            table = decode(inside[0], kind, options)
        elif (
            kind in (None, "embeddings")
            and not are_parts(inside)
            and options.part not in [m.name for m in inside]
        ):
            return _read_folder_of_runs(source, inside, options)
        else:
            table = decode(source, kind, options)
        return interpret(table, source, kind, options)


def interpret(
    table: Table, source: Any, kind: Kind | None, options: ReadOptions, beside: Sequence[Source] | None = None
) -> Reading:
    """Find the columns of a decoded table and validate it. An id list is sought among ``beside``."""
    name, remarks = name_of(source), Remarks(list(table.notes))
    with blaming(name):
        if not len(table):
            raise InputError(
                " ".join([*table.flaws, "It has no rows of data. Check that the export finished."])
            )
        kind = kind or guess_kind(table, options)
        if kind == "log":
            return Reading(kind, name, remarks, log=build_log(table, options, remarks))
        if kind == "catalogue":
            return Reading(kind, name, remarks, catalogue=build_catalogue(table, options, remarks))
        is_file = isinstance(source, Source)
        stem = source.stem if is_file else UNNAMED
        found = build_candidates(
            table, stem, options, remarks, lambda: id_list_for(source, beside) if is_file else None
        )
        return Reading(kind, name, remarks, tuple(found))


def is_ids_and_vectors(given: Any) -> bool:
    if not isinstance(given, tuple) or len(given) != 2 or getattr(given[1], "ndim", 0) < 2:
        return False
    return isinstance(given[0], list | tuple | range) or np.ndim(given[0]) == 1


def _as_reading(given: Any) -> Reading | None:
    if isinstance(given, Interactions):
        return Reading("log", name_of(given), Remarks(), log=given)
    if isinstance(given, Catalogue):
        return Reading("catalogue", name_of(given), Remarks(), catalogue=given)
    if isinstance(given, Embeddings):
        given = Candidate(UNNAMED, (given,))
    return Reading("embeddings", given.name, Remarks(), (given,)) if isinstance(given, Candidate) else None


def _read_folder_of_runs(folder: Source, inside: list[Source], options: ReadOptions) -> Reading:
    files = [member for member in inside if not is_id_list(member)]
    files = [
        member
        for member in files
        if all(member != id_list_for(other, inside) for other in files if other.name.endswith(".npy"))
    ]
    if not files:
        raise InputError("It holds id lists but no vectors. Put one file for each run in it.")
    remarks, runs = Remarks(), []
    for file in files:
        reading = interpret(decode(file, "embeddings", options), file, "embeddings", options, inside)
        runs += [run for candidate in reading.candidates for run in candidate.runs]
        remarks.dropped += reading.remarks.dropped
        for note in reading.remarks.notes:
            remarks.note(f"{file.name}: {note}" if note.startswith("Left out") else note)
    return Reading("embeddings", folder.name, remarks, (Candidate(folder.stem, tuple(runs)),))
