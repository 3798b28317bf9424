"""Cells that hold several items, as one row for each."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import as_text, codes_of, flaw, mask, matches, require_uncut, unwrapped
from evalcore.readers.columns import Column, fields_of, is_list, is_text, list_array, list_lengths, whole
from evalcore.readers.options import quoted
from evalcore.readers.roles import Roles

PRINTED = r"^(?:[\w.]+\()?\[.*\].*\)$|^\[.*\]$"
_PAIRS = r"""^\s*(?:\[\s*[({]|\{\s*["']|\[\s*\[.*\][\s,]*\[)"""


def as_lists(column: Column) -> Column:
    """Text such as ``a b``, ``a|b``, ``['a', 'b']`` or ``tensor([1, 2])`` as lists. Any other column stays."""
    if not is_text(column.type) or not matches(texts := as_text(column), rf"{PRINTED}|\S[\s,;|]+\S").any():
        return column
    if matches(texts[:1000], _PAIRS).mean() > 0.5:
        raise InputError("Its cells hold pairs or records as text. Export one row for each item.")
    require_uncut(texts, r"[ ,]\.\.\.[ ,]", "lists")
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


def one_event_a_row(columns: dict[str, Column], roles: Roles) -> dict[str, Column]:
    """Spread out rows that hold several items: a user's sequence, an order's products, or a history."""
    table, items, name = roles.table, columns["item"], roles.found["item"]
    if is_text(items.type):
        is_plural = names.plain(name).endswith(("s", "list", "sequence", "history")) or name.endswith("_seq")
        may_be = is_plural or (not table.has_header and table.distinct_share(roles.found["user"]) == 1)
        if matches(as_text(items[:1000]), r"\S[ ,;|]+\S" if may_be else _PAIRS).mean() > 0.5:
            items = as_lists(items)
    if is_list(items.type):
        columns = columns | {"item": items}
        empty = flaw(list_lengths(whole(items)) == 0, "rows, which have no items")
        roles.remarks.note("Read each row as one user's items, in order.", *(f"Left out {n}" for n in empty))
    else:
        columns = _with_listed_items(columns, roles)
    events = spread(columns, "item") if is_list(columns["item"].type) else columns
    for role in columns.keys() - events.keys():
        raise roles.question(role, f"Its lists in {quoted(roles.found[role])} do not match the items'.")
    return events


def _with_listed_items(columns: dict[str, Column], roles: Roles) -> dict[str, Column]:
    """A log's columns, with lists as items, if a left-over column lists an order's products or a user's history."""
    table, items = roles.table, as_text(columns["item"])
    for name in roles.free if items.null_count else ():
        if is_list((lists := whole(table.columns[name])).type):
            entries = lists.flatten()
            fields = fields_of(entries) if pa.types.is_struct(entries.type) else {name: entries}
            rows = mask(items.is_null()) & (list_lengths(lists) > 0)
            if rows.any() and (field := names.best(fields, "item", "key")):
                roles.found["item list"] = name
                roles.remarks.note(f"Took the items of {rows.sum():,} row(s) from {quoted(name)}.")
                listed = list_array(list_lengths(lists), fields[field])
                return columns | {"item": _before(listed, rows, items)}

    def history(name: str) -> tuple[pa.Array, NDArray[np.bool_]]:
        """Later rows repeat a user's earlier ones, so only the shortest list counts."""
        lists = whole(as_lists(table.columns[name]))
        lengths = pd.Series(list_lengths(lists) if is_list(lists.type) else np.zeros(len(lists)))
        first = lengths.groupby(codes_of(columns["user"])).idxmin()
        return lists, (lengths.index.isin(first) & (lengths > 0)).to_numpy()

    def adds_items(name: str) -> bool:
        lists, rows = history(name)
        return bool(rows.any() and mask(pc.is_in(as_text(lists.filter(rows).flatten()), items)).any())

    alike = roles.named(r"\w*(hist|prev|past|prior|earlier|seq)\w*|(item|product)\w*list")
    roles.ask_about("history", filter(adds_items, alike), "seems to list each user's earlier items")
    if columns.pop("history", None) is None:
        return columns
    lists = _before(*history(roles.found["history"]), items)
    lengths = list_lengths(lists)
    back = np.repeat(np.cumsum(lengths), lengths) - np.arange(lengths.sum()) - 1
    own = pa.array(np.repeat(np.arange(len(lengths)), lengths), mask=back > 0)
    marks = {role: whole(columns[role].take(own)) for role in columns.keys() & {"rating", "price", "split"}}
    marks["steps back"] = pa.array(back)
    return columns | {"item": lists} | {role: list_array(lengths, each) for role, each in marks.items()}


def _before(lists: pa.Array, rows: NDArray[np.bool_], items: pa.Array) -> pa.Array:
    """Each row's item as a list, which in these ``rows`` starts with the entries of ``lists``."""
    earlier = pc.if_else(rows, as_text(lists, "\t"), None)
    return side_by_side([earlier, pc.if_else(rows, items, items.fill_null(" "))])


def side_by_side(columns: list[pa.Array]) -> pa.Array:
    """Each row's cells as one list, less the empty ones."""
    tab = pa.scalar("\t", pa.large_string())
    # Arrow drops a row whose cells are all skipped, so an empty one leads and is cut off again.
    joined = pc.binary_join_element_wise(pa.scalar("", tab.type), *columns, tab, null_handling="skip")
    return pc.list_slice(pc.split_pattern(joined, "\t"), 1)
