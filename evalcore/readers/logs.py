"""A table as an event log."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import Interactions
from evalcore.domain.ids import as_ids
from evalcore.domain.interactions import NO_VISIT, PART_NAMES, TRAIN, visit_codes
from evalcore.domain.wording import comma_list
from evalcore.readers import limits, names
from evalcore.readers.cells import MISSING, as_text, flaw, mask, matches, optional_numbers, parse_ids
from evalcore.readers.columns import is_list, whole
from evalcore.readers.events import ALL, find_kinds, of_chosen_kinds, undone_rows
from evalcore.readers.lists import one_event_a_row, side_by_side
from evalcore.readers.options import Question, ReadOptions, Remarks, quoted
from evalcore.readers.roles import Roles, part_names
from evalcore.readers.table import INDEX, RawTable
from evalcore.readers.time_column import find_time, join_time_parts
from evalcore.readers.times import looks_like_times, parse_times

_BYTES_PER_EVENT = 80
_NOBODY = rf"{MISSING}|^\(?(?:not set|anonymous|guest|unknown|undefined|nil)\)?$|^0{{8}}-[-0]+$"
_NO_ITEM = ("\\N", "\\\\N", "(not set)")  # Unlike NA or null, these are nobody's id.
_PRODUCT_CODE = r"^(?:B0[0-9A-Z]{8}|\d{9}X)$"  # Amazon's, and a book's.


def build_log(table: RawTable, options: ReadOptions, remarks: Remarks) -> Interactions:
    table = _with_names(table, options, remarks)
    roles = Roles(table, "log", options, remarks)
    _find_columns(table, roles, options)
    columns = {role: table.columns[name] for role, name in roles.found.items()}
    time_parts = join_time_parts(columns, roles)
    undone = undone_rows(roles, options)
    roles.by_guess("visit", _visit_columns(roles))
    if "visit" in roles.found:
        columns["visit"] = table.columns[roles.found["visit"]]
    if "event" not in roles.found and {*comma_list(options.events)} - {ALL}:
        remarks.note("No column holds kinds of event, so all rows count (--column log.event=NAME).")
    columns["undone"] = pa.array(np.any([np.zeros(len(table), bool), *undone.values()], axis=0))
    columns = one_event_a_row(columns, roles)
    roles.show([*undone, *time_parts])
    limits.require_memory(_BYTES_PER_EVENT * len(columns["item"]))

    users, items = (parse_ids(columns[role], f"{role} ids", remarks) for role in ("user", "item"))
    no_user = _is_nobody(users)
    no_item = mask(pc.is_in(items, pa.array([None, *_NO_ITEM], items.type)))
    counts = ~mask(columns["undone"])
    if "event" in columns:
        counts &= of_chosen_kinds(columns["event"], ~no_item, roles)
    gaps = {
        "user": flaw(no_user & counts, "events have no user", users),
        "item": flaw(no_item & counts, "events have no item"),
    }
    keep, times = counts & ~(no_user | no_item), None
    if "time" in columns:
        times, known = parse_times(columns["time"], options, remarks)
        if not known.all():
            gaps["time"] = flaw(~known & counts, "events have no readable time", as_text(columns["time"]))
        if "steps back" in columns:
            times = times - whole(columns["steps back"]).to_numpy()
        keep &= known
    if gaps["item"] and no_item[counts].all():
        raise roles.question("item", f"No event that counts has an item in {quoted(roles.found['item'])}.")
    if not options.drop_bad:
        _ask_for_better_columns(gaps, roles)
    remarks.drop_or_ask([*table.flaws, *(gap for each in gaps.values() for gap in each)], options)
    details: dict[str, NDArray[Any]] = {
        f"{role}s": optional_numbers(columns[role], roles.found[role], table.decimal_comma, remarks)[keep]
        for role in filter(columns.__contains__, ("rating", "price"))
    }
    if "split" in columns:
        marks = pc.index_in(part_names(columns["split"]), pa.array(PART_NAMES))
        details["marks"] = marks.fill_null(TRAIN).to_numpy()[keep]
    if "visit" in columns:
        ids = as_text(columns["visit"])
        details["visits"] = np.where(_is_nobody(ids), NO_VISIT, visit_codes(ids))[keep]
    events = as_ids(users.filter(keep)), as_ids(items.filter(keep)), None if times is None else times[keep]
    log = Interactions.from_events(*events, **details)
    if log.n_collapsed:
        remarks.note(f"Collapsed {log.n_collapsed:,} rows that repeat a user, item and time.")
    remarks.notes += fitness_notes(log)
    return replace(log, kinds=remarks.kept_events) if len(remarks.events) > 1 else log


def _with_names(table: RawTable, options: ReadOptions, remarks: Remarks) -> RawTable:
    """Two layouts have no header, and need none: TREC's judgements, and a line of items for each user."""
    cells = list(table.columns.values())
    is_trec = not table.has_header and len(cells) == 4 and table.values_of(list(table.columns)[1], 1)
    if is_trec in (["0"], ["Q0"]) and (grades := table.numbers_of([*table.columns][3])).max() < 10:
        remarks.note(f"Read it as TREC's judgements, of which {(grades > 0).sum():,} are relevant.")
        columns = {"user": cells[0].filter(grades > 0), "item": cells[2].filter(grades > 0)}
    elif _is_one_row_a_user(table, options):
        columns = {"user": as_text(cells[0]), "items": side_by_side([as_text(each) for each in cells[1:]])}
    else:
        return table
    return replace(table, columns=columns, has_header=True)


