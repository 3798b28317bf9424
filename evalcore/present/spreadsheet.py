"""Tables as files that a spreadsheet opens without running anything."""

import re

import pandas as pd

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Write UTF-8 with a mark that Excel heeds. Text that could pass for a formula gets a leading apostrophe."""
    safe = frame.reset_index(drop=not any(frame.index.names))
    safe = safe.apply(lambda column: column.map(_defused) if column.dtype.kind == "O" else column)
    return safe.rename(columns=_defused).to_csv(index=False).encode("utf-8-sig")


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell
