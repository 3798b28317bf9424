"""The arms of an online test, read from a user's table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import read_table
from evalcore.readers.cells import parse_numbers
from evalcore.readers.formats import as_source, name_of
from evalcore.readers.names import plain
from evalcore.readers.options import listed, quoted
from evalcore.readers.source import blaming

TEMPLATE = "arm,candidate,visitors,conversions,orders,gmv,orders_sd,gmv_sd\nA,,,,,,,\nB,,,,,,,\nC,,,,,,,\n"
TOTALS = ("conversions", "orders", "gmv")

_MOST_ARMS, _LARGEST = 50, 1e18
_COUNTS = ("visitors", "conversions", "orders")
_SPELLINGS = {
    "arm": ("arm", "variant", "variation", "group", "bucket", "treatment", "name"),
    "candidate": ("candidate", "embedding", "embeddings", "model"),
    "visitors": ("visitors", "uniquevisitors", "users", "visits", "sessions"),
    "conversions": ("conversions", "conversion", "converted", "converters", "buyers"),
    "orders": ("orders", "transactions", "purchases"),
    "gmv": ("gmv", "revenue", "sales"),
    "orders_sd": ("orderssd", "ordersstd"),
    "gmv_sd": ("gmvsd", "gmvstd", "revenuesd", "revenuestd"),
}


@dataclass(frozen=True)
class Arm:
    """``conversions`` counts the visitors who ordered. The ``_sd`` are standard deviations over all visitors."""

    name: str
    candidate: str
    visitors: float
    conversions: float | None = None
    orders: float | None = None
    gmv: float | None = None
    orders_sd: float | None = None
    gmv_sd: float | None = None


def read_arms(source: Any) -> list[Arm]:
    """One for each row. An arm that names no candidate stands for the candidate of its own name."""
    source = as_source(source)
    table = read_table(source)
    with blaming(name_of(source)):
        columns = _columns(table)
        names = columns.get("arm", columns.get("candidate"))
        if names is None or "visitors" not in columns or not columns.keys() & set(TOTALS):
            raise InputError(
                "It needs an arm column, a visitors column and one of conversions, orders and gmv, filled in. "
                f"The columns with values are: {listed(list(table.dropna(axis=1, how='all')))}. "
                "Start from the template."
            )
        if not 2 <= len(names) <= _MOST_ARMS:
            raise InputError(f"It has {len(names):,} rows. Give one row for each of 2 to {_MOST_ARMS} arms.")
        _refuse(
            names.isna() | names.duplicated(), names, "have no arm, or repeat one", "Give each arm one row."
        )
        numbers = {role: _numbers(role, columns[role]) for role in list(_SPELLINGS)[2:] if role in columns}
        _refuse(numbers["visitors"] == 0, names, "have no visitors", "Leave those arms out.")
        if "conversions" in numbers:
            too_many = numbers["conversions"] > numbers["visitors"]
            _refuse(
                too_many, names, "have more conversions than visitors", "Count each visitor who ordered once."
            )
        candidates = columns.get("candidate", names).fillna(names)
        return [
            Arm(name, candidate, **{role: float(values[row]) for role, values in numbers.items()})
            for row, (name, candidate) in enumerate(zip(names, candidates, strict=True))
        ]


def _columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """By role, and only those that hold a value."""
    filled = {plain(str(name)): column for name, column in table.items() if column.notna().any()}
    found = {role: [filled[name] for name in names if name in filled] for role, names in _SPELLINGS.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def _numbers(role: str, column: pd.Series) -> np.ndarray:
    texts = pa.array(column.array, pa.string())
    values = parse_numbers(texts)
    if role in _COUNTS and column.str.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+").any():
        # A count has no fraction, so here 12.000 can only be twelve thousand.
        values = parse_numbers(
            pa.array(column.str.replace(r"\.(?=\d{3}(\.|$))", "", regex=True).array, pa.string())
        )
    _refuse(column.str.contains("%"), column, f"have a percentage as {role}", "Give counts, not rates.")
    usable = (values >= 0) & (values < _LARGEST)
    _refuse(~usable, column, f"have no {role} of 0 or more", "Fill in every arm's total, or drop the column.")
    if role in _COUNTS:
        _refuse(values % 1 != 0, column, f"have a fraction as {role}", "Give counts, not rates.")
    return values


def _refuse(bad: Any, shown: pd.Series, what: str, remedy: str) -> None:
    if len(rows := np.flatnonzero(bad)):
        first = quoted(shown.fillna("").iloc[rows[0]])
        raise InputError(
            f"{len(rows):,} of {len(shown):,} rows {what} (first: row {rows[0] + 1}, {first}). {remedy}"
        )
