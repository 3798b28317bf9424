"""A table as one or several runs of vectors."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import Candidate, Embeddings, InputError
from evalcore.domain.embeddings import finite_rows
from evalcore.domain.ids import as_ids
from evalcore.readers import limits
from evalcore.readers.cells import as_text, flaw, is_number, mask, parse_ids, parse_numbers, repeated
from evalcore.readers.columns import Roles, is_numeric
from evalcore.readers.dimensions import find_vector_columns
from evalcore.readers.options import ReadOptions
from evalcore.readers.source import natural_order
from evalcore.readers.table import INDEX, Remarks, Table
from evalcore.readers.vectors import Vectors, parse_vectors

Groups = dict[tuple[str, str], NDArray[np.int64] | slice]
"""The rows of each candidate and run."""


def build_candidates(
    table: Table, name: str, options: ReadOptions, remarks: Remarks, get_ids: Callable[[int], pa.Array]
) -> list[Candidate]:
    """``get_ids`` supplies so many ids, should the table have none."""
    roles = Roles(table, "embeddings", options, remarks)
    dimensions = find_vector_columns(table, roles, options)
    if options.ids is not None and roles.found.get("item") == INDEX and "item" not in roles.settled:
        del roles.found["item"]
    ids = None
    if "item" in roles.found:
        ids = parse_ids(table.columns[roles.found["item"]], "item ids", remarks, table.exact_ids)
    if dimensions or is_numeric(table, roles.found["vector"]):
        vectors = _stacked(table, dimensions or [roles.found["vector"]])
    else:
        vectors = parse_vectors(table.columns[roles.found["vector"]], table.decimal_comma, ids)
    groups = _groups(table, roles, ids)
    if ids is None:
        ids = _borrowed_ids(table, groups, get_ids)
    runs = _clean_runs(table, ids, vectors, groups, options) or _sifted_runs(
        table, ids, vectors, groups, options, remarks
    )
    if not options.drop_zero:
        for text in flaw(
            _zero_rows(vectors.matrix) & (vectors.lengths == vectors.matrix.shape[1]),
            "vectors are all zero",
            ids,
        ):
            remarks.note(f"{text[:-1]}. They were kept (--drop-zero).")
    candidates: dict[str, list[Embeddings]] = {}
    for (candidate, _), run in zip(groups, runs, strict=True):
        candidates.setdefault(candidate or name, []).append(run)
    if len(groups) > 1:
        remarks.note(f"It holds {len(groups):,} runs of {len(candidates):,} candidate(s).")
    return [Candidate(key, tuple(found)) for key, found in candidates.items()]


def _stacked(table: Table, dimensions: list[str]) -> Vectors:
    limits.require_matrix(len(table), len(dimensions))
    matrix = np.empty((len(table), len(dimensions)), np.float32)
    # Writing a few columns at a time keeps the transposition in the cache.
    for start in range(0, len(dimensions), 16):
        columns = [table.columns[name] for name in dimensions[start : start + 16]]
        block = [
            column.to_numpy(zero_copy_only=False)
            if is_number(column.type) and not pa.types.is_decimal(column.type)
            else parse_numbers(column, decimal_comma=True)
            for column in columns
        ]
        with np.errstate(over="ignore"):
            matrix[:, start : start + 16] = np.array(block, np.float32).T
    return Vectors(matrix, np.full(len(table), len(dimensions)))


def _groups(table: Table, roles: Roles, ids: pa.Array | None) -> Groups:
    present = [role for role in ("candidate", "run") if role in roles.found]
    # Where no id repeats, a column called "model" describes the product and not the embeddings.
    if present and ids is not None and not roles.settled & {*present} and len(pc.unique(ids)) == len(ids):
        for role in present:
            del roles.found[role]
        present = []
    if not present:
        return {("", ""): slice(None)}
    keys: dict[str, pa.Array] = {
        role: as_text(table.columns[roles.found[role]]).fill_null("") for role in present
    }
    blank = pa.repeat("", len(table))
    grouped = pa.table({"candidate": blank, "run": blank, **keys, "rows": np.arange(len(table))})
    grouped = grouped.group_by(["candidate", "run"], use_threads=False).aggregate([("rows", "list")])
    limits.require_at_most(len(grouped), limits.MAX_FILES, "runs")
    found = zip(
        grouped["candidate"].to_pylist(), grouped["run"].to_pylist(), grouped["rows_list"], strict=True
    )
    ordered = sorted(found, key=lambda group: (natural_order(group[0]), group[0], natural_order(group[1])))
    return {(candidate, run): rows.values.to_numpy() for candidate, run, rows in ordered}


def _borrowed_ids(table: Table, groups: Groups, get_ids: Callable[[int], pa.Array]) -> pa.Array:
    """Ids by position in each run, for a table that has none of its own."""
    if table.flaws:
        raise InputError(
            f"{table.flaws[0]} With no ids in the file, leaving rows out would shift them: mend it."
        )
    if len(groups) == 1:
        return get_ids(len(table))
    places = np.arange(len(table))
    sizes = {len(places[rows]) for rows in groups.values()}
    if len(sizes) > 1:
        raise InputError("Its runs differ in length and have no ids. Add an id column.")
    for rows in groups.values():
        places[rows] = np.arange(*sizes)
    return get_ids(*sizes).take(places)


def _zero_rows(matrix: NDArray[np.float32]) -> NDArray[np.bool_]:
    zero = matrix[:, 0] == 0
    zero[zero] = ~matrix[zero].any(axis=1)
    return zero


def _run(table: Table, ids: pa.Array, vectors: Vectors, rows: NDArray[np.int64] | slice) -> Embeddings:
    run_ids = as_ids(ids if isinstance(rows, slice) else ids.take(rows))
    limits.require_at_most(len(run_ids), limits.MAX_ITEMS, "vectors")
    return Embeddings(run_ids, vectors.matrix[rows], table.origin)


def _clean_runs(
    table: Table, ids: pa.Array, vectors: Vectors, groups: Groups, options: ReadOptions
) -> list[Embeddings]:
    """The runs of a sound file, or nothing. ``Embeddings`` validates, so a sound file is checked only once."""
    if table.flaws or options.drop_zero or (vectors.lengths != vectors.matrix.shape[1]).any():
        return []
    try:
        return [_run(table, ids, vectors, rows) for rows in groups.values()]
    except InputError:
        return []


def _sifted_runs(
    table: Table, ids: pa.Array, vectors: Vectors, groups: Groups, options: ReadOptions, remarks: Remarks
) -> list[Embeddings]:
    dim = vectors.matrix.shape[1]
    ragged = (vectors.lengths != dim) & (vectors.lengths > 0)
    problems = {
        "no id": (mask(ids.is_null()), "rows have no id"),
        "no vector": (vectors.lengths == 0, "rows have no vector"),
        "ragged": (ragged, f"vectors do not have the usual length of {dim:,}"),
        "not finite": (
            ~finite_rows(vectors.matrix),
            "vectors contain NaN, infinity or a value that is no number",
        ),
    }
    keep = ~np.any([bad for bad, _ in problems.values()], axis=0)
    repeats, places = np.zeros(len(ids), bool), np.arange(len(ids))
    for rows in groups.values():
        repeats[rows] = repeated(ids.take(places[rows]), keep[rows])
    problems["repeated id"] = (repeats, "ids are duplicates of an earlier one")
    remarks.drop_or_ask(
        [*table.flaws, *(text for bad, what in problems.values() for text in flaw(bad, what, ids))], options
    )
    remarks.dropped.update({key: int(bad.sum()) for key, (bad, _) in problems.items() if bad.any()})
    keep &= ~repeats
    if options.drop_zero:
        zero = _zero_rows(vectors.matrix) & keep
        for text in flaw(zero, "vectors are all zero", ids):
            remarks.note(f"Left out: {text}")
        keep &= ~zero
    if not all(keep[rows].any() for rows in groups.values()):
        raise InputError("No sound vector is left in one of its runs. Export the vectors again.")
    return [_run(table, ids, vectors, places[rows][keep[rows]]) for rows in groups.values()]
