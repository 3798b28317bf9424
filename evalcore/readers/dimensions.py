"""Which columns of a table of embeddings hold the ids, the runs and the vectors."""

import re
from collections import defaultdict

import pyarrow as pa

from evalcore.readers import names
from evalcore.readers.cells import as_text, matches
from evalcore.readers.columns import Roles, distinct_share, has_fractions, is_empty, is_numeric, is_vector
from evalcore.readers.options import ReadOptions, listed
from evalcore.readers.table import INDEX, Table


def find_vector_columns(table: Table, roles: Roles, options: ReadOptions) -> list[str]:
    """Settle the roles. Returns the columns of a table with one for each dimension, else nothing."""
    roles.by_name("item", "item", "key", test=lambda name: not pa.types.is_nested(table.columns[name].type))
    roles.by_name("run")
    roles.by_name("candidate")
    span = options.column("embeddings", "vector")
    if span and ".." in span and roles.is_open("vector"):
        headings = list(table.columns)
        first, last = (headings.index(roles.resolve("vector", end)) for end in span.split("..", 1))
        dimensions = headings[min(first, last) : max(first, last) + 1]
    else:
        dimensions = numbered_columns(table)
        if not dimensions or len(table.columns) - len(dimensions) > 1:
            _find_cell_column(table, roles, set(dimensions))
        dimensions = [] if "vector" in roles.found else dimensions
    taken = set(dimensions)
    others = [name for name in roles.free if name not in taken]
    roles.by_guess(
        "item", _id_candidates(table, others, is_wide=not dimensions and "vector" not in roles.found)
    )
    if "vector" in roles.found:
        roles.note_unused()
        return []
    free = set(roles.free)
    dimensions = [name for name in dimensions if name in free] or _unnumbered_dimensions(table, roles)
    if not dimensions:
        raise roles.question("vector", "No column holds vectors, and none holds numbers.")
    roles.note_unused(dimensions)
    return dimensions


def numbered_columns(table: Table) -> list[str]:
    """The largest family of numeric columns named like dim_0, dim_1, ..., in the order of their numbers."""
    families: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in table.columns if table.has_header else ():
        if numbered := re.fullmatch(r"(\D*)(\d{1,9})\W*", name):
            families[names.plain(numbered[1])].append((int(numbered[2]), name))
    for family in sorted(families.values(), key=len, reverse=True):
        if len(family) > 1 and any(is_numeric(table, name) for _, name in family[:3]):
            return [name for _, name in sorted(family)]
    return []


def _find_cell_column(table: Table, roles: Roles, dimensions: set[str]) -> None:
    if not roles.is_open("vector"):
        return
    cells = [name for name in roles.free if name not in dimensions and is_vector(table, name)]
    preferred = [name for name in cells if names.is_known(name, "vector")]
    cells = preferred or ([] if dimensions else cells)
    if len(cells) > 1:
        raise roles.question("vector", f"Several columns hold vectors: {listed(cells)}.")
    if cells:
        roles.found["vector"] = cells[0]


def _id_candidates(table: Table, others: list[str], is_wide: bool) -> list[str]:
    """Columns that may be ids, the likeliest first. ``is_wide`` says that the dimensions are among them."""
    if not table.has_header:
        texts = [name for name in dict.fromkeys(others[:2] + others[-1:]) if _is_words(table, name)]
        first = others[:1] if others and _is_first_an_id(table, others, is_wide) else []
        return first + [name for name in texts if distinct_share(table, name) > 0.9]

    def rank(name: str) -> tuple[bool, bool, bool]:
        is_counter = name == INDEX and is_numeric(table, name)
        return (
            not (names.plain(name).endswith("id") or (name == INDEX and not is_counter)),
            is_counter,
            not _is_words(table, name),
        )

    def may_be_id(name: str) -> bool:
        if name == INDEX or names.plain(name).endswith("id"):
            return True
        is_other_role = names.is_known(name, "rating", "price", "time") or is_empty(table, name)
        if is_other_role or pa.types.is_nested(table.columns[name].type) or has_fractions(table, name):
            return False
        if _is_words(table, name):
            return distinct_share(table, name) > (0.99 if names.is_known(name, "label", "brand") else 0.5)
        return (
            not names.is_known(name, "label")
            and name == others[0]
            and _is_first_an_id(table, others, is_wide)
        )

    return sorted(filter(may_be_id, others), key=rank)


def _is_words(table: Table, name: str) -> bool:
    return not is_numeric(table, name) and not is_empty(table, name)


def _is_first_an_id(table: Table, others: list[str], is_wide: bool) -> bool:
    first = others[0]
    if has_fractions(table, first) or is_empty(table, first):
        return False
    if not is_wide or _is_words(table, first):
        return True
    # Whole numbers beside fractions are ids even if a few repeat; among whole numbers they must all differ.
    if any(has_fractions(table, name) for name in others[1:6]):
        return distinct_share(table, first) > 0.5
    return distinct_share(table, first) == 1 and not matches(as_text(table.sample(first)), "^-").any()


def _unnumbered_dimensions(table: Table, roles: Roles) -> list[str]:
    numeric = [
        name for name in roles.free if name != INDEX and not names.is_known(name) and is_numeric(table, name)
    ]
    if numeric and not table.has_header:
        # A column of damaged numbers amid the others is still a dimension, and must be reported.
        numeric = [name for name in roles.free if int(numeric[0]) <= int(name) <= int(numeric[-1])]
    for edge in dict.fromkeys(numeric[:1] + numeric[-1:]) if len(numeric) > 2 else ():
        # A few distinct whole numbers at the edge of a block of fractions are class labels.
        is_classes = (
            not has_fractions(table, edge)
            and 1.5 < distinct_share(table, edge) * len(table) <= len(table) / 2
        )
        if is_classes and has_fractions(table, numeric[len(numeric) // 2]):
            numeric.remove(edge)
    if numeric and (table.has_header or len(numeric) < len(roles.free)):
        roles.remarks.note(
            f"Took {listed(numeric, 4)} for the dimensions (--column embeddings.vector=FIRST..LAST)."
        )
    return numeric
