"""What every experiment answers with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.metrics.intervals import Estimate
from evalcore.present.notebook import as_html
from evalcore.study.settings import Stated
from evalcore.tasks.table import metric_named, tasks_with_metric

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Stated):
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
        return as_html(f"{self.title}: {self.sentence}", *self.tables.values(), notes=self.notes)

    def to_frame(self) -> pd.DataFrame:
        """The numbers behind the tables, unrounded."""
        return pd.DataFrame(self._rows)

    def to_json(self) -> dict[str, Any]:
        return {"sentence": self.sentence, "results": self._rows, "notes": self.notes, **self._more}

    def plot(self) -> "Figure":
        return self._draw()


@dataclass(frozen=True, eq=False, repr=False)
class Experiments(Stated):
    """Index it by a part's name. ``skipped`` says why a part that was asked for is missing."""

    parts: dict[str, Experiment]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Experiment:
        return self.parts[name]

    def __repr__(self) -> str:
        sections = [f"### {part.title}\n\n{part}" for part in self.parts.values()]
        return "\n\n".join(sections + self._skipped_notes())

    def _repr_html_(self) -> str:
        parts = [part._repr_html_() for part in self.parts.values()]
        return "".join([*parts, *map(as_html, self._skipped_notes())])

    def to_frame(self) -> pd.DataFrame:
        frames = {name: part.to_frame() for name, part in self.parts.items()}
        return pd.concat(frames, names=["experiment"]).reset_index(level=0).reset_index(drop=True)

    def to_json(self) -> dict[str, Any]:
        return {
            "experiments": {name: part.to_json() for name, part in self.parts.items()},
            "skipped": self.skipped,
        }

    def plot(self, name: str | None = None) -> Any:
        """One part's figure; by default the first's."""
        return self[name or next(iter(self.parts))].plot()

    def _skipped_notes(self) -> list[str]:
        return [f"Skipped {name}. {cause}" for name, cause in self.skipped.items()]


def side_of(estimate: Estimate, neutral: float) -> int:
    """1 if the whole interval is above ``neutral``, -1 if it is below, and 0 if it cannot tell."""
    return int(estimate.low > neutral + 1e-9) - int(estimate.high < neutral - 1e-9)


def models_figure(rows: list[dict[str, Any]]) -> "Figure":
    """Each row's ``model`` and its score, in a panel for each ``metric``."""
    from evalcore.features.experiments.figures import panels_figure

    return panels_figure(
        [
            row
            | {
                "name": row["model"],
                "panel": metric_named(row["metric"], tasks_with_metric(row["metric"])[0]).title,
            }
            for row in rows
        ]
    )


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
