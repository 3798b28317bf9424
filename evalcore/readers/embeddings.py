"""A table as one or several runs of vectors, and which of its columns hold ids, runs and dimensions."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, groupby
from os.path import commonprefix

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError
from evalcore.domain.embeddings import finite_rows
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import as_text, flaw, mask, matches, parse_ids, parse_numbers, repeated
from evalcore.readers.columns import is_bytes
from evalcore.readers.options import NO_COLUMN, Question, ReadOptions, Remarks, listed, quoted
from evalcore.readers.roles import Roles
from evalcore.readers.source import natural_order
from evalcore.readers.table import INDEX, RawTable
from evalcore.readers.vector_cells import Vectors, bits_settled, parse_vectors

Groups = dict[tuple[str, str], NDArray[np.int64] | slice]
"""The rows of each candidate and run."""
SHARD_OVERLAP = 0.2  # An export by pages may repeat a few rows.
_NUMBERED_AGAIN = r"\D*\d+(\.\d|_[xy]| \(column \d+\))?"


def build_candidates(
    table: RawTable, name: str, options: ReadOptions, remarks: Remarks, get_ids: Callable[[int], pa.Array]
) -> dict[str, tuple[Embeddings, ...]]:
    """Each candidate's runs. ``get_ids`` supplies so many ids, should the table have none."""
    roles = Roles(table, "embeddings", _without_id_list_roles(options, table), remarks)
    dimensions = _find_columns(table, roles, options)
    if options.ids is not None and roles.found.get("item") == INDEX and "item" not in roles.settled:
        del roles.found["item"]
    remarks.dimensions, ids = dimensions, None
    if "item" in roles.found:
        ids = parse_ids(table.columns[roles.found["item"]], "item ids", remarks, table.exact_ids)
    if dimensions or table.is_numeric(roles.found["vector"]):
        vectors, is_raw = _stacked(table, dimensions or [roles.found["vector"]]), False
    else:
        cells = table.columns[roles.found["vector"]]
        vectors, is_raw = parse_vectors(cells, table.decimal_comma, ids, remarks), is_bytes(cells.type)
    if table.origin is None:
        vectors = bits_settled(vectors, is_raw, options.packed_bits, remarks)
    if len(dimensions) > 2 and not options.column("embeddings", "vector"):
        _ask_about_prices(vectors.matrix, dimensions, table)
    groups = _groups(table, roles, ids)
    roles.show(dimensions)
    if dimensions:
        span = f"vector = {quoted(dimensions[0])} to {quoted(dimensions[-1])} ({len(dimensions):,} columns)"
        remarks.shown = span + ", " * bool(roles.found) + remarks.shown
    if ids is None:
        ids = _borrowed_ids(table, groups, get_ids)
    zero = (vectors.matrix[:, 0] == 0) & (vectors.lengths == vectors.matrix.shape[1])
    zero[zero] = ~vectors.matrix[zero].any(axis=1)
    runs: list[Embeddings] = []
    # ``Embeddings`` validates, so a sound file is checked only once.
    if not (table.flaws or options.drop_zero or (vectors.lengths != vectors.matrix.shape[1]).any()):
        with suppress(InputError):
            runs = [_run(table, ids, vectors, rows) for rows in groups.values()]
    if not runs:
        keep, places = _sound_rows(ids, vectors, groups, roles), np.arange(len(ids))
        keep &= ~(zero & options.drop_zero)
        if not all(keep[rows].any() for rows in groups.values()):
            raise InputError("No sound vector is left in one of its runs. Export the vectors again.")
        runs = [_run(table, ids, vectors, places[rows][keep[rows]]) for rows in groups.values()]
    for text in flaw(zero, "vectors are all zero", ids):
        remarks.note(f"{text} They were {'left out' if options.drop_zero else 'kept'} (--drop-zero).")
    candidates: dict[str, tuple[Embeddings, ...]] = defaultdict(tuple)
    for (candidate, _), run in zip(groups, runs, strict=True):
        candidates[candidate or name] += (run,)
    return candidates


def _without_id_list_roles(options: ReadOptions, table: RawTable) -> ReadOptions:
    """The row, and the item of vectors that have an id list, name columns of that list."""
    is_idless = options.ids is not None or table.columns.keys() <= {"run", "embedding"}
    is_listed = is_idless and options.column("embeddings", "item") not in (*table.columns, NO_COLUMN)
    foreign = ("row", "item") if is_listed else ("row",)
    own = {key: name for key, name in options.columns.items() if not key.endswith(foreign)}
    return replace(options, columns=own)


