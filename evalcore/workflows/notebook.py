"""How a result shows in a notebook."""

from collections.abc import Iterable
from html import escape
from types import ModuleType

import pandas as pd

from evalcore.domain import InputError


def as_html(sentence: object, *tables: pd.DataFrame, notes: Iterable[str] = (), digits: int = 4) -> str:
    """The answer, its tables and its notes. A table's index shows only if it has a name."""
    number = f"{{:.{digits}f}}".format
    with pd.option_context("display.max_colwidth", None):
        shown = [
            t.to_html(index=any(t.index.names), na_rep="", float_format=number) for t in tables if len(t)
        ]
    points = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return f"<p><b>{escape(str(sentence))}</b></p>{''.join(shown)}<ul>{points}</ul>"


def import_widgets() -> ModuleType:
    try:
        from evalcore.workflows import widgets
    except ModuleNotFoundError:
        raise InputError(
            "Widgets need the extra 'notebook'. In the project's folder, run: pip install '.[notebook]'"
        ) from None
    return widgets
