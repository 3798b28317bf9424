"""Which column of a log holds the time, or which columns together."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import as_text, codes_of, matches, parse_numbers
from evalcore.readers.columns import Column
from evalcore.readers.options import ReadOptions, Remarks, listed, quoted
from evalcore.readers.roles import Roles
from evalcore.readers.table import INDEX, RawTable
from evalcore.readers.times import CLOCK, looks_like_times, parse_times


def find_time(roles: Roles, options: ReadOptions) -> None:
    """A day of the month or a sign-up date yields to a time; then the name decides; then a finer time wins."""
    table = roles.table
    head = replace(table, columns={name: column[:100_000] for name, column in table.columns.items()})

    def steps(name: str, along: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How both columns change from each of a user's events to the next, in the order of ``along``."""
        users = codes_of(head.columns[roles.found["user"]])
        try:
            own, other = (parse_times(head.columns[each], options, Remarks())[0] for each in (name, along))
        except InputError:
            own = other = np.zeros(len(head), np.int64)
        order = np.lexsort((own, other, users))
        is_same_user = np.diff(users[order]) == 0
        return np.diff(own[order])[is_same_user], np.diff(other[order])[is_same_user]

    def is_finer(name: str, than: str) -> bool:
        coarse, fine = steps(than, name)
        keeps_order = (coarse >= 0).all() and not coarse[fine == 0].any()
        return bool(keeps_order and fine[coarse == 0].any() and not as_text(head.columns[name]).null_count)

    def agree(name: str, other: str) -> bool:
        return bool((backward := steps(other, name)[0] < 0).sum() <= 0.02 * len(backward))

    def varies(name: str, within: str = "user") -> bool:
        """A sign-up date does not differ among a user's events, nor a release date among an item's."""
        n_groups = head.n_distinct(roles.found[within])
        return n_groups == len(head) or head.n_distinct(roles.found[within], name) > n_groups

    unfit = roles.named(r".*(id|code|no)|.*(cancel|return|refund|delet).*")
    rest = [name for name in roles.free if name not in (INDEX, *unfit) and not table.is_empty(name)]
    dated = [name for name in rest if looks_like_times(table.sample(name))]
    named = [name for name in names.ranked(rest, "time") if not _is_clock(table, name)]
    roles.choose(
        "time",
        dict.fromkeys(named + dated),
        lambda name: name in named or not as_text(table.sample(name)).null_count,
        lambda name: name in named or (varies(name) and varies(name, "item")),
        lambda name: name in dated or (varies(name) and not _is_day_of_month(table, name)),
        named.__contains__,
        varies,
        same=agree,
    )
    if "time" in roles.found and "time" not in roles.settled and not _clock_column(table, roles):
        for name in dated:
            if name != roles.found["time"] and is_finer(name, roles.found["time"]):
                roles.found["time"] = name


def _is_clock(table: RawTable, name: str) -> bool:
    texts = as_text(table.sample(name)).drop_null()
    return len(texts) > 0 and bool(matches(texts, CLOCK).all())


def _clock_column(table: RawTable, roles: Roles) -> str | None:
    """A time of day in a column of its own, beside the date."""
    if "time" not in roles.found or table.is_numeric(roles.found["time"]):
        return None
    if matches(as_text(table.sample(roles.found["time"])), r"[1-9]\d?:\d\d|:\d?[1-9]").any():
        return None
    return next((name for name in roles.free if "time" in names.plain(name) and _is_clock(table, name)), None)


def _is_day_of_month(table: RawTable, name: str) -> bool:
    return table.is_numeric(name) and bool(np.nanmax(parse_numbers(table.columns[name])) <= 31)


def join_time_parts(columns: dict[str, Column], roles: Roles) -> list[str]:
    """A day of the month gets its year and month, and a date its time of day. Returns the columns that were added."""
    table, time = roles.table, roles.found.get("time", "")
    if clock := _clock_column(table, roles):
        days = pc.replace_substring_regex(as_text(columns["time"]), r"[ T]00:00:00[.0]*$", "")
        parts, cells, mark = [clock], [days, as_text(table.columns[clock])], " "
    elif time and (months := roles.named("month")) and _is_day_of_month(table, time):
        if len(parts := roles.named("year") + months) != 2:
            raise roles.question("time", f"{quoted(time)} is a day of the month, in no known year.")
        cells, mark = [pc.utf8_lpad(as_text(table.columns[name]), 2, "0") for name in (*parts, time)], "-"
    else:
        return []
    columns["time"] = pc.binary_join_element_wise(*cells, pa.scalar(mark, pa.large_string()))
    roles.remarks.note(f"Joined {quoted(time)} and {listed(parts)} into one time.")
    return parts
