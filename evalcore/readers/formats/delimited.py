"""CSV and its kin. Every cell stays text, since only later is it known which column holds ids."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evalcore.readers import limits, names
from evalcore.readers.columns import whole
from evalcore.readers.formats.header import HEAD_ROWS, Layout, Row, find_layout, is_blank, usual_width
from evalcore.readers.formats.json_records import is_json
from evalcore.readers.options import Kind, ReadOptions, Remarks, quoted
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable
from evalcore.readers.text import as_utf8, first_lines, line_blocks

# Where several fit equally well the earlier wins: a semicolon file may have a comma in every number.
_DELIMITERS = ("::", "\t", ";", ",", "|", " ")
_WIDE = 12
_BATCHES_A_CHUNK = 16
_BARE_LIST = re.compile(rb'(?<=,)\[[^"\[\]\n]*\](?=,|$)', re.MULTILINE)
_FRACTION = re.compile(r"-?\d\.0*[1-9]\d*(e-\d+)?")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'


def decode_delimited(source: Source, options: ReadOptions, kind: Kind | None) -> RawTable:
    limits.require_memory(2 * source.size)
    head = "\n".join(first_lines(source, 2000))
    if re.search(r'(?m)^[^"\[\n]*,\[[-\d.e ]+,', head):
        # Lists that were joined into a CSV by hand lack their quotes.
        source = Source(source.name, _BARE_LIST.sub(rb'"\g<0>"', source.read()))
        head = "\n".join(first_lines(source, 2000))
    if declared := re.match(r'"?sep=([^\w\s"]|\t)"?\n', head):
        source, head = Source(source.name, source.read().partition(b"\n")[2]), head[declared.end() :]
    delimiter = declared[1] if declared else find_delimiter(head)
    if options.delimiter and options.delimiter in head:
        delimiter = options.delimiter
    if b'\\"' in source.read() and not _quotes_are_regular(source.read(), delimiter):
        # Spark puts a backslash before a quote, where others double it.
        doubled = re.sub(rb'\\(["\\])', lambda mark: mark[1].replace(b'"', b'""'), source.read())
        if _quotes_are_regular(doubled, delimiter):
            return decode_delimited(Source(source.name, doubled), replace(options, delimiter=delimiter), kind)
    rows = list(islice(split_rows(head, delimiter), HEAD_ROWS))
    layout = find_layout(rows, options)
    are_sequences = _are_sequences(rows, layout, kind)
    if are_sequences or (table := _read_regular(source, delimiter, rows, layout)) is None:
        limits.require_memory(20 * source.size)
        rows = list(split_rows(source.read().decode(), delimiter))
        table = layout.table_of_sequences(rows) if are_sequences else layout.table_of_rows(rows)
    return replace(table, decimal_comma=delimiter == ";")


def find_delimiter(head: str) -> str:
    """The delimiter that gives most rows the same width, preferring one that yields known column names."""

    def fit(delimiter: str) -> tuple[bool, float]:
        rows = [row for row in islice(split_rows(head, delimiter), HEAD_ROWS) if not is_blank(row)]
        width = usual_width(rows)
        start = next((place for place, row in enumerate(rows[:12]) if len(row) >= max(2, width - 1)), None)
        if start is None:
            return False, 0.0
        is_named = delimiter != " " and any(
            len(row) >= max(2, width - 1) and any(map(names.is_known, row[:50])) for row in rows[: start + 3]
        )
        # Rows of one width fit best; uneven rows still fit, as in one line for each user.
        even = sum(len(row) == width for row in rows[start:]) / len(rows[start:])
        split = sum(len(row) > 1 for row in rows) / len(rows)
        score = (even >= 0.8 and split > 0.5) + (split >= 0.8) / 2 + split / 100 * (split < 0.8)
        return is_named and split > 0.5, score / 4 if delimiter == " " else score

    has_printed_vectors = re.search(r"\[ *-?\d+\.", head)
    possible = [mark for mark in _DELIMITERS if mark in head and not (mark == " " and has_printed_vectors)]
    return max(possible, key=fit, default=",")


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Rows of cells. A quote that does not enclose a whole cell is an ordinary character.

    The standard parsers let such a quote swallow the rows after it.
    """
    mark = " +" if delimiter == " " else re.escape(delimiter)
    cell = re.compile(rf"(?: *+({_QUOTED}) *?|([^\n]*?))(?:({mark})|\n|\Z)")
    position = 0
    while position < len(text):
        end = text.find("\n", position)
        line = text[position : end if end >= 0 else None]
        if '"' not in line:
            cells = line.split(delimiter)
            yield (list(filter(None, cells)) or [""]) if delimiter == " " else cells
            position += len(line) + 1
            continue
        row, start = [], position
        for match in cell.finditer(text, position):
            row.append(match[2] if match[1] is None else match[1][1:-1].replace('""', '"'))
            position = match.end()
            if match[3] is None:
                break
        # A record that two quotes spread over several lines may really be as many whole rows.
        counts = [each.count(delimiter) for each in text[start:position].split("\n") if each]
        if delimiter in ("\t", "::") and len(counts) > 1 and min(counts) == max(counts) > 0:
            row, position = line.split(delimiter), start + len(line) + 1
        yield row


