"""Results of the user's own model: a table of scores by candidate, or of ranked items by user."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError, Interactions
from evalcore.domain.ids import as_ids
from evalcore.domain.visits import VISIT_NAME
from evalcore.readers import names
from evalcore.readers.cells import (
    MISSING,
    as_text,
    flaw,
    is_list,
    is_text,
    mask,
    matches,
    parse_ids,
    parse_numbers,
    repeated,
)
from evalcore.readers.formats import as_source, decode, name_of
from evalcore.readers.options import ReadOptions, listed, quoted
from evalcore.readers.roles import has_fractions, is_empty, is_numeric
from evalcore.readers.source import errors_named
from evalcore.readers.table import INDEX, Column, RawTable, Remarks, python_column, whole

_RANK = r"(item|rec)?(rank|ranking|rnk|position|pos|place)"
_SCORE = r"\w*(score|probability|similarity)s?|prob|pred|prediction|rating|relevance|logit"
_DISTANCE = r"\w*distances?|dist"
_ITEMS = (
    r"\w*(item|product)(id)?s?|values|list|ranked\w*|rankings?|pred(iction)?s?|rec(s|ommend\w+)|top[k\d]*"
)
_LOW, _HIGH = r"(ci)?(lo|low|lower)(ci|bound)?", r"(ci)?(hi|high|upper)(ci|bound)?"
_BETTER_LOW = r"\w*(loss|error|perplexity)|rmse|mse|mae|rank|place|position"


def read_scores(given: Any, options: ReadOptions, remarks: Remarks) -> dict[str, tuple[float, ...]]:
    """By candidate, the score, followed by the two ends of its interval where the table has them."""
    source = as_source(given)
    with errors_named(name_of(source)):
        if isinstance(source, Mapping | pd.Series):
            scores = {str(name): score for name, score in source.items()}
            source = pa.table({"candidate": list(scores), "score": python_column(list(scores.values()))})
        table = _sound(decode(source, "catalogue", options), options, remarks)
        filled = [name for name in table.columns if not is_empty(table, name)]
        if not filled:
            raise InputError("It has no scores. Give one row for each candidate, with its name and score.")
        texts = [name for name in filled if not is_numeric(table, name)]
        key = (
            names.best(filled, "candidate")
            or names.best(texts, "title", "vector", "key")
            or (texts or filled)[0]
        )
        columns = _score_columns(table, [name for name in filled if name not in (key, INDEX)])
        candidates = as_text(table.columns[key])
        numbers = np.column_stack([_numbers(table.columns[name], table.decimal_comma) for name in columns])
        no_name, no_score = mask(candidates.is_null()), ~np.isfinite(numbers[:, 0])
        if (twice := repeated(candidates, ~no_name)).any():
            cause = flaw(twice, "rows repeat a candidate", candidates)[0]
            raise InputError(f"{cause} Give one score for each, such as the mean over its runs.")
        if len(columns) > 1 and (outside := (np.diff(numbers[:, [1, 0, 2]]) < 0).any(axis=1)).any():
            cause = flaw(np.asarray(outside), "scores lie outside their interval", candidates)[0]
            raise InputError(f"{cause} Give the interval's two ends, or remove those columns.")
        flaws = flaw(no_name, "rows have no name") + flaw(no_score, "scores are no numbers", candidates)
        remarks.drop_or_ask(flaws, options)
        return {
            name: tuple(row.tolist() if np.isfinite(row).all() else row[:1].tolist())
            for name, row, bad in zip(candidates.to_pylist(), numbers, no_name | no_score, strict=True)
            if not bad
        }


def read_rankings(given: Any, options: ReadOptions, remarks: Remarks) -> Interactions:
    """Each user's items, best first, as a log with no times. A rating is the item's place; equal places tie."""
    source = as_source(given)
    with errors_named(name_of(source)):
        table = _sound(_with_short_lists(decode(source, "log", options)), options, remarks)
        # An empty column of ranks or scores stays, to be refused: the order of the rows may mean nothing.
        columns = [
            name
            for name, column in table.columns.items()
            if not (is_empty(table, name) and as_text(column).null_count == len(table))
            or _matching([name], f"{_RANK}|{_SCORE}")
        ]
        if len(columns) < 2:
            raise InputError("It needs a column of users and one of items. Check the file's delimiter.")
        user = _chosen(table, options, "user") or names.best(columns, "user", "key") or columns[0]
        rest = [name for name in columns if name not in (user, INDEX)]
        # Lists for tested visits go by the visit's name, which holds the user's.
        for name in rest:
            if is_text(table.columns[name].type) and matches(table.sample(name), VISIT_NAME).mean() > 0.5:
                user, rest = name, [other for other in rest if other != name]
        table = _one_item_a_row(table, user, rest, _chosen(table, options, "item"))
        users, items = (_ids(table.columns[role], f"{role} ids", remarks) for role in ("user", "item"))
        order = _order(table, remarks)
        # A row with no item is padding, or a user for whom the model had nothing.
        keep = ~mask(items.is_null())
        no_user, no_order = keep & mask(users.is_null()), keep & np.isnan(order)
        flaws = flaw(no_user, "rows have no user", items) + flaw(
            no_order, "rows have no rank or score", users
        )
        remarks.drop_or_ask(flaws, options)
        if not (keep := keep & ~no_user & ~no_order).any():
            raise InputError("It lists no items. Check that the export finished.")
        rows = pd.DataFrame(
            {"user": as_ids(users.filter(keep)), "item": as_ids(items.filter(keep)), "order": order[keep]}
        )
        rows["place"] = rows.groupby("user", sort=False)["order"].rank(method="dense")
        rows = rows.sort_values(["place", "item"])
        return Interactions.from_events(rows["user"], rows["item"], ratings=rows["place"])


def _with_short_lists(table: RawTable) -> RawTable:
    """With a column for each place, a row of another length is a list of another length, and no flaw."""
    if not table.ragged or len(_place_columns(list(table.columns))) < 2:
        return table
    if table.has_header and max(map(len, table.ragged)) > len(table.columns):
        return table
    rows = [*zip(*(column.to_pylist() for column in table.columns.values()), strict=True), *table.ragged]
    columns = [pa.array(cells, pa.large_string()) for cells in zip_longest(*rows)]
    headings = list(table.columns) if table.has_header else range(1, len(columns) + 1)
    return replace(table, columns=dict(zip(map(str, headings), columns, strict=False)), flaws=())


def _sound(table: RawTable, options: ReadOptions, remarks: Remarks) -> RawTable:
    remarks.notes += table.notes
    remarks.drop_or_ask(table.flaws, options)
    if not len(table):
        raise InputError("It has no rows of data. Check that the export finished.")
    return table


def _score_columns(table: RawTable, columns: list[str]) -> list[str]:
    """The score's, then those of its interval if it has both."""
    low, high = _matching(columns, _LOW), _matching(columns, _HIGH)
    numeric = [name for name in columns if is_numeric(table, name) or _is_percent(table.sample(name)).any()]
    choices = [name for name in numeric if name not in (low, high)] or columns
    score = _matching(choices, "score|values?") or (choices[0] if len(choices) == 1 else None)
    if score is None:
        raise InputError(
            f"It is not clear which column holds the score. Its columns are {listed(list(table.columns))}. "
            "Give one row for each candidate, with columns named candidate and score."
        )
    if _matching([score], _BETTER_LOW):
        raise InputError(
            f"A higher score must be better, and {quoted(score)} suggests the opposite. Negate the values, and "
            "name the column score."
        )
    return [score, low, high] if low and high else [score]