def _is_one_row_a_user(table: RawTable, options: ReadOptions) -> bool:
    """Sequences of one length make a regular table, in which no user has a second row."""
    first, *rest = table.columns
    if table.has_header or len(rest) < 2 or options.column("log", "item"):
        return False
    is_timed = any(looks_like_times(table.sample(name)) for name in rest[1:])
    is_timed |= looks_like_times(table.sample(first), or_numbers=len(rest) == 2)
    if is_timed or any(table.has_fractions(name) for name in rest):
        return False
    return len(pc.unique(table.columns[first])) == len(table)


def _find_columns(table: RawTable, roles: Roles, options: ReadOptions) -> None:
    people = [name for name in _user_columns(roles) if name in roles.free]
    # A rival is a person too, under as good a name. No name is as good as "user".
    rivals = [name for name in people if _user_rank(name)[:4] == _user_rank(people[0])[:4]]
    rivals = [name for name in rivals[1:] if names.is_like(name, "person") and _is_id(table, name)]
    roles.choose("user", people[:1] + rivals, same=table.pair_up)
    roles.by_name("item", test=lambda name: not table.is_empty(name))
    roles.by_name("rating")
    roles.by_name("price")
    roles.find_split()
    if not table.has_header:
        find_kinds(roles, options)
    _ask_between_items(roles)
    roles.by_guess("item", (name for name in roles.free if is_list(table.columns[name].type)))
    is_wide = not table.has_header and len(table.columns) > 5
    if is_wide and not any(table.has_fractions(name) for name in roles.free):
        raise roles.question("item", "It has no header, and too many columns to guess from.")
    if table.has_header:
        roles.item_by_join()
        alike = (name for name in _ids(roles) if names.is_like(name, "item"))
        roles.choose("item", alike, partial(_is_id, table), same=table.pair_up)
    if not table.has_header or len(table.columns) == 2:
        _guess_user_and_item(roles)
    roles.require("user")
    # Only now, since what is called "event" may be the item: a concert.
    find_kinds(roles, options)
    left = [name for name in _ids(roles) if name != INDEX and not names.is_known(name)]
    if len(left) == 1 and not table.has_fractions(left[0]) and not looks_like_times(table.sample(left[0])):
        roles.by_guess("item", left)
    roles.require("item")
    find_time(roles, options)
    if not table.has_header:
        numeric = [name for name in roles.free if table.is_numeric(name)]
        if numeric[1:] or any(table.distinct_share(name) * len(table.sample(name)) > 20 for name in numeric):
            roles.by_guess("time", numeric[::-1])
        if "event" not in roles.found:
            roles.by_guess("rating", (name for name in roles.free if _may_be_rating(table, name)))


def _ids(roles: Roles) -> list[str]:
    """The free columns that may hold ids. A date is never one."""
    filled = [name for name in roles.free if not roles.table.is_empty(name)]
    return [name for name in filled if not looks_like_times(roles.table.sample(name), or_numbers=False)]


def _is_id(table: RawTable, name: str) -> bool:
    """Whether it is named as an id, has no gaps and gathers rows in many groups, unlike a flag or a line's number."""
    is_full = names.plain(name).endswith("id") and not _is_nobody(as_text(table.sample(name))).any()
    return is_full and 5 < table.n_distinct(name) < len(table)


def _user_columns(roles: Roles) -> list[str]:
    free = [*roles.free, *filter(None, [roles.found.get("visit")])]
    alike = [name for name in free if names.is_like(name, "person", "visit")]
    filled = (name for name in alike if not _is_nobody(as_text(roles.table.sample(name))).all())
    return sorted(filled, key=_user_rank)


