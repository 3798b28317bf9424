"""What every experiment answers with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """A ``sentence`` computed from the results, ``tables`` of text for reading, and ``notes`` on their limits."""

    title: str
    sentence: str
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    _rows: list[dict[str, Any]]
    _draw: Callable[[], "Figure"]
    _more: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Markdown that also reads well in a terminal."""
        notes = "\n".join(f"- {note}" for note in self.notes)
        return "\n\n".join(filter(None, [self.sentence, *map(_markdown, self.tables.values()), notes]))

    def _repr_html_(self) -> str:
        tables = "".join(table.to_html(index=False) for table in self.tables.values())
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"<p><b>{escape(self.title)}</b><br>{escape(self.sentence)}</p>{tables}<ul>{notes}</ul>"

    def to_frame(self) -> pd.DataFrame:
        """The numbers behind the tables, unrounded."""
        return pd.DataFrame(self._rows)

    def to_json(self) -> dict[str, Any]:
        return {"sentence": self.sentence, "results": self._rows, "notes": self.notes, **self._more}

    def plot(self) -> "Figure":
        return self._draw()


def with_interval(row: Mapping[str, Any], spec: str = ".3f") -> str:
    """A table's cell from ``value``, ``low`` and ``high``; what is unknown is left out."""
    if pd.isna(row["value"]):
        return ""
    return f"{row['value']:{spec}}" + (
        "" if pd.isna(row["low"]) else f" ({row['low']:{spec}} to {row['high']:{spec}})"
    )


def _markdown(table: pd.DataFrame) -> str:
    cells = [
        [" ".join(str(cell).split()).replace("|", r"\|") for cell in row]
        for row in (table.columns, *table.to_numpy())
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
