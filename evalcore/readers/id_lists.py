"""Lists of ids, for vectors that come without any, and how to find the one that belongs to a file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import as_text, matches, parse_ids, parse_numbers
from evalcore.readers.columns import Column, python_column
from evalcore.readers.formats import as_source, decode, decode_id_list, name_of
from evalcore.readers.formats.table import binary_format
from evalcore.readers.kinds import guess_kind
from evalcore.readers.options import DEFAULTS, Question, ReadOptions, Remarks, quoted
from evalcore.readers.roles import Roles
from evalcore.readers.source import Source, errors_named
from evalcore.readers.table import RawTable

Beside = Sequence[Source] | None
_LIST_WORDS = {"ids", "id", "itemids", "idlist", "vocab", "metadata", "meta", "keys"}
_MAP_NAME = re.compile(r"(item|id|row|idx|index)_?(to|2)_?(item|id|row|idx|index)")


def is_id_list(source: Source) -> bool:
    """Whether the name says so, as ids.txt, run_ids.npy and metadata.tsv do, and it holds no vectors."""
    words = _words(source.base_name)
    if source.is_folder or not (words & _LIST_WORDS or words == {"items", "txt"}):
        return False
    try:
        return guess_kind(decode(source, None, DEFAULTS), DEFAULTS) != "embeddings"
    except InputError:
        return True


def id_list_for(source: Source, beside: Beside = None) -> Source | None:
    """The id list, among ``beside`` or else in the file's folder, whose name fits this file's best."""
    if beside is None and isinstance(place := (source.parts or [source])[0].content, Path):
        beside = [Source(path.name, path) for path in sorted(place.parent.iterdir()) if path.is_file()]
    own, fitting = _words(source.name), {}
    for other in beside or ():
        ending = _words(other.base_name.removeprefix(other.stem))
        particular = _words(other.name) - _LIST_WORDS - {"item", "items", "list"} - ending
        is_twin = other.base_name == f"{source.stem}.txt" and binary_format(source)
        if other.name != source.name and (is_twin or (particular <= own and is_id_list(other))):
            fitting[other] = len(particular), not _MAP_NAME.search(other.name)
    best = [other for other, fit in fitting.items() if fit == max(fitting.values())]
    return best[0] if len(best) == 1 else None


def split_off_id_lists(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The files that hold data, and those that only hold ids for them."""
    twins = {f"{source.name[:-4]}.txt" for source in sources if source.name.endswith(".npy")}
    id_lists = [source for source in sources if is_id_list(source) or source.name in twins]
    return [source for source in sources if source not in id_lists], id_lists


def ids_by_position(
    source: Any, beside: Beside, options: ReadOptions, remarks: Remarks, count: int
) -> pa.Array:
    """Ids for ``count`` vectors that have none: the list given, the list beside them, or row numbers."""
    id_list, is_file = options.ids, isinstance(source, Source)
    if id_list is None and not options.row_numbers and is_file and (id_list := id_list_for(source, beside)):
        remarks.note(f"Took the ids from {quoted(id_list.name)}, by position (--ids FILE).")
    if id_list is not None:
        return _read_id_list(id_list, count, options, remarks)
    if options.ids_matter and not options.row_numbers:
        hint = "Give an id list with --ids FILE, or number the rows from 0 with --row-numbers."
        raise Question(f"It has {count:,} vectors but no ids.", hint, "row_numbers")
    remarks.note("It has no ids, so its rows were numbered from 0 (--ids FILE).")
    return pa.array(np.arange(count)).cast(pa.large_string())


