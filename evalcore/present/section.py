"""The neutral parts in which a result lays itself out once, for every front to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False)
class Table:
    """A table that is not ``shown`` is only offered as a download. Where cells are words, ``numbers`` download.

    Every front shows ``headings`` in place of columns' names and, by column, ``titles`` in place of the codes in cells.
    """

    name: str
    frame: pd.DataFrame
    _: KW_ONLY
    shown: bool = True
    numbers: pd.DataFrame | None = None
    digits: int = 4
    headings: Mapping[str, str] = field(default_factory=dict)
    titles: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)

    @property
    def download(self) -> pd.DataFrame:
        return self.frame if self.numbers is None else self.numbers

    @cached_property
    def titled(self) -> pd.DataFrame:
        return self.download.replace(self.titles).rename(columns=self.headings)

    def cells(self) -> pd.DataFrame:
        """Return the table as a reader sees it, with its index as columns if that has a name."""
        frame = self.frame.reset_index(drop=not any(self.frame.index.names)).astype(object).map(self._cell)
        return frame.replace(self.titles).rename(columns=self.headings)

    @cached_property
    def sortable(self) -> pd.DataFrame:
        """The cells under their columns' names, with numbers as numbers. A page draws them at every click."""
        numbers = self.frame.select_dtypes(["number", "bool"]).reset_index(drop=True)
        frame = replace(self, headings={}).cells()
        frame[numbers.columns] = numbers
        return frame

    def _cell(self, value: object) -> str:
        if pd.isna(value) is True:
            return ""
        return f"{value:,.{self.digits}f}" if isinstance(value, float) else str(value)


class Fact(NamedTuple):
    """A key figure, which a page shows large."""

    name: str
    value: str
    explanation: str


@dataclass(frozen=True, eq=False)
class Section:
    """One question and its answer. All text is plain: each renderer escapes it for its own front.

    The ``figure`` is made, and its ``caption`` shown, only by a front that draws it. A ``detail`` is folded away
    until it is asked for. A section with no title goes on from the one before.
    """

    title: str
    answer: str = ""
    _: KW_ONLY
    paragraphs: Sequence[str] = ()
    figure: "Callable[[], Figure] | None" = None
    caption: str = ""
    facts: Sequence[Fact] = ()
    warnings: Sequence[str] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    detail: bool = False
    wide: bool = False
    """Whether the figure has so many columns that a phone should scroll it sideways."""

    @property
    def bullets(self) -> list[str]:
        """Return the facts, warnings and notes as one list, for a front that has no special look for each."""
        facts = [f"{name}: {value}. {explanation}" for name, value, explanation in self.facts]
        return list(filter(None, [*facts, *self.warnings, *self.notes]))

    @property
    def shown_tables(self) -> list[Table]:
        return [table for table in self.tables if table.shown and len(table.frame)]
