"""Where a grid of text cells starts, and whether its first row names the columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.columns import Column
from evalcore.readers.options import ReadOptions, quoted
from evalcore.readers.table import RawTable, named

Row = list[str]
HEAD_ROWS = 60
# Starts like a number, a date or a vector.
_VALUE = re.compile(
    r"(array|tensor|np\.float\d+)?[\[({\s$€£]*[-+−]?\.?\d(?![\d]*[A-DF-SU-Za-df-z_]{2})|(nan|-?inf)$"
)


@dataclass(frozen=True)
class Layout:
    """``start`` rows come before the data, the header among them."""

    names: list[str]
    start: int
    has_header: bool
    notes: tuple[str, ...]

    def table_of_rows(self, rows: list[Row]) -> RawTable:
        """A table of text. Rows of another width are set aside as flaws, unless only empty cells differ."""
        width = len(self.names)
        while width > 1 and self.has_header and not self.names[width - 1].strip():
            width -= 1
        kept, ragged = [], []
        for place, row in enumerate(rows[self.start :], self.start + 1):
            if is_blank(row):
                continue
            if len(row) >= width and is_blank(row[len(self.names) :]):
                kept.append((row + [""] * (len(self.names) - len(row)))[: len(self.names)])
            else:
                ragged.append((place, row))
        cells = zip(*kept, strict=True) if kept else [() for _ in self.names]
        table = self.table_of_columns([pa.array(column, pa.large_string()) for column in cells])
        flaws = tuple(
            f"{len(ragged):,} of {len(kept) + len(ragged):,} rows do not have {width:,} fields "
            f"(first: line {place:,} has {len(row):,} and starts with {quoted(row[0])})."
            for place, row in ragged[:1]
        )
        return replace(table, flaws=flaws, ragged=[row for _, row in ragged])

    def table_of_sequences(self, rows: list[Row]) -> RawTable:
        rows = [row for row in rows[self.start :] if not is_blank(row)]
        users = pa.array([row[0].removesuffix(":") for row in rows], pa.large_string())
        items = pa.array([list(filter(str.strip, row[1:])) for row in rows], pa.large_list(pa.large_string()))
        return RawTable({"user": users, "items": items}, notes=self.notes)

    def table_of_columns(self, columns: list[Column]) -> RawTable:
        """Without blank rows, and without the header where files that were joined repeat it."""
        notes = self.notes
        if (blank := _rows_equal_to([""] * len(columns), columns)) is not None:
            columns = [column.filter(pc.invert(blank)) for column in columns]
        may_repeat = self.has_header and len(columns) > 1
        if may_repeat and (again := _rows_equal_to(self.names, columns)) is not None:
            columns = [column.filter(pc.invert(again)) for column in columns]
            notes += (f"Skipped {pc.sum(again).as_py():,} row(s) that repeat the header.",)
        return RawTable(named(self.names, columns), self.has_header, notes=notes)


def is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row)


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells. One cell is a title or a comment, unless there is nothing wider."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and not is_blank(row))
    return widths.most_common(1)[0][0] if widths else 1


def find_layout(rows: list[Row], options: ReadOptions) -> Layout:
    filled = [(place, row) for place, row in enumerate(rows[:HEAD_ROWS]) if not is_blank(row)]
    if not filled:
        raise InputError("It has no rows. Check that the export finished.")
    width = usual_width([row for _, row in filled])
    top = _top_row([row for _, row in filled], width)
    notes = (f"Skipped {top} line(s) above the table, from {quoted(filled[0][1][0])}.",) if top else ()
    place, first = filled[top]
    below = [row for _, row in filled[top + 1 :] if row != first]
    if not (_is_header(first, below) if options.header is None else options.header):
        return Layout([str(number + 1) for number in range(width)], place, False, notes)
    if len(first) == width - 1 and any(row[-1].strip() for row in below if len(row) == width):
        first = ["", *first]  # R leaves out the heading of its row names.
    return Layout(first + [""] * (width - len(first)), place + 1, True, notes)


def _rows_equal_to(row: Row, columns: list[Column]) -> Column | None:
    found = None
    for cell, column in zip(row, columns, strict=True):
        if pa.types.is_floating(column.type):
            same = pc.equal(column, float(cell)).fill_null(False) if cell.isdecimal() else pc.is_null(column)
        else:
            same = pc.equal(pc.utf8_trim_whitespace(column), cell.strip())
        found = same if found is None else pc.and_(found, same)
        if not pc.any(found).as_py():
            return None
    return found


def _top_row(rows: list[Row], width: int) -> int:
    """The first row of the table proper, below any title."""
    for place, row in enumerate(rows[:12]):
        n_known = sum(names.is_known(cell) for cell in row)
        if len(row) >= width - 1 and n_known >= 2:
            return place
        if len(row) >= width > 1 and _looks_like_data(row):
            break
    for place, row in enumerate(rows[:12]):
        n_filled = sum(bool(cell.strip()) for cell in row)
        following = rows[place + 1] if place + 1 < len(rows) else []
        is_sparse = n_filled < width and not _looks_like_data(row[1:])
        is_title = is_sparse and _is_header(following, rows[place + 2 :])
        if not (is_title or (len(row) == 1 and width > 2) or (row[0].startswith("#") and len(row) != width)):
            return place
    return 0


def _looks_like_data(row: Row) -> bool:
    has_number = any(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell.strip()) for cell in row)
    return has_number and not _counts_up(row)


def _counts_up(row: Row) -> bool:
    """Whether the row's numbers are the default column names 0, 1, 2, ..., of one frame or of several joined."""
    numbers = [cell.strip() for cell in row if _VALUE.match(cell.strip())]
    # pandas renames the second 0 to 0.1.
    numbers = [cell[:-2] if cell[-2:-1] == "." and cell[:-2] in numbers[:999] else cell for cell in numbers]
    starts = [place for place, cell in enumerate(numbers) if cell == numbers[0]]
    frames = [set(numbers[start:end]) for start, end in pairwise([*starts, None])]
    counts = (
        len(each) > 1 and each in ({*map(str, range(n, n + len(each)))} for n in (0, 1)) for each in frames
    )
    return 0 < sum(map(len, frames)) == len(numbers) and all(counts)


def _is_header(first: Row, below: list[Row]) -> bool:
    cells = [cell.strip() for cell in first]
    values = [bool(_VALUE.match(cell)) for cell in cells]
    if _counts_up(first):
        fractions = any(re.search(r"\d[.,]\d", cell) for row in below for cell in row)
        return fractions or not cells[0] or any(names.is_known(cell) for cell in cells)
    if any(values):
        return sum(names.is_known(cell) for cell in cells) > sum(values) or cells == ["", "0"]
    # "Book" may be a heading, but not where it comes again further down.
    known = [(place, cell) for place, cell in enumerate(first) if names.is_known(cell)]
    if any(all(row[place : place + 1] != [cell] for row in below) for place, cell in known):
        return True
    shifted = [row[len(row) - len(first) :] for row in below if len(row) >= len(first)]
    return any(
        cell and sum(bool(_VALUE.match(row[place].strip())) for row in shifted) > 0.8 * len(shifted)
        for place, cell in enumerate(cells)
    )
