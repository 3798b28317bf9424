"""A table as an event log."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import Interactions
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import as_text, flaw, is_list, is_text, mask, matches, optional_numbers, parse_ids
from evalcore.readers.options import ReadOptions, quoted
from evalcore.readers.roles import Roles, distinct_share, has_fractions, is_numeric
from evalcore.readers.table import INDEX, Column, RawTable, Remarks, whole
from evalcore.readers.times import CLOCK, looks_like_times, parse_times

_BYTES_PER_EVENT = 80


def build_log(table: RawTable, options: ReadOptions, remarks: Remarks) -> Interactions:
    if _is_one_row_a_user(table, options):
        users, *items = (as_text(column) for column in table.columns.values())
        tab = pa.scalar("\t", pa.large_string())
        joined = pc.binary_join_element_wise(*items, tab, null_handling="skip")
        sequences = pc.split_pattern(joined, "\t")
        table = replace(table, columns={"user": users, "items": sequences}, has_header=True)
    roles = Roles(table, "log", options, remarks)
    _find_columns(table, roles)
    columns = {role: table.columns[name] for role, name in roles.found.items()}
    if clock := _clock_column(table, roles):
        days = pc.replace_substring_regex(as_text(columns["time"]), r"[ T]00:00:00[.0]*$", "")
        space = pa.scalar(" ", pa.large_string())
        columns["time"] = pc.binary_join_element_wise(days, as_text(table.columns[clock]), space)
        remarks.note(f"Joined {quoted(roles.found['time'])} and {quoted(clock)} into one time.")
    roles.note_unused([clock] if clock else [])
    columns = _one_event_a_row(columns, roles, remarks)
    limits.require_memory(_BYTES_PER_EVENT * len(columns["item"]))

    users, items = (parse_ids(columns[role], f"{role} ids", remarks) for role in ("user", "item"))
    no_user, no_item = mask(users.is_null()), mask(items.is_null())
    flaws = [*table.flaws, *flaw(no_user, "events have no user"), *flaw(no_item, "events have no item")]
    keep, times = ~(no_user | no_item), None
    if "time" in columns:
        times, known = parse_times(columns["time"], options, remarks)
        flaws += [] if known.all() else flaw(~known, "events have no readable time", as_text(columns["time"]))
        keep &= known
    remarks.drop_or_ask(flaws, options)
    ratings, prices = (
        optional_numbers(columns[role], roles.found[role], table.decimal_comma, remarks)[keep]
        if role in columns
        else None
        for role in ("rating", "price")
    )
    events = as_ids(users.filter(keep)), as_ids(items.filter(keep)), None if times is None else times[keep]
    log = Interactions.from_events(*events, ratings=ratings, prices=prices)
    _note_traits(log, remarks)
    return log


def _is_one_row_a_user(table: RawTable, options: ReadOptions) -> bool:
    """Sequences of one length make a regular table, in which no user has a second row."""
    first, *rest = table.columns
    if table.has_header or len(rest) < 2 or options.column("log", "item"):
        return False
    is_timed = any(looks_like_times(table.sample(name)) for name in rest[1:])
    if is_timed or any(has_fractions(table, name) for name in rest):
        return False
    return len(pc.unique(table.columns[first])) == len(table)


def _find_columns(table: RawTable, roles: Roles) -> None:
    roles.by_name("user")
    roles.by_name("item")
    roles.by_name("time", test=lambda name: not _is_clock(table, name))
    roles.by_name("rating")
    roles.by_name("price")
    roles.by_guess("item", (name for name in roles.free if is_list(table.columns[name].type)))
    is_wide = not table.has_header and len(table.columns) > 5
    if is_wide and not any(has_fractions(table, name) for name in roles.free):
        raise roles.question("item", "It has no header, and too many columns to guess from.")
    if not table.has_header or len(table.columns) == 2:
        for role in ("user", "item"):
            roles.by_guess(role, roles.free)
    roles.require("user")
    roles.require("item")
    rest = [name for name in roles.free if not names.plain(name).endswith(("id", "code", "no"))]
    roles.by_guess("time", (name for name in rest if name != INDEX and looks_like_times(table.sample(name))))
    if not table.has_header:
        numeric = [name for name in roles.free if is_numeric(table, name)]
        if len(numeric) > 1 or (numeric and distinct_share(table, numeric[-1]) * len(table.sample("1")) > 20):
            roles.by_guess("time", numeric[::-1])
        roles.by_guess("rating", (name for name in numeric if name in roles.free))


def _is_clock(table: RawTable, name: str) -> bool:
    texts = as_text(table.sample(name)).drop_null()
    return len(texts) > 0 and bool(matches(texts, CLOCK).all())


def _clock_column(table: RawTable, roles: Roles) -> str | None:
    """A time of day in a column of its own, beside the date."""
    if "time" not in roles.found or is_numeric(table, roles.found["time"]):
        return None
    if matches(as_text(table.sample(roles.found["time"])), r"[1-9]\d?:\d\d|:\d?[1-9]").any():
        return None
    return next((name for name in roles.free if "time" in names.plain(name) and _is_clock(table, name)), None)


def _one_event_a_row(columns: dict[str, Column], roles: Roles, remarks: Remarks) -> dict[str, Column]:
    """Spread out rows that hold a user's whole sequence, as a list or as text."""
    items, name = columns["item"], roles.found["item"]
    is_plural = names.plain(name).endswith(("s", "list", "sequence", "history")) or name.endswith("_seq")
    if is_text(items.type) and (is_plural or not roles.table.has_header):
        is_once_a_user = distinct_share(roles.table, roles.found["user"]) == 1
        if (is_plural or is_once_a_user) and matches(as_text(items[:1000]), r"\S[ ,;|]+\S").mean() > 0.5:
            bare = pc.utf8_trim(as_text(items), "[]() '\"")
            items = pc.split_pattern_regex(bare, r"""['"]?[\s,;|]+['"]?""")
    if not is_list(items.type):
        return columns
    remarks.note("Read each row as one user's items, in order.")
    items = whole(items)
    rows, lengths = pc.list_parent_indices(items), pc.list_value_length(items)
    spread = {"item": items.flatten()}
    for role in columns.keys() - {"item"}:
        column = whole(columns[role])
        if is_list(column.type) and not pc.list_value_length(column).cast(lengths.type).equals(lengths):
            raise roles.question(
                role, f"Its lists in {quoted(roles.found[role])} do not match its lists of items."
            )
        spread[role] = column.flatten() if is_list(column.type) else column.take(rows)
    return spread


def _note_traits(log: Interactions, remarks: Remarks) -> None:
    if log.n_collapsed:
        remarks.note(f"Collapsed {log.n_collapsed:,} rows that repeat a user, item and time.")
    if log.timestamps is None:
        remarks.note(
            "It has no times, so each user's events keep the order of the file (--column log.time=NAME)."
        )
    elif len(log) > 1 and log.timestamps.min() == log.timestamps.max():
        remarks.note(
            "All times are equal, so no split by time is possible and each user's events get a random order. "
            "Without the time column they would keep the order of the file (--column log.time=none)."
        )
    n_splittable = int((np.bincount(log.users) >= 3).sum())
    if n_splittable < len(log.user_ids) / 2:
        remarks.note(
            f"Only {n_splittable:,} of {len(log.user_ids):,} users have the three events that a split needs."
        )