def _read_id_list(given: Any, count: int, options: ReadOptions, remarks: Remarks) -> pa.Array:
    """Exactly ``count`` ids, from a file, a Python sequence or a map between ids and row numbers."""
    source = as_source(given)
    with errors_named(name_of(source)):
        if isinstance(source, Source):
            column = decode_id_list(source, count, options.encoding, remarks)
        elif isinstance(source, Mapping):
            column = RawTable({"id": python_column([*source]), "values": python_column([*source.values()])})
        else:
            column = python_column(list(source))
        if isinstance(column, RawTable):
            column = _id_column(column, count, options, remarks)
        ids = parse_ids(column, "item ids", remarks)
    if len(ids) != count:
        where = f" in {quoted(source.name)}" if isinstance(source, Source) else ""
        raise InputError(f"There are {len(ids):,} ids{where} for {count:,} vectors. Give one for each row.")
    return ids


def _id_column(table: RawTable, count: int, options: ReadOptions, remarks: Remarks) -> Column:
    """The ids in the order of the vectors: that of the table's row numbers if it has them, or else its own."""
    if table.flaws:
        raise InputError(f"{table.flaws[0]} Ids are joined by position, so mend those rows.")
    plain = [name for name in table.columns if not table.is_vector(name)]
    given = {role: options.column("embeddings", role) for role in ("item", "row")}
    wanted = {role: name for role, name in given.items() if name and (name in plain or role == "row")}
    roles = Roles(table, "embeddings", ReadOptions(columns=wanted), Remarks(remarks.notes))
    rows = {name: found for name in plain if (found := _row_numbers(table, name, count)) is not None}
    unique = [name for name in plain if table.distinct_share(name) == 1]
    if plain == ["id", "values"] or (len(plain) == len(unique) == 2 and not table.has_header):
        _settle_map(table, roles, plain, list(rows))
    roles.by_name("item", "item", "key")
    roles.choose("item", plain if len(plain) == 1 else [])
    roles.by_guess("item", sorted(unique, key=lambda name: names.plain(name) in ("index", "idx", "row")))
    ids = table.columns[roles.require("item")]
    shuffled = [name for name in roles.free if name in rows and (np.diff(rows[name]) < 0).any()]
    roles.ask_about("row", shuffled, "may hold the row of each id's vector, in another order than its lines")
    if (name := roles.found.get("row")) is None:
        return ids
    if name not in rows:
        raise InputError(f"Its row numbers do not fit {count:,} vectors. Number them from 0, each row once.")
    remarks.note(f"Put each id at its row number: {quoted(ids[0])} is row {rows[name][0]:,}, counted from 0.")
    places = np.full(count, -1)
    places[rows[name]] = np.arange(len(ids))
    return ids.take(pa.array(places, mask=places < 0))


def _settle_map(table: RawTable, roles: Roles, sides: list[str], numbering: list[str]) -> None:
    """A map runs from id to row or from row to id. Where both sides would do for rows, rows start at 0."""
    numbers = {name: parse_numbers(table.columns[name]) for name in sides}
    is_shuffled = len({*np.sign(np.diff(numbers[sides[1]]))} & {-1, 1}) == 2
    if not numbering and is_shuffled and table.distinct_share(sides[1]) == 1:
        roles.ask_about("row", sides[1:], "holds numbers that may be rows, but do not fit the vectors")
    # With no heading to tell, "1, Jug" is an id and its title.
    is_titled = not table.has_header and not matches(as_text(table.sample(sides[1])), r"^\S*\d").all()
    if numbering and not is_titled:
        is_identity = np.array_equal(numbers[sides[0]], numbers[sides[1]])
        fitting = sides[:1] if is_identity else [name for name in sides if [name] != numbering]
        roles.choose("item", fitting, lambda name: numbers[name].min() > 0)
        roles.choose("row", [name for name in numbering if name in roles.free])


def _row_numbers(table: RawTable, name: str, count: int) -> NDArray[np.int64] | None:
    """The column's values, counted from 0, if each is the number of another of ``count`` rows."""
    if not table.is_numeric(name):
        return None
    numbers = parse_numbers(table.columns[name])
    numbers = numbers - (numbers.max() == count == len(numbers))
    fits = np.isin(numbers, np.arange(count)).all() and len(np.unique(numbers)) == len(numbers)
    return numbers.astype(np.int64) if fits else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", _MAP_NAME.sub("ids", name.lower())))