def _numbers(column: Column, decimal_comma: bool) -> NDArray[np.float64]:
    if not is_text(column.type):
        return parse_numbers(column)
    numbers = parse_numbers(pc.replace_substring(column, "%", ""), decimal_comma)
    return np.where(_is_percent(column), numbers / 100, numbers)


def _is_percent(column: Column) -> NDArray[np.bool_]:
    return matches(as_text(column), r"\d\W?%$")


def _one_item_a_row(table: RawTable, user: str, rest: list[str], item: str | None) -> RawTable:
    """With columns ``user`` and ``item``, and any others that could give an order."""
    users = whole(table.columns[user])
    is_one_row_a_user = len(pc.unique(users)) == len(table)
    places = _place_columns(rest) if not item else []
    if len(places) > 1:
        if any(has_fractions(table, name) for name in places):
            raise InputError(
                "Its columns hold fractions where items should be. Give columns named user, item and score."
            )
        if not is_one_row_a_user:
            raise InputError(
                "It has several rows for a user, and no columns named user, item and rank or score. Name them so, "
                "or give one row for each user."
            )
        cells = pa.concat_arrays([parse_ids(table.columns[name], "item ids", Remarks()) for name in places])
        spread = {"user": pa.concat_arrays([users] * len(places)), "item": _without_padding(cells)}
        return RawTable(spread)
    able = [name for name in rest if not has_fractions(table, name)]
    item = (
        item or names.best(rest, "item") or _matching(able, _ITEMS) or (able[0] if len(able) == 1 else None)
    )
    if item is None:
        raise InputError(
            f"It is not clear which column holds the items. Its columns are {listed(list(table.columns))}. "
            "Name that one item."
        )
    items = whole(table.columns[item])
    others = {name: whole(table.columns[name]) for name in rest if name not in (item, "user", "item")}
    if is_one_row_a_user and not is_list(items.type):
        items = _as_lists(items)
    if not is_list(items.type):
        return replace(table, columns={"user": users, "item": items, **others})
    users, entries = users.take(pc.list_parent_indices(items)), items.flatten()
    lists = {name: _as_lists(column) for name, column in others.items() if _matching([name], _SCORE)}
    lengths = pc.list_value_length(items).to_pylist()
    scores = {
        name: column.flatten()
        for name, column in lists.items()
        if is_list(column.type) and pc.list_value_length(column).to_pylist() == lengths
    }
    return RawTable({"user": users, "item": entries, **scores})


