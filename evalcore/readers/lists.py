"""Cells that hold several items, as one row for each."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import InputError
from evalcore.readers.cells import as_text, flaw, is_list, is_text, list_lengths, matches, unwrapped
from evalcore.readers.table import Column, whole

PRINTED = r"^(?:[\w.]+\()?\[.*\].*\)$|^\[.*\]$"
PAIRS = r"""^\s*(?:\[\s*[({]|\{\s*["']|\[\s*\[.*\][\s,]*\[)"""


def as_lists(column: Column) -> Column:
    """Text such as ``a b``, ``a|b``, ``['a', 'b']`` or ``tensor([1, 2])`` as lists. Any other column stays."""
    if not is_text(column.type) or not matches(texts := as_text(column), rf"{PRINTED}|\S[\s,;|]+\S").any():
        return column
    if matches(texts[:1000], PAIRS).mean() > 0.5:
        raise InputError("Its cells hold pairs or records as text. Export one row for each item.")
    if cut := flaw(matches(texts, r"[ ,]\.\.\.[ ,]"), "lists were cut short with '...' as they were printed"):
        raise InputError(f"{cut[0]} The items are lost. Export again, after .tolist() on each.")
    texts = as_text(pc.utf8_trim(unwrapped(texts), "[](){} '\""))
    divider = r"\s*[,;|]\s*" if matches(texts, "[,;|]").any() else r"\s+"
    return pc.split_pattern_regex(texts, f"""['"]?{divider}['"]?""")


def spread(columns: dict[str, Column], key: str) -> dict[str, Column]:
    """A row for each entry of the lists in ``key``. Other lists stay only if their lengths are the same."""
    lengths = list_lengths(whole(columns[key]))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return {
        name: whole(column).flatten() if is_list(column.type) else column.take(rows)
        for name, column in columns.items()
        if not is_list(column.type) or np.array_equal(list_lengths(whole(column)), lengths)
    }


def side_by_side(columns: list[pa.Array]) -> pa.Array:
    """Each row's cells as one list, less the empty ones."""
    tab = pa.scalar("\t", pa.large_string())
    # Arrow drops a row whose cells are all skipped, so an empty one leads and is cut off again.
    joined = pc.binary_join_element_wise(pa.scalar("", tab.type), *columns, tab, null_handling="skip")
    return pc.list_slice(pc.split_pattern(joined, "\t"), 1)