def _read_regular(source: Source, delimiter: str, rows: list[Row], layout: Layout) -> RawTable | None:
    """The fast way, for files whose quotes are in order and whose rows are all as wide."""
    if delimiter == "::" and b"\x1f" not in source.read():
        source, delimiter = Source(source.name, source.read().replace(b"::", b"\x1f")), "\x1f"
    if len(delimiter.encode()) > 1 or any("\n" in cell for row in rows[: layout.start] for cell in row):
        return None
    if (has_quotes := b'"' in source.read()) and not _quotes_are_regular(source.read(), delimiter):
        return None
    limits.require_at_most(len(layout.names), limits.MAX_COLUMNS, "columns")
    keys = [str(place) for place in range(len(layout.names))]
    first = [row for row in rows[layout.start :][:5] if len(row) == len(keys)]
    fractions = [key for key in keys[1:] if any(_FRACTION.fullmatch(row[int(key)]) for row in first)]
    types = dict.fromkeys(keys, pa.large_string())
    if len(fractions) >= _WIDE:  # The dimensions take a quarter of the memory if parsed at once.
        types |= dict.fromkeys(fractions, pa.float32())
    size = min(max(1 << 19, 250 * max(sum(map(len, row)) + len(row) for row in rows)), 1 << 28)
    read = csv.ReadOptions(use_threads=False, block_size=size, skip_rows=layout.start, column_names=keys)
    parse = csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes)
    convert = csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False)
    try:
        with source.open_arrow() as stream:
            batches = csv.open_csv(stream, read, parse, convert)
            # Joined as they come: the many small pieces of a wide table would take half as much again.
            groups = iter(lambda: list(islice(batches, _BATCHES_A_CHUNK)), [])
            table = pa.Table.from_batches(map(pa.concat_batches, groups), batches.schema)
    except pa.ArrowInvalid:
        return None
    limits.require_at_most(len(table), limits.MAX_ROWS, "rows")
    return layout.table_of_columns(table.columns)


def _quotes_are_regular(data: bytes, delimiter: str) -> bool:
    mark = f"\\x{ord(delimiter[0]):02x}"
    # In a tab-separated file, a quoted cell that holds a tab may be two stray quotes.
    inside = f'[^"{mark}]' if delimiter in "\t\x1f" else '[^"]'
    cell = rf'(?:"(?:{inside}|"")*"| *(?:[^" \n{mark}][^\n{mark}]*)?)'
    whole_file = pa.array([data], pa.large_binary())
    return bool(pc.match_substring_regex(whole_file, rf"\A{cell}(?:[\n{mark}]{cell})*\z")[0].as_py())


def _are_sequences(rows: list[Row], layout: Layout, kind: Kind | None) -> bool:
    """Whether each line is a user and then that user's items: no header, no fractions, uneven lengths."""
    rows = [row for row in rows if not is_blank(row)]
    # Prose has uneven lines too, so unless the user says that it is a log the items must look like ids.
    if kind != "log" and (kind or not all(re.search(r"\d|^$", row[-1]) for row in rows)):
        return False
    has_fractions = any(re.fullmatch(r"-?\d*\.\d+(e-?\d+)?", cell) for row in rows for cell in row[1:])
    if layout.has_header or has_fractions:
        return False
    widths = [len(row) for row in rows]
    return len(set(widths)) > 1 and widths.count(usual_width(rows)) < 0.7 * len(widths)


def id_lines(source: Source, count: int, encoding: str | None, remarks: Remarks) -> pa.Array | None:
    """A list of about ``count`` ids, one a line, without its header; None if the text is a table or JSON."""
    text, notes = as_utf8(source, encoding)
    first = "".join(first_lines(text, 1))
    is_csv = text.name.lower().endswith(".csv")
    headings = re.split(r"[,;]", first)
    has_names = len(headings) > 1 and (not headings[0] or any(map(names.is_known, headings)))
    pairs = [re.split("[,; ]", line) for line in first_lines(text, 30)[1:]]
    # Ids and their row numbers: both differ from line to line, as "Apollo 11" and "Apollo 13" do not.
    sides = [set(side) for side in zip(*pairs, strict=True)] if {*map(len, pairs)} == {2} else []
    is_map = all(len(side) == len(pairs) > 2 for side in sides) and any("".join(s).isdigit() for s in sides)
    if "\t" in first or has_names or is_map or (is_json(first + "]") and not first.startswith("[PAD")):
        return None
    if is_csv:
        lines = pa.array([",".join(row) for row in split_rows(text.read().decode(), ",")], pa.large_string())
    else:
        lines = whole(pa.chunked_array(line_blocks(text), pa.large_string()))
    remarks.note(*notes)
    while len(lines) and not lines[-1].as_py().strip():
        lines = lines[:-1]
    is_heading = len(lines) == count + 1 and (names.is_known(first) or (is_csv and first == "0"))
    if is_heading or (names.is_known(first, "item", "key") and re.fullmatch(r"\w+_id", first)):
        remarks.note(f"Took the first line of the id list, {quoted(first)}, for a header.")
        return lines[1:]
    return lines
