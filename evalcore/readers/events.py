"""Which rows of a log count: the chosen kinds of event, less returns, cancellations and non-clicks."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain.wording import comma_list
from evalcore.readers import names
from evalcore.readers.cells import MISSING, as_text, mask, matches, parse_numbers
from evalcore.readers.columns import Column
from evalcore.readers.options import Question, ReadOptions, listed, quoted
from evalcore.readers.roles import Roles

ALL, _BLANK = "all", "(blank)"
_MOST_KINDS = 60
_KIND_COLUMN = r"(?:event|action|behaviou?r|interaction|activity)(?:type|name|kind)?"
_TYPE_COLUMN = r"(?:transaction|txn|order|line|record|entry|document|feedback)?(?:type|kind)|feedback"
_UNDONE_COLUMN = (
    r"(?:is|was|has|order|item|fivetran)*(?:cancel+(?:ed|ation)?|return(?:ed)?|refund(?:ed)?|deleted|voided)"
    r"(?:at|on|date|flag)?"
)


def find_kinds(roles: Roles, options: ReadOptions) -> None:
    """The column of kinds has few values. They are the ones asked for, or steps of a shop, or its name says so."""

    def evidence(name: str) -> tuple[bool, bool, bool]:
        kinds = roles.table.values_of(name, _MOST_KINDS)
        is_named = bool(kinds and re.fullmatch(_KIND_COLUMN, names.plain(name)))
        steps = [step for step in map(names.step, kinds) if step]
        # Baskets and watches may be categories; views, purchases and removals are not.
        are_steps = len(steps) >= max(2, len(kinds) / 2) and not {*steps} <= {"cart", "other"}
        is_type = len(kinds) > 1 and bool(re.fullmatch(_TYPE_COLUMN, names.plain(name)))
        are_steps = (are_steps and {*steps} != {"undone"}) or (is_type and "undone" in steps)
        is_asked = any(kind in kinds and not kind.isdigit() for kind in comma_list(options.events))
        return is_asked, is_named, are_steps and "status" not in names.plain(name)

    found = {name: evidence(name) for name in roles.free if roles.is_open("event")}
    if found and any(found[best := max(found, key=found.__getitem__)]):
        roles.found["event"] = best


def of_chosen_kinds(column: Column, has_item: NDArray[np.bool_], roles: Roles) -> NDArray[np.bool_]:
    """Unless the user chose, the log's kinds count, or else each that undoes nothing and ever has an item."""
    options, remarks = roles.options, roles.remarks
    encoded = pc.dictionary_encode(as_text(column).fill_null(_BLANK))
    kinds, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    counts = dict(zip(kinds, np.bincount(codes).tolist(), strict=True))
    remarks.events = {kind: counts[kind] for kind in sorted(kinds, key=lambda kind: (-counts[kind], kind))}

    def with_counts(some: list[str]) -> str:
        shown = ", ".join(f"{quoted(kind)} ({counts[kind]:,})" for kind in some[:12])
        return f"{shown}, ..." if some[12:] else shown

    wanted, every = comma_list(options.events), list(remarks.events)
    usable = [kinds[code] for code in np.flatnonzero(np.bincount(codes, has_item))]
    chosen = usable if ALL in wanted else [kind for kind in usable if names.step(kind) != "undone"]
    chosen = [kind for kind in usable if kind in options.known_kinds and not wanted] or chosen
    if wanted := [word for word in wanted if word != ALL]:
        chosen = []
        for word in wanted:
            same = [kind for kind in kinds if names.plain(kind) == names.plain(word)]
            if not (meant := same or [kind for kind in kinds if names.step(kind) == word.casefold()]):
                text = f"It has no events of the kind {quoted(word)}. Its kinds are {with_counts(every)}."
                raise Question(text, "Choose from them with --events KIND,KIND.", "events", every)
            chosen += meant
    remarks.kept_events = tuple(kind for kind in every if kind in (chosen or kinds))
    if len(kinds) > 1:
        others = [kind for kind in every if kind not in remarks.kept_events]
        text = f"Kinds of event that count: {with_counts([*remarks.kept_events])}"
        text += f". Left out: {with_counts(others)}" if others else ""
        if not (wanted or options.known_kinds) and len(remarks.kept_events) > 1:
            text += ". Which should be predicted? Steps towards one purchase repeat its item, so choose one"
        remarks.note(text + (" (--events KIND)." if not wanted else "."))
    return np.isin(kinds, remarks.kept_events)[codes]


