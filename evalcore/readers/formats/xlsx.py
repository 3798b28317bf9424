"""Excel workbooks. Cells become text, so that a sheet and its CSV export read alike."""

import re
from dataclasses import replace

from evalcore.readers import limits
from evalcore.readers.columns import cell_text
from evalcore.readers.formats.header import find_layout
from evalcore.readers.options import ReadOptions, choose_part, quoted
from evalcore.readers.source import Source, damaged, open_zip
from evalcore.readers.table import RawTable

_BYTES_PER_CELL = 150
# A cell that has content, or a row whose cells do not give their places. One that is only formatted takes no room.
_FILLED_PLACE = re.compile(rb"""\br=["']([A-Za-z]{0,9})(\d{1,18})[^<>]*+(?<!/)>(?!\s*(?:</|<[^<>]*\br=))""")


def decode_xlsx(source: Source, options: ReadOptions, *_: object) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    _require_room_for_cells(source)
    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
            # A sheet of one column is a cover note, unless there is no other.
            tables = [name for name, sheet in sheets.items() if sheet.width > 1 or name == options.part]
            tables = tables or [name for name in sheets if sheets[name].width]
            name = choose_part(tables, "sheets of data", options)
            rows = [[cell_text(cell) for cell in row] for row in sheets[name].to_python()]
    except CalamineError as error:
        raise damaged(error) from None
    table = find_layout(rows, options).table_of_rows(rows)
    return replace(table, notes=(f"Read the sheet {quoted(name)}.",) * (len(sheets) > 1) + table.notes)


def _require_room_for_cells(source: Source) -> None:
    """The library allocates a sheet's whole rectangle, which one far cell can make enormous."""
    with open_zip(source) as archive:
        for name in archive.namelist():
            places = _FILLED_PLACE.findall(archive.read(name))
            columns = {letters.upper() for letters, _ in places}
            letters = max(columns, key=lambda text: (len(text), text), default=b"")
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
            limits.require_memory(_BYTES_PER_CELL * width * max((int(row) for _, row in places), default=0))
