"""The arms of an online test, read from a user's table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers.cells import as_text, parse_numbers
from evalcore.readers.columns import is_number
from evalcore.readers.formats import as_source, decode, name_of
from evalcore.readers.names import plain
from evalcore.readers.options import ReadOptions, listed, quoted
from evalcore.readers.source import errors_named

TEMPLATE = "arm,candidate,visitors,conversions,orders,gmv,orders_sd,gmv_sd\nA,,,,,,,\nB,,,,,,,\nC,,,,,,,\n"
TOTALS = ("conversions", "orders", "gmv")

_MOST_ARMS, _LARGEST = 50, 1e18
_COUNTS = ("visitors", "conversions", "orders")
_DOUBTFUL = r"[1-9]\d{0,2}[.,]\d{3}"
_SUMMARY = (
    r"(?i)\W*(?:(?:grand |sub)?total[se]?|sum|overall|all (?:arms|variants|groups)|average"
    r"|gesamt(?:ergebnis|summe)?|summe|total général|total general|totaal|итого|合計|合计|总计)[ :*)]*"
)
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
    """Read an arm from each row but a total. One that names no candidate stands for that of its own name."""
    source = as_source(source)
    layout = decode(source, "catalogue", ReadOptions(header=True))
    with errors_named(name_of(source)):
        if layout.flaws:
            raise InputError(f"{layout.flaws[0]} Mend those rows.")
        table = pd.DataFrame({name: as_text(each) for name, each in layout.columns.items()}, dtype="str")
        columns = _columns(table)
        names = columns.get("arm", columns.get("candidate"))
        if names is None or "visitors" not in columns or not columns.keys() & set(TOTALS):
            raise InputError(
                "It needs an arm column, a visitors column and one of conversions, orders and gmv, filled in. "
                f"The columns with values are: {listed(list(table.dropna(axis=1, how='all')))}. "
                "Start from the template."
            )
        is_arm = ~names.fillna("").str.fullmatch(_SUMMARY)
        names, columns = names[is_arm], {role: column[is_arm] for role, column in columns.items()}
        if not 2 <= len(names) <= _MOST_ARMS:
            raise InputError(f"It has {len(names):,} rows. Give one row for each of 2 to {_MOST_ARMS} arms.")
        _refuse(
            names.isna() | names.duplicated(), names, "have no arm, or repeat one", "Give each arm one row."
        )
        texts = {role: columns[role] for role in list(_SPELLINGS)[2:] if role in columns}
        typed = {role for role, column in texts.items() if is_number(layout.columns[str(column.name)].type)}
        mark = _decimal_mark({role: texts[role] for role in texts if role not in typed}, layout.decimal_comma)
        numbers = {role: _numbers(role, texts[role], "." if role in typed else mark) for role in texts}
        _refuse_a_sum(names, numbers)
        for total in ("orders", "gmv"):
            if {total, f"{total}_sd"} <= numbers.keys():
                certain = (numbers[total] > 0) & (numbers[f"{total}_sd"] == 0)
                _refuse(certain, names, f"have a {total}_sd of 0", "If it is unknown, drop the column.")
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
    """Return the columns that hold a value, by role."""
    filled = {plain(str(name)): column for name, column in table.items() if column.notna().any()}
    found = {role: [filled[name] for name in names if name in filled] for role, names in _SPELLINGS.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def _refuse_a_sum(names: pd.Series, numbers: dict[str, np.ndarray]) -> None:
    """Refuse a total under an unknown name. An arm can add up so too, by chance, so it is not dropped."""
    counts = np.array([numbers[role] for role in _COUNTS if role in numbers])
    if len(names) > 2 and len(counts) > 1 and (counts[:, -1] == counts[:, :-1].sum(axis=1)).all():
        raise InputError(
            f"Its last row, {quoted(names.iloc[-1])}, is the sum of the others. "
            "If it is a total, delete it. If it is an arm, move it up."
        )


def _decimal_mark(columns: dict[str, pd.Series], has_semicolons: bool) -> str:
    """Find one mark for the whole table, since 1.130 alone does not say which it has, unless it is a count."""
    digits = {role: column.str.replace(r"[^\d.,]", "", regex=True) for role, column in columns.items()}
    shown = set()
    for role, texts in digits.items():
        for decimal, grouping in (".,", ",."):
            is_grouped = texts.str.fullmatch(rf"[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+")
            is_fraction = texts.str.fullmatch(rf"[\d{grouping}]*[{decimal}]\d+")
            is_doubtful = texts.str.fullmatch(_DOUBTFUL)
            if (is_grouped & (~is_doubtful | (role in _COUNTS)) | is_fraction & ~is_doubtful).any():
                shown.add(decimal)
    if len(shown) == 1:
        return shown.pop()
    for role in [role for role in digits if role not in _COUNTS]:
        is_doubtful = digits[role].str.fullmatch(_DOUBTFUL)
        if not shown and not has_semicolons:
            # Here a point is the rule, but money seldom has three decimals.
            is_doubtful &= digits[role].str.contains(".", regex=False) & (role == "gmv")
        _refuse(
            is_doubtful,
            columns[role],
            f"have a mark in {role} that may set off thousands or decimals",
            "Write it with no mark for thousands, and with two decimals or four.",
        )
    return "."


def _numbers(role: str, column: pd.Series, decimal_mark: str) -> np.ndarray:
    texts = column
    if decimal_mark == "," or role in _COUNTS:
        in_thousands = column.str.fullmatch(r"[^\d.,]*[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?[^\d.,]*")
        texts = column.mask(in_thousands, column.str.replace(".", ""))
    values = parse_numbers(pa.array(texts.array, pa.string()), decimal_mark == "," and role not in _COUNTS)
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
            f"{len(rows):,} of {len(shown):,} rows {what} (first: row {shown.index[rows[0]] + 1}, {first}). {remedy}"
        )