def _user_rank(name: str) -> tuple[int, ...]:
    """People before visits, and exact names before longer ones. A customer_unique_id beats a customer_id."""
    exact, plain = names.NAMES["user"], names.plain(name)
    flags = names.is_like(name, "person"), "unique" in plain, plain in exact, plain.startswith("user")
    return *(not flag for flag in flags), [*exact, plain].index(plain)


def _visit_columns(roles: Roles) -> Iterator[str]:
    """Free columns that name baskets, orders or sessions. A flag does not, nor an id that gathers no two events."""
    table = roles.table
    alike = [name for name in _ids(roles) if names.is_like(name, "visit") and not table.has_fractions(name)]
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
    # Coordinates and ratings are passed over, where two columns are left for the ids.
    plain = [name for name in ids if not (table.has_fractions(name) or looks_like_times(table.sample(name)))]
    if len(plain) > 1 and any(table.has_fractions(name) for name in ids[: ids.index(plain[1])]):
        ids = plain
    # Large numbers among the first two are times if the third can be neither a time nor a rating.
    if len(ids) > 2 and not any(looks_like_times(table.sample(name)) for name in roles.free[2:]):
        epochs = [name for name in ids[:2] if looks_like_times(table.sample(name))]
        if len(epochs) == 1 and ids == roles.free and not _may_be_rating(table, ids[2]):
            ids.remove(epochs[0])
    if roles.is_open("user") and roles.is_open("item") and len(ids) > 1:
        first, second = (matches(as_text(table.sample(name)), _PRODUCT_CODE).mean() for name in ids[:2])
        if roles.joined_share(ids[1]) < 0.05:
            roles.item_by_join([name for name in ids if name != ids[0] or not table.is_numeric(name)])
            if first > 0.05 and not second:
                roles.by_guess("item", ids)
    is_guess = roles.is_open("user")
    for role in ("user", "item"):
        roles.by_guess(role, (name for name in ids if name in roles.free))
    if "user" in roles.found and is_guess:
        user = roles.found["user"]
        are_phrases = matches(as_text(table.sample(user)), r"^\p{Ll}\S* \S").mean() > 0.3
        if are_phrases or re.search("query|search|keyword", names.plain(user)):
            raise roles.question("user", f"{quoted(user)} seems to hold searches, and a log needs users.")


def _may_be_rating(table: RawTable, name: str) -> bool:
    """Stars and counts start low, which ids of categories need not."""
    numbers = table.sampled_numbers(name)
    return bool((numbers <= 100).any() and (numbers != 0).any())


def _ask_between_items(roles: Roles) -> None:
    """A product and its variant are both items, and only the other files or the user can say which is meant."""
    table, item = roles.table, roles.found.get("item")
    if item and "item" not in roles.settled and not roles.joined_share(item):
        parents = [name for name in roles.named(f"parent{names.plain(item)}") if not table.is_empty(name)]
        others = [n for n in roles.known_as("item") if _is_id(table, n) and not table.pair_up(item, n)]
        roles.choose("item", [roles.found.pop("item"), *parents, *others])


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
            nearer = [name for name in full if names.is_like(name, "person") or "session" in name.lower()]
            best = (nearer or full)[0]
            text = f"{gaps[role][0]} Column {quoted(best)} has no gaps, and can stand in for the user."
            hint = f"Use it with --column {shlex.quote(f'log.user={best}')}, or drop those with --drop-bad."
            raise Question(text, hint, "log.user", list(table.columns))
        sample = table.sample(roles.found[role])
        is_guess = role not in roles.settled and not names.is_known(roles.found[role])
        if is_guess and as_text(sample).null_count > len(sample) / 2:
            raise roles.question(role, f"{gaps[role][0]} Is {quoted(roles.found[role])} the right column?")


def fitness_notes(log: Interactions) -> Iterator[str]:
    """What stands in the way of splitting this log well."""
    if log.timestamps is None:
        yield "It has no times, so each user's events keep the order of the file (--column log.time=NAME)."
    elif len(log) > 1 and log.timestamps.min() == log.timestamps.max():
        yield "All times are equal, so events get a random order, and not the file's (--column log.time=none)."
    sizes = np.bincount(log.users)
    if len(sizes) > 20 and sizes.max() > max(0.2 * len(log), 10 * np.partition(sizes, -2)[-2]):
        most = f"User {quoted(log.user_ids[sizes.argmax()])} has {sizes.max():,} of {len(log):,} events."
        yield f"{most} If that stands for all unknown users, leave those rows out."
    if (n_splittable := int((sizes >= 3).sum())) < len(sizes) / 2:
        yield f"Only {n_splittable:,} of {len(sizes):,} users have the three events that a split needs."
