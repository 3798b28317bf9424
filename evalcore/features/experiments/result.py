"""What every experiment answers with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from evalcore.present.result import Result
from evalcore.present.section import Section, Table

Row = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Experiment(Result):
    """The ``tables`` hold text for reading, and ``rows`` the numbers behind them."""

    title: str
    sentence: str
    tables: dict[str, pd.DataFrame]
    notes: list[str]
    rows: list[Row]
    plot: Callable[[], Figure]

    def sections(self) -> list[Section]:
        tables = [
            Table(name.capitalize(), cells, numbers=self.to_frame()) for name, cells in self.tables.items()
        ]
        return [
            Section(
                self.title,
                self.sentence,
                figure=self.plot,
                tables=tables,
                notes=self.notes,
                wide=len(tables) > 1,
            )
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    def answer_json(self) -> dict[str, Any]:
        return {"sentence": self.sentence, "results": self.rows, "notes": self.notes}


@dataclass(frozen=True, eq=False, repr=False)
class Experiments(Result):
    """Index it by a part's name. ``skipped`` says why a part that was asked for is missing."""

    parts: dict[str, Experiment]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Experiment:
        return self.parts[name]

    def sections(self) -> list[Section]:
        skipped = [Section(f"Skipped {name}", cause) for name, cause in self.skipped.items()]
        return [*(section for part in self.parts.values() for section in part.sections()), *skipped]

    def to_frame(self) -> pd.DataFrame:
        frames = {name: part.to_frame() for name, part in self.parts.items()}
        return pd.concat(frames, names=["experiment"]).reset_index(level=0).reset_index(drop=True)

    def answer_json(self) -> dict[str, Any]:
        return {
            "experiments": {name: part.answer_json() for name, part in self.parts.items()},
            "skipped": self.skipped,
        }

    def plot(self, name: str | None = None) -> Figure:
        """Plot one part, or by default the first."""
        return self[name or next(iter(self.parts))].plot()


def with_interval(row: Mapping[str, Any], spec: str = ".3f") -> str:
    """Make a table's cell of ``value``, ``low`` and ``high``, leaving out what is unknown."""
    if pd.isna(row["value"]):
        return ""
    return f"{row['value']:{spec}}" + (
        "" if pd.isna(row["low"]) else f" ({row['low']:{spec}} to {row['high']:{spec}})"
    )
