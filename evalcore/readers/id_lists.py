"""Lists of ids, for vectors that come without any, and how to find the one that belongs to a file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import parse_ids
from evalcore.readers.formats import as_source, decode, decode_id_list, name_of
from evalcore.readers.formats.table import binary_format
from evalcore.readers.kinds import guess_kind
from evalcore.readers.options import DEFAULTS, Question, ReadOptions, quoted
from evalcore.readers.roles import Roles, distinct_share, is_vector
from evalcore.readers.source import Source, errors_named
from evalcore.readers.table import Column, RawTable, Remarks, python_column

_LIST_WORDS = {"ids", "id", "itemids", "idlist", "vocab", "metadata", "meta", "keys"}


def is_id_list(source: Source) -> bool:
    """Whether the name says so, as ids.txt, run_ids.npy and metadata.tsv do, and it holds no vectors."""
    words = _words(source.base_name)
    if source.is_folder or not (words & _LIST_WORDS or words == {"items", "txt"}):
        return False
    try:
        return guess_kind(decode(source, None, DEFAULTS), DEFAULTS) != "embeddings"
    except InputError:
        return True


def id_list_for(source: Source, beside: Sequence[Source] | None = None) -> Source | None:
    """The id list, among ``beside`` or else in the file's folder, whose name fits this file's best."""
    if beside is None and isinstance(place := (source.parts or [source])[0].content, Path):
        paths = sorted(place.parent.iterdir())
        beside = [Source(path.name, path) for path in paths if path.is_file()]
    own, fitting = _words(source.name), {}
    for other in beside or ():
        particular = _words(other.name) - _LIST_WORDS - {"item", "items", "list"} - _words(_suffixes(other))
        is_twin = other.base_name == f"{source.stem}.txt" and binary_format(source)
        if other.name != source.name and (is_twin or (particular <= own and is_id_list(other))):
            fitting[other] = len(particular)
    best = [other for other, fit in fitting.items() if fit == max(fitting.values())]
    return best[0] if len(best) == 1 else None


def split_off_id_lists(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The files that hold data, and those that only hold ids for them."""
    twins = {f"{source.name[:-4]}.txt" for source in sources if source.name.endswith(".npy")}
    id_lists = [source for source in sources if is_id_list(source) or source.name in twins]
    return [source for source in sources if source not in id_lists], id_lists


def ids_by_position(
    find_id_list: Callable[[], Source | None],
    ids_matter: bool,
    options: ReadOptions,
    remarks: Remarks,
    count: int,
) -> pa.Array:
    """Ids for ``count`` vectors that have none: the list given, the list beside them, or row numbers."""
    id_list = options.ids
    if id_list is None and not options.row_numbers and (id_list := find_id_list()):
        remarks.note(f"Took the ids from {quoted(id_list.name)}, by position (--ids FILE).")
    if id_list is not None:
        return _read_id_list(id_list, count, options, remarks)
    if ids_matter and not options.row_numbers:
        raise Question(
            f"It has {count:,} vectors but no ids.",
            "Give an id list with --ids FILE, or number the rows from 0 with --row-numbers.",
            "row_numbers",
        )
    remarks.note("It has no ids, so its rows were numbered from 0 (--ids FILE).")
    return pa.array(np.arange(count)).cast(pa.large_string())


def _read_id_list(given: Any, count: int, options: ReadOptions, remarks: Remarks) -> pa.Array:
    """Exactly ``count`` ids, from a file or a Python sequence."""
    source = as_source(given)
    with errors_named(name_of(source)):
        if not isinstance(source, Source):
            column = python_column(list(source))
        elif isinstance(column := decode_id_list(source, count, options.encoding, remarks), RawTable):
            column = _id_column(column, options, remarks)
        ids = parse_ids(column, "item ids", remarks)
    if len(ids) != count:
        where = f" in {quoted(source.name)}" if isinstance(source, Source) else ""
        raise InputError(
            f"There are {len(ids):,} ids{where} for {count:,} vectors. Give one id for each row, in order."
        )
    return ids


def _id_column(table: RawTable, options: ReadOptions, remarks: Remarks) -> Column:
    if table.flaws:
        raise InputError(f"{table.flaws[0]} Ids are joined by position, so mend those rows.")
    chosen = options.column("embeddings", "item")
    wanted = ReadOptions(columns={"item": chosen} if chosen in table.columns else {})
    roles = Roles(table, "embeddings", wanted, Remarks(remarks.notes))
    roles.by_name("item", "item", "key")
    plain = [name for name in table.columns if not is_vector(table, name)]
    if len(plain) == 1 and roles.is_open("item"):
        return table.columns[plain[0]]
    unique = [name for name in plain if distinct_share(table, name) == 1]
    roles.by_guess("item", sorted(unique, key=lambda name: names.plain(name) == "index"))
    return table.columns[roles.require("item")]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.lower()))


def _suffixes(source: Source) -> str:
    return source.base_name.removeprefix(source.stem)
