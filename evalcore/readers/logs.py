"""A table as an event log."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError, Interactions
from evalcore.domain.ids import as_ids
from evalcore.domain.interactions import NO_VISIT, PART_NAMES, TRAIN, visit_codes
from evalcore.readers import limits, names
from evalcore.readers.cells import (
    MISSING,
    as_text,
    flaw,
    is_list,
    is_text,
    mask,
    matches,
    optional_numbers,
    parse_ids,
    parse_numbers,
)
from evalcore.readers.events import find_kinds, note_no_kinds, of_chosen_kinds, undone_rows
from evalcore.readers.options import Question, ReadOptions, quoted
from evalcore.readers.roles import Roles, distinct_share, has_fractions, is_empty, is_numeric, part_names
from evalcore.readers.table import INDEX, SAMPLE_ROWS, Column, RawTable, Remarks, whole
from evalcore.readers.times import CLOCK, looks_like_times, parse_times

_BYTES_PER_EVENT = 80
_NOBODY = rf"{MISSING}|^\(?(?:not set|anonymous|guest|unknown|undefined|nil)\)?$|^0{{8}}-[-0]+$"
_NO_ITEM = ("\\N", "\\\\N", "(not set)")  # Unlike NA or null, these are nobody's id.
_PRODUCT_CODE = r"^(?:B0[0-9A-Z]{8}|\d{9}X)$"  # Amazon's, and a book's.


def build_log(table: RawTable, options: ReadOptions, remarks: Remarks) -> Interactions:
    if _is_one_row_a_user(table, options):
        users, *items = (as_text(column) for column in table.columns.values())
        tab = pa.scalar("\t", pa.large_string())
        joined = pc.binary_join_element_wise(*items, tab, null_handling="skip")
        sequences = pc.split_pattern(joined, "\t")
        table = replace(table, columns={"user": users, "items": sequences}, has_header=True)
    roles = Roles(table, "log", options, remarks)
    _find_columns(table, roles, options)
    columns = {role: table.columns[name] for role, name in roles.found.items()}
    if clock := _clock_column(table, roles):
        days = pc.replace_substring_regex(as_text(columns["time"]), r"[ T]00:00:00[.0]*$", "")
        space = pa.scalar(" ", pa.large_string())
        columns["time"] = pc.binary_join_element_wise(days, as_text(table.columns[clock]), space)
        remarks.note(f"Joined {quoted(roles.found['time'])} and {quoted(clock)} into one time.")
    undone = undone_rows(roles, options)
    roles.by_guess("visit", _visit_columns(roles))
    if "visit" in roles.found:
        columns["visit"] = table.columns[roles.found["visit"]]
    roles.show([*undone, clock] if clock else undone)
    note_no_kinds(roles, options)
    columns["undone"] = pa.array(np.any([np.zeros(len(table), bool), *undone.values()], axis=0))
    columns = _one_event_a_row(columns, roles, remarks)
    limits.require_memory(_BYTES_PER_EVENT * len(columns["item"]))

    users, items = (parse_ids(columns[role], f"{role} ids", remarks) for role in ("user", "item"))
    no_user, no_item = (
        _is_nobody(users),
        mask(items.is_null()) | mask(pc.is_in(items, pa.array(_NO_ITEM, items.type))),
    )
    counts = ~mask(columns["undone"])
    if "event" in columns:
        counts &= of_chosen_kinds(columns["event"], ~no_item, options, remarks)
    gaps = {
        "user": flaw(no_user & counts, "events have no user", users),
        "item": flaw(no_item & counts, "events have no item"),
    }
    keep, times = counts & ~(no_user | no_item), None
    if "time" in columns:
        times, known = parse_times(columns["time"], options, remarks)
        if not known.all():
            gaps["time"] = flaw(~known & counts, "events have no readable time", as_text(columns["time"]))
        keep &= known
    if not options.drop_bad:
        _ask_for_better_columns(gaps, roles)
    remarks.drop_or_ask([*table.flaws, *(gap for each in gaps.values() for gap in each)], options)
    marks = None
    if "split" in columns:
        marks = (
            pc.index_in(part_names(columns["split"]), pa.array(PART_NAMES)).fill_null(TRAIN).to_numpy()[keep]
        )
    ratings, prices = (
        optional_numbers(columns[role], roles.found[role], table.decimal_comma, remarks)[keep]
        if role in columns
        else None
        for role in ("rating", "price")
    )
    events = as_ids(users.filter(keep)), as_ids(items.filter(keep)), None if times is None else times[keep]
    visits = None
    if "visit" in columns:
        ids = as_text(columns["visit"])
        visits = np.where(_is_nobody(ids), NO_VISIT, visit_codes(ids))[keep]
    log = Interactions.from_events(*events, ratings=ratings, prices=prices, marks=marks, visits=visits)
    if log.n_collapsed:
        remarks.note(f"Collapsed {log.n_collapsed:,} rows that repeat a user, item and time.")
    remarks.notes += fitness_notes(log)
    return replace(log, kinds=remarks.kept_events) if len(remarks.events) > 1 else log


def _is_one_row_a_user(table: RawTable, options: ReadOptions) -> bool:
    """Sequences of one length make a regular table, in which no user has a second row."""
    first, *rest = table.columns
    if table.has_header or len(rest) < 2 or options.column("log", "item"):
        return False
    is_timed = any(looks_like_times(table.sample(name)) for name in rest[1:])
    is_timed |= looks_like_times(table.sample(first), or_numbers=len(rest) == 2)
    if is_timed or any(has_fractions(table, name) for name in rest):
        return False
    return len(pc.unique(table.columns[first])) == len(table)


def _find_columns(table: RawTable, roles: Roles, options: ReadOptions) -> None:
    if people := _user_columns(roles):
        if roles.is_open("user") and names.is_known(people[0], "user"):
            roles.found["user"] = people[0]
        roles.by_guess("user", people)
    roles.by_name("item", test=lambda name: not is_empty(table, name))
    roles.by_name("time", test=lambda name: not _is_clock(table, name) and not is_empty(table, name))
    roles.by_name("rating")
    roles.by_name("price")
    roles.find_split()
    if not table.has_header:
        find_kinds(roles, options)
    _ask_between_variants(roles)
    roles.by_guess("item", (name for name in roles.free if is_list(table.columns[name].type)))
    is_wide = not table.has_header and len(table.columns) > 5
    if is_wide and not any(has_fractions(table, name) for name in roles.free):
        raise roles.question("item", "It has no header, and too many columns to guess from.")
    if table.has_header:
        roles.item_by_join()
        roles.by_guess("item", (name for name in _ids(roles) if names.is_like(name, "item")))
    if not table.has_header or len(table.columns) == 2:
        _guess_user_and_item(roles)
    roles.require("user")
    # Only now, since what is called "event" may be the item: a concert.
    find_kinds(roles, options)
    left = [name for name in _ids(roles) if name != INDEX and not names.is_known(name)]
    if len(left) == 1 and not has_fractions(table, left[0]) and not looks_like_times(table.sample(left[0])):
        roles.by_guess("item", left)
    roles.require("item")
    rest = (
        name
        for name in roles.free
        if not re.search("(id|code|no)$|cancel|return|refund|delet", names.plain(name))
    )
    times = [name for name in rest if name != INDEX and looks_like_times(table.sample(name))]
    if "time" not in roles.settled:
        _find_time(roles, times, options)
    if not table.has_header:
        numeric = [name for name in roles.free if is_numeric(table, name)]
        if len(numeric) > 1 or (
            numeric and distinct_share(table, numeric[-1]) * min(len(table), SAMPLE_ROWS) > 20
        ):
            roles.by_guess("time", numeric[::-1])
        if "event" not in roles.found:
            roles.by_guess("rating", (name for name in roles.free if _may_be_rating(table, name)))


def _find_time(roles: Roles, others: list[str], options: ReadOptions) -> None:
    """A day, a session's start or a sign-up date yields to a time that keeps each user's order and breaks its ties."""

    def is_finer(name: str, than: str) -> bool:
        users, *columns = (roles.table.columns[each][:100_000] for each in (roles.found["user"], name, than))
        try:
            (fine, known), (coarse, _) = (parse_times(column, options, Remarks()) for column in columns)
        except InputError:
            return False
        codes = pc.dictionary_encode(as_text(users), null_encoding="encode").indices.to_numpy()
        order = np.lexsort((coarse, fine, codes))
        is_same_user = np.diff(codes[order]) == 0
        fine_steps, coarse_steps = (np.diff(each[order])[is_same_user] for each in (fine, coarse))
        keeps_order = (coarse_steps >= 0).all() and not coarse_steps[fine_steps == 0].any()
        return bool(known.all() and keeps_order and fine_steps[coarse_steps == 0].any())

    first = time = roles.found.get("time") or next(iter(others), None)
    if time and others and not _clock_column(roles.table, roles):
        for name in others:
            if name != time and is_finer(name, time):
                time = name
    if time and time != first:
        roles.take("time", time, f", since it is finer than {quoted(first)}")
    roles.by_guess("time", others)


def _ids(roles: Roles) -> list[str]:
    """The free columns that may hold ids. A date is never one."""
    filled = [name for name in roles.free if not is_empty(roles.table, name)]
    return [name for name in filled if not looks_like_times(roles.table.sample(name), or_numbers=False)]


def _user_columns(roles: Roles) -> list[str]:
    """Free columns that may name who acted: people before visits, and exact names before longer ones."""

    def rank(name: str) -> tuple[bool, bool, int]:
        exact = [*names.NAMES["user"], names.plain(name)]
        # Beside a customer_unique_id, the customer_id is new for each order.
        return not names.is_like(name, "person"), "unique" not in name.lower(), exact.index(names.plain(name))

    table = roles.table
    alike = [name for name in roles.free if names.is_like(name, "person", "visit")]
    return sorted((name for name in alike if not _is_nobody(as_text(table.sample(name))).all()), key=rank)


def _visit_columns(roles: Roles) -> Iterator[str]:
    """Free columns that name baskets, orders or sessions. A flag does not, nor an id that gathers no two events."""
    table = roles.table
    alike = [name for name in _ids(roles) if names.is_like(name, "visit") and not has_fractions(table, name)]
    for name in sorted(alike, key=lambda name: name != names.best(alike, "visit")):
        user, visit = table.columns[roles.found["user"]], table.columns[name]
        if not any(pa.types.is_nested(each.type) for each in (user, visit)):
            pairs = pa.table({"user": as_text(user), "visit": as_text(visit)}).drop_null()
            distinct = pairs.group_by(["user", "visit"]).aggregate([])
            is_grouped = len(distinct) < len(pairs) or is_list(table.columns[roles.found["item"]].type)
            if is_grouped and len(pc.unique(distinct["visit"])) > 2:
                yield name


def _guess_user_and_item(roles: Roles) -> None:
    """User, then item, unless the values say otherwise."""
    table, ids = roles.table, _ids(roles)
    # Large numbers among the first two are times if the third can be neither a time nor a rating.
    if len(ids) > 2 and not any(looks_like_times(table.sample(name)) for name in roles.free[2:]):
        epochs = [name for name in ids[:2] if looks_like_times(table.sample(name))]
        if len(epochs) == 1 and ids == roles.free and not _may_be_rating(table, ids[2]):
            ids.remove(epochs[0])
    if roles.is_open("user") and roles.is_open("item") and len(ids) > 1:
        first, second = (matches(as_text(table.sample(name)), _PRODUCT_CODE).mean() for name in ids[:2])
        if roles.joined_share(ids[1]) < 0.05:
            roles.item_by_join([name for name in ids if name != ids[0] or not is_numeric(table, name)])
            if first > 0.05 and not second:
                roles.by_guess("item", ids)
    for role in ("user", "item"):
        roles.by_guess(role, (name for name in ids if name in roles.free))
    if "user" in roles.guessed:
        user = roles.found["user"]
        are_phrases = matches(as_text(table.sample(user)), r"^\p{Ll}\S* \S").mean() > 0.3
        if are_phrases or re.search("query|search|keyword", names.plain(user)):
            raise roles.question(
                "user", f"Column {quoted(user)} seems to hold searches, and a log needs users."
            )


def _may_be_rating(table: RawTable, name: str) -> bool:
    """Stars and counts start low, which ids of categories need not."""
    numbers = (
        parse_numbers(table.sample(name), table.decimal_comma) if is_numeric(table, name) else np.zeros(0)
    )
    return bool((numbers <= 100).any() and (numbers != 0).any())


def _ask_between_variants(roles: Roles) -> None:
    """A product and its variant are both items, and only the other files or the user can say which is meant."""
    item = roles.found.get("item")
    if item is None or "item" in roles.settled or roles.joined_share(item):
        return
    table = roles.table
    for name in roles.free:
        is_parent = names.plain(name) == f"parent{names.plain(item)}"
        if is_parent and not is_empty(table, name) and table.sample(name) != table.sample(item):
            raise roles.question("item", f"Both {quoted(item)} and {quoted(name)} may hold the item.")


def _is_nobody(users: pa.Array) -> NDArray[np.bool_]:
    """Missing, however it is spelled. 0 and -1 are nobody only where they dwarf every other user."""
    # No spelling has another digit, which spares nearly every id the pattern.
    suspects = pc.unique(users.filter(~matches(users, "[2-9]")))
    is_nobody = mask(users.is_null()) | mask(pc.is_in(users, suspects.filter(matches(suspects, _NOBODY))))
    is_filler = mask(pc.is_in(users, pa.array(["0", "-1"], users.type)))
    if is_filler.sum() > max(10, 0.001 * len(users)):
        others = pc.value_counts(users.filter(~is_filler & ~is_nobody)).field("counts").to_numpy()
        if len(others) >= 10 and is_filler.sum() > 10 * others.max():
            return is_nobody | is_filler
    return is_nobody


def _ask_for_better_columns(gaps: dict[str, list[str]], roles: Roles) -> None:
    """Dropping rows is no remedy where another column has no gaps, or where this one was only a guess."""
    table = roles.table
    for role in (role for role, gap in gaps.items() if gap):
        others = _user_columns(roles) if role == "user" else []
        if full := [name for name in others if not _is_nobody(as_text(table.columns[name])).any()]:
            # A session is nearer to a user than an order is.
            best = min(
                full, key=lambda name: not (names.is_like(name, "person") or "session" in name.lower())
            )
            raise Question(
                f"{gaps[role][0]} Column {quoted(best)} has no gaps, and can stand in for the user.",
                f"Use it with --column {shlex.quote(f'log.user={best}')}, or keep to the known users with --drop-bad.",
                "log.user",
                list(table.columns),
            )
        sample = table.sample(roles.found[role])
        if role in roles.guessed and as_text(sample).null_count > len(sample) / 2:
            raise roles.question(
                role, f"{gaps[role][0]} {quoted(roles.found[role])} may be the wrong column."
            )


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
    if is_text(items.type) and matches(items[:1000], r"""^\s*(?:\[\s*[\[({]|\{\s*["'])""").mean() > 0.5:
        raise roles.question(
            "item", f"Column {quoted(name)} holds pairs or records as text. Export one row for each event."
        )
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
    if n_empty := int(mask(pc.equal(lengths.fill_null(0), 0)).sum()):
        remarks.note(f"Left out {n_empty:,} of {len(items):,} rows, which have no items.")
    spread = {"item": items.flatten()}
    for role in columns.keys() - {"item"}:
        column = whole(columns[role])
        if is_list(column.type) and not pc.list_value_length(column).cast(lengths.type).equals(lengths):
            raise roles.question(
                role, f"Its lists in {quoted(roles.found[role])} do not match its lists of items."
            )
        spread[role] = column.flatten() if is_list(column.type) else column.take(rows)
    return spread


def fitness_notes(log: Interactions) -> Iterator[str]:
    """What stands in the way of splitting this log well."""
    if log.timestamps is None:
        yield "It has no times, so each user's events keep the order of the file (--column log.time=NAME)."
    elif len(log) > 1 and log.timestamps.min() == log.timestamps.max():
        yield (
            "All times are equal, so no split by time is possible and each user's events get a random order. "
            "Without the time column they would keep the order of the file (--column log.time=none)."
        )
    sizes = np.bincount(log.users)
    if len(sizes) > 20 and sizes.max() > max(0.2 * len(log), 10 * np.partition(sizes, -2)[-2]):
        yield (
            f"User {quoted(log.user_ids[sizes.argmax()])} has {sizes.max():,} of {len(log):,} events. "
            "If that stands for all unknown users, leave those rows out."
        )
    if (n_splittable := int((sizes >= 3).sum())) < len(sizes) / 2:
        yield f"Only {n_splittable:,} of {len(sizes):,} users have the three events that a split needs."