def undone_rows(roles: Roles, options: ReadOptions) -> dict[str, NDArray[np.bool_]]:
    """By column, the rows that it marks as returned, cancelled or not clicked."""
    undone: dict[str, NDArray[np.bool_]] = {}
    for name, what, rows in () if ALL in comma_list(options.events) else _signs(roles):
        if rows.any() and not rows.all():
            rows = _with_whole_orders(rows, roles, name)
            count = f"{rows.sum():,} of {len(rows):,} rows"
            roles.remarks.note(f"Left out {count} that {quoted(name)} marks as {what} (--events all).")
            undone[name] = rows
    return undone


def _signs(roles: Roles) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
    table = roles.table
    for name in table.columns:
        plain, column = names.plain(name), table.columns[name]
        if name in roles.found.values() and name != roles.found.get("price"):
            continue
        if re.search("quantity|qty|^units$", plain) and "stock" not in plain and table.is_numeric(name):
            yield name, "returns", parse_numbers(column, table.decimal_comma) < 0
        elif re.fullmatch("(line|net|order|sales)?(amount|total|revenue)", plain) and table.is_numeric(name):
            # In a ledger it is the purchases that are negative.
            if (is_negative := parse_numbers(column, table.decimal_comma) < 0).mean() < 0.5:
                yield name, "refunds", is_negative
        elif re.fullmatch("(?!user|customer|account|member|subscr).*(?:status|state)", plain):
            texts = as_text(column)
            states = [each for each in pc.unique(texts).to_pylist() if each and names.step(each) == "undone"]
            yield name, listed(states), mask(pc.is_in(texts, pa.array(states, texts.type)))
        elif re.fullmatch(_UNDONE_COLUMN, plain):
            unset = matches(as_text(column).fill_null(""), rf"{MISSING}|^(?:0[-0.: ]*|false|f|no|n|not .*)$")
            yield name, "cancelled or returned", ~unset
        elif plain == "clicks" and any("impression" in other.lower() for other in table.columns):
            yield name, "not clicked", parse_numbers(column, table.decimal_comma) == 0
        elif re.fullmatch(r"(?:is|was|has)?(?:click|clicked|clk|label|target)", plain):
            is_no = matches(as_text(column), r"(?i)^(?:0|0\.0|-1|false|f|no|n)$")
            if (is_no | matches(as_text(column).fill_null("1"), r"(?i)^(?:1|1\.0|true|t|yes|y)$")).all():
                yield name, "not clicked", is_no


def _with_whole_orders(rows: NDArray[np.bool_], roles: Roles, name: str) -> NDArray[np.bool_]:
    """Some shops write what concerns an order on its first line alone, which the blanks below give away."""
    if "time" not in roles.found:
        return rows
    columns, is_first = roles.table.columns, np.arange(len(rows)) == 0
    for role in ("user", "time"):
        texts = as_text(columns[roles.found[role]])
        is_first[1:] |= mask(pc.not_equal(texts[1:], texts[:-1]))

    def filled(column: str) -> NDArray[np.bool_]:
        return mask(as_text(columns[column]).is_valid())

    is_once = not filled(name)[~is_first].any() and any((filled(n) == is_first).all() for n in roles.free)
    return rows[is_first][np.cumsum(is_first) - 1] if is_once else rows