def _ask_about_prices(matrix: NDArray[np.float32], dimensions: list[str], table: RawTable) -> None:
    """A price or a count is never negative and stops at cents. It dwarfs the dimensions, or has blanks."""
    sample = np.nan_to_num(rows := matrix[:: len(matrix) // 1000 + 1].astype(float), posinf=0, neginf=0)
    is_round = np.isclose(sample, sample.round(2), rtol=1e-6).all(axis=0) & (sample.min(axis=0) >= 0)
    spread, has_own_blanks = sample.std(axis=0), (blanks := np.isnan(rows).sum(axis=0)) > np.median(blanks)
    odd = is_round & (spread > np.where(has_own_blanks, 0, 10 * np.median(spread)))
    if odd.any() and is_round.mean() < 0.5 and len(sample) > 5:
        doubt = f"Column {quoted(dimensions[odd.argmax()])} holds round values, unlike the others"
        kept = list(compress(dimensions, ~odd))
        raise _which_dimensions(f"{doubt} and as a price or a count would.", table, kept, dimensions)


def _which_dimensions(doubt: str, table: RawTable, *choices: list[str]) -> Question:
    def spans(chosen: list[str]) -> str:
        stretches = [list(run) for is_in, run in groupby(table.columns, set(chosen).__contains__) if is_in]
        return ",".join(f"{run[0]}..{run[-1]}" for run in stretches)

    flags = " or ".join(f"--column {shlex.quote(f'embeddings.vector={spans(each)}')}" for each in choices)
    text = f"{doubt} Which columns are the dimensions?"
    return Question(text, f"Say so with {flags}.", "embeddings.vector", list(map(spans, choices)))


def join_shards(runs: Sequence[Embeddings], overlap: float = 0.0) -> list[Embeddings]:
    """Runs of one width that share no ids, or the share ``overlap``, are slices of one. The first repeat stays."""
    if len(runs) == 1:
        return list(runs)
    groups: list[tuple[list[Embeddings], set[str]]] = []
    for run in runs:
        ids = set(run.item_ids.tolist())
        # Items that only one run knows would fit any run, so the likest path decides.
        shared = [len(commonprefix([slices[-1].file_name, run.file_name])) for slices, _ in groups]  # noqa: RUF071
        for slices, held in (groups[place] for place in np.argsort(np.negative(shared), kind="stable")):
            if slices[0].dim == run.dim and len(ids & held) <= overlap * min(len(ids), len(held)):
                slices.append(run)
                held |= ids
                break
        else:
            groups.append(([run], ids))
    return [_concatenated(*slices) if len(slices) > 1 else slices[0] for slices, _ in groups]


def _concatenated(first: Embeddings, *rest: Embeddings) -> Embeddings:
    ids = first.item_ids.append([run.item_ids for run in rest])
    vectors = np.concatenate([run.vectors for run in (first, *rest)])
    if (again := ids.duplicated()).any():
        ids, vectors = ids[~again], vectors[~again]
    return Embeddings(ids, vectors, first.origin).named(f"{first.file_name} and {len(rest):,} more")


def _stacked(table: RawTable, dimensions: list[str]) -> Vectors:
    limits.require_matrix(len(table), len(dimensions))
    matrix = np.empty((len(table), len(dimensions)), np.float32)
    # Writing a few columns at a time keeps the transposition in the cache.
    for start in range(0, len(dimensions), 16):
        block = [parse_numbers(table.columns[name], True) for name in dimensions[start : start + 16]]
        with np.errstate(over="ignore"):
            matrix[:, start : start + 16] = np.array(block, np.float32).T
    return Vectors(matrix, np.full(len(table), len(dimensions)))


def _groups(table: RawTable, roles: Roles, ids: pa.Array | None) -> Groups:
    present = [role for role in ("candidate", "run") if role in roles.found]
    # Where no id repeats, a column called "model" describes the product and not the embeddings.
    if present and ids is not None and not roles.settled & {*present} and len(pc.unique(ids)) == len(ids):
        while present:
            del roles.found[present.pop()]
    if not present:
        lengths = table.file_lengths
        # Files that each hold most of the ids are runs, even if they are named as shards.
        if ids is not None and lengths and min(lengths) > (1 - SHARD_OVERLAP) * len(pc.unique(ids)):
            pieces = np.split(np.arange(len(table)), np.cumsum(lengths)[:-1])
            return {("", str(number)): rows for number, rows in enumerate(pieces)}
        return {("", ""): slice(None)}
    keys = {role: as_text(table.columns[roles.found[role]]).fill_null("").to_pandas() for role in present}
    rows = pd.DataFrame({"candidate": "", "run": ""} | keys).groupby(["candidate", "run"]).indices
    limits.require_at_most(len(rows), limits.MAX_FILES, "runs")
    order = sorted(rows, key=lambda key: (natural_order(key[0]), key[0], natural_order(key[1])))
    return {key: rows[key] for key in order}


def _borrowed_ids(table: RawTable, groups: Groups, get_ids: Callable[[int], pa.Array]) -> pa.Array:
    """Ids by position in each run, for a table that has none of its own."""
    if table.flaws:
        raise InputError(f"{table.flaws[0]} Mend them: with no ids, leaving rows out would shift the rest.")
    places = np.arange(len(table))
    sizes = {len(places[rows]) for rows in groups.values()}
    if len(sizes) > 1:
        raise InputError("Its runs differ in length and have no ids. Add an id column.")
    for rows in groups.values():
        places[rows] = np.arange(*sizes)
    return get_ids(*sizes).take(places)


def _run(table: RawTable, ids: pa.Array, vectors: Vectors, rows: NDArray[np.int64] | slice) -> Embeddings:
    run_ids = as_ids(ids if isinstance(rows, slice) else ids.take(rows))
    limits.require_at_most(len(run_ids), limits.MAX_ITEMS, "vectors")
    return Embeddings(run_ids, vectors.matrix[rows], table.origin)


def _sound_rows(ids: pa.Array, vectors: Vectors, groups: Groups, roles: Roles) -> NDArray[np.bool_]:
    table, remarks, options = roles.table, roles.remarks, roles.options
    dim, not_finite = vectors.matrix.shape[1], ~finite_rows(vectors.matrix)
    problems = {
        "rows have no id": mask(ids.is_null()),
        "rows have no vector": vectors.lengths == 0,
        f"vectors do not have the usual length of {dim:,}": ~np.isin(vectors.lengths, [0, dim]),
        "vectors contain NaN, infinity or a value that is no number": not_finite,
    }
    keep = ~np.any([*problems.values()], axis=0)
    repeats, places = np.zeros(len(ids), bool), np.arange(len(ids))
    for rows in groups.values():
        repeats[rows] = repeated(ids.take(places[rows]), keep[rows])
    problems["ids are duplicates of an earlier one"] = repeats
    flaws = [text for what, bad in problems.items() for text in flaw(bad, what, ids)]
    if not keep.any():
        empty = [name for name in remarks.dimensions if table.is_empty(name)]
        cause = f" These columns are empty: {listed(empty)}." if empty else ""
        raise InputError(f"{' '.join(flaws)}{cause} No sound vector is left. Export the vectors again.")
    if repeats.sum() >= max(3, 0.4 * len(ids)) and not options.drop_bad:
        doubt = "It seems to hold several runs. Give each on its own, unless a column tells them apart."
        raise roles.question("run", f"{' '.join(flaws)} {doubt}")
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    remarks.n_not_finite = int(not_finite.sum())
    return keep & ~repeats


def _find_columns(table: RawTable, roles: Roles, options: ReadOptions) -> list[str]:
    """Settle the roles. Returns the columns of a table with one for each dimension, else nothing."""
    roles.by_name("item", "item", "key", test=lambda name: not pa.types.is_nested(table.columns[name].type))
    roles.by_name("run")
    roles.by_name("candidate")
    span = options.column("embeddings", "vector")
    if span and ".." in span and roles.is_open("vector"):
        headings, dimensions = list(table.columns), []
        for piece in span.split(","):
            ends = [headings.index(roles.resolve("vector", end)) for end in piece.split("..", 1)]
            dimensions += headings[min(ends) : max(ends) + 1]
    else:
        dimensions = numbered_columns(table)
        if not dimensions or len(table.columns) - len(dimensions) > 1:
            taken = set(dimensions)
            cells = [name for name in roles.free if name not in taken and table.is_vector(name)]
            if dimensions or len(cells) > 1:
                cells = [name for name in cells if not is_bytes(table.columns[name].type)]
            # Beside numbered columns, only a column that is named so holds whole vectors.
            preferred = [name for name in cells if names.is_known(name, "vector")]
            roles.choose("vector", preferred if preferred or dimensions else cells)
        dimensions = [] if "vector" in roles.found else dimensions
        # Frames that were joined side by side number their columns alike.
        left = sorted({*roles.free} - {*dimensions}) if dimensions else []
        rest = [name for name in left if re.fullmatch(_NUMBERED_AGAIN, name) and table.has_fractions(name)]
        if rest and len(rest) >= min(3, len(dimensions)):
            doubt = f"Numbered columns come in two sets, from {quoted(dimensions[0])} and {quoted(rest[0])}."
            raise _which_dimensions(doubt, table, dimensions + rest, dimensions, rest)
    taken = set(dimensions)
    others = [name for name in roles.free if name not in taken]
    is_wide = not dimensions and "vector" not in roles.found
    likely = _id_candidates(table, others, is_wide)
    roles.choose("item", (name for name in likely[:1] if names.is_known(name, "query", "person")))
    roles.by_guess("item", likely)
    if "vector" in roles.found:
        return []
    free = set(roles.free)
    dimensions = [name for name in dimensions if name in free] or _unnumbered_dimensions(table, roles)
    if not dimensions:
        raise roles.question("vector", "No column holds vectors, and none holds numbers.")
    return dimensions


def numbered_columns(table: RawTable) -> list[str]:
    """The largest family of numeric columns named like dim_0, dim_1, ..., in the order of their numbers."""
    families: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in table.columns if table.has_header else ():
        if numbered := re.fullmatch(r"(\D*)(\d{1,9})\W*", name):
            families[names.plain(numbered[1])].append((int(numbered[2]), name))
    for family in sorted(families.values(), key=len, reverse=True):
        if len(family) > 1 and any(table.is_numeric(name) for _, name in family[:3]):
            return [name for _, name in sorted(family)]
    return []


def _id_candidates(table: RawTable, others: list[str], is_wide: bool) -> list[str]:
    """Columns that may be ids, the likeliest first. ``is_wide`` says that the dimensions are among them."""
    if not table.has_header:
        texts = [name for name in dict.fromkeys(others[:2] + others[-1:]) if table.is_words(name)]
        first = others[:1] if others and _is_first_an_id(table, others, is_wide) else []
        return first + [name for name in texts if table.distinct_share(name) > 0.9]

    def rank(name: str) -> tuple[bool, bool, bool]:
        is_counter = name == INDEX and table.is_numeric(name)
        is_named_so = names.plain(name).endswith("id") or (name == INDEX and not is_counter)
        return not is_named_so, is_counter, not table.is_words(name)

    def may_be_id(name: str) -> bool:
        if name == INDEX or names.plain(name).endswith("id"):
            return True
        is_other_role = names.is_known(name, "rating", "price", "time") or table.is_empty(name)
        if is_other_role or pa.types.is_nested(table.columns[name].type) or table.has_fractions(name):
            return False
        if table.is_words(name):
            return table.distinct_share(name) > (0.99 if names.is_known(name, "label", "brand") else 0.5)
        is_leading = name == others[0] and not names.is_known(name, "label")
        return is_leading and _is_first_an_id(table, others, is_wide)

    return sorted(filter(may_be_id, others), key=rank)


def _is_first_an_id(table: RawTable, others: list[str], is_wide: bool) -> bool:
    first = others[0]
    if table.has_fractions(first) or table.is_empty(first):
        return False
    if not is_wide or table.is_words(first):
        return True
    # Whole numbers beside fractions are ids even if a few repeat; among whole numbers they must all differ.
    if any(table.has_fractions(name) for name in others[1:6]):
        return table.distinct_share(first) > 0.5
    return table.distinct_share(first) == 1 and not matches(as_text(table.sample(first)), "^-").any()


def _unnumbered_dimensions(table: RawTable, roles: Roles) -> list[str]:
    unknown = (name for name in roles.free if name != INDEX and not names.is_known(name))
    numeric = [name for name in unknown if table.is_numeric(name)]
    if numeric and not table.has_header:
        # A column of damaged numbers amid the others is still a dimension, and must be reported.
        numeric = roles.free[roles.free.index(numeric[0]) : roles.free.index(numeric[-1]) + 1]
    for edge in dict.fromkeys(numeric[:1] + numeric[-1:]) if len(numeric) > 2 else ():
        # A few distinct whole numbers at the edge of a block of fractions are class labels.
        is_few = 1.5 < table.distinct_share(edge) * len(table) <= len(table) / 2
        if is_few and not table.has_fractions(edge) and table.has_fractions(numeric[len(numeric) // 2]):
            numeric.remove(edge)
    return numeric