def _place_columns(columns: list[str]) -> list[str]:
    """Those named like ``item_1``, ``item_2`` or ``1``, ``2``, in the order of their numbers."""
    if names.best(columns, "item"):
        return []
    families: dict[str, dict[int, str]] = {}
    for name in columns:
        parts = re.fullmatch(r"(\D*)(\d+)(?:st|nd|rd|th)?(\D*)", names.plain(name))
        if parts and not re.search("score|prob|sim|dist", stem := parts[1] + parts[3]):
            families.setdefault(stem, {})[int(parts[2])] = name
    family = max(families.values(), key=len, default={})
    return [family[number] for number in sorted(family)]


def _as_lists(column: pa.Array) -> pa.Array:
    """Text such as ``a b``, ``a|b`` or ``['a', 'b']`` as lists. Any other column stays as it is."""
    if not is_text(column.type):
        return column
    texts = as_text(column)
    if not matches(texts, r"^\[.*\]$|\S[\s,;|]+\S").any():
        return column
    divider = r"\s*[,;|]\s*" if matches(texts, r"[,;|]").any() else r"\s+"
    bare = pc.utf8_trim(texts, "[]() '\"")
    return pc.split_pattern_regex(bare, f"""['"]?{divider}['"]?""")


def _without_padding(items: pa.Array) -> pa.Array:
    return pc.if_else(matches(items, MISSING), None, items)


def _ids(column: Column, what: str, remarks: Remarks) -> pa.Array:
    """Without the apostrophe that keeps an id of the downloaded cases from passing for a formula."""
    return pc.replace_substring_regex(parse_ids(column, what, remarks), r"^'([-=+@])", r"\1")


def _order(table: RawTable, remarks: Remarks) -> NDArray[np.float64]:
    """For each row, a number that is lower for a user's better items."""
    others = [name for name in table.columns if name not in ("user", "item")]
    users = table.columns["user"]
    for pattern, sign in ((_RANK, 1), (_SCORE, -1), (_DISTANCE, 1)):
        if name := _matching(others, pattern):
            numbers = _numbers(table.columns[name], table.decimal_comma)
            if pattern == _RANK and len(pc.unique(users)) == len(table) and (numbers > 1).any():
                raise InputError(
                    "It has one item for each user, with ranks above 1. Give each user's list from the top, not "
                    "the rank of the answer."
                )
            return sign * numbers
    if unclear := [name for name in others if is_numeric(table, name) and _varies(table, name)]:
        raise InputError(
            f"It is not clear whether {quoted(unclear[0])} orders each user's items. Name it rank (lower is better) "
            "or score (higher is better), or remove it to go by the order of the rows."
        )
    if others:
        remarks.note(f"Went by the order of the rows. Columns not used: {listed(others)}.")
    return np.arange(len(table), dtype=np.float64)


def _varies(table: RawTable, name: str) -> bool:
    """Whether a column differs among the rows of one user."""
    pairs = pa.table({"user": table.columns["user"], "value": table.columns[name]})
    return bool(len(pairs.group_by(["user", "value"]).aggregate([])) > len(pc.unique(pairs["user"])))


def _chosen(table: RawTable, options: ReadOptions, role: str) -> str | None:
    """The log's column for this role, if the user named one and this table has it too."""
    name = options.column("log", role)
    return name if table.has_header and name in table.columns else None


def _matching(columns: Collection[str], pattern: str) -> str | None:
    return next((name for name in columns if re.fullmatch(pattern, names.plain(name))), None)
