"""What ``inspect`` returns for several files: the health of each, and how each two differ."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evalcore.domain.ids import rows_of
from evalcore.domain.wording import counted, listed
from evalcore.features.health.checks.matching import describe_misses, near_misses
from evalcore.features.health.result import Inspection
from evalcore.features.stability.explore import Exploration
from evalcore.geometry.shared import FEWEST_ITEMS
from evalcore.present.result import Result
from evalcore.present.section import Section

TO_CHOOSE = (
    "To learn which is better, compare them on a log of events or on a catalogue with labels "
    "(evalcore compare, with --log or --catalogue)."
)
_FIGURES = ["a", "b", "relation", "common", "added", "gone", "overlap", "cka"]


@dataclass(frozen=True, eq=False)
class Unmatched:
    """Two tables, with these ids, have too few items in common to be explored."""

    names: tuple[str, str]
    left: pd.Index
    right: pd.Index
    relation = "unknown"

    @property
    def n_common(self) -> int:
        return int((rows_of(self.left, self.right) >= 0).sum())

    @property
    def sentence(self) -> str:
        common = f"only {counted(self.n_common, 'item')}" if self.n_common else "no items"
        return (
            f"{listed(self.names)} have {common} in common, and comparing their vectors takes {FEWEST_ITEMS}."
        )

    def pair_section(self) -> Section:
        misses = describe_misses(near_misses(self.left, self.right))
        clue = misses or f"Their first ids are {listed([self.left[0], self.right[0]])}."
        remedy = "Check that they cover the same items, and spell the ids alike."
        return Section(listed(self.names), self.sentence, paragraphs=[f"{clue} {remedy}"])

    def answer_json(self) -> dict[str, Any]:
        added, gone = len(self.right) - self.n_common, len(self.left) - self.n_common
        figures = *self.names, self.relation, self.n_common, added, gone, None, None
        return dict(zip(_FIGURES, figures, strict=True), sentence=self.sentence)


@dataclass(frozen=True, eq=False, repr=False)
class Inspections(Result):
    """``files`` go by the names that ``pairs`` use. Each pair sets an earlier file's first run beside a later one's."""

    files: dict[str, Inspection]
    pairs: tuple[Exploration | Unmatched, ...]

    @property
    def is_serious(self) -> bool:
        return any(each.is_serious for each in self.files.values())

    def sections(self) -> list[Section]:
        healths = [
            replace(each.sections()[0], title=f"Health of {listed([name])}")
            for name, each in self.files.items()
        ]
        step = Section("", TO_CHOOSE)
        is_open = any(pair.relation != "same" for pair in self.pairs)
        pairs = [replace(pair.pair_section(), figure=getattr(pair, "plot", None)) for pair in self.pairs]
        return [*pairs, *([step] if is_open else []), *healths]

    def plot(self) -> Any:
        """Draw the maps of the first two files that have items in common, or else the first file's health."""
        return next(each for each in (*self.pairs, *self.files.values()) if isinstance(each, Result)).plot()

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each pair."""
        return pd.DataFrame([pair.answer_json() for pair in self.pairs], columns=_FIGURES)

    def answer_json(self) -> dict[str, Any]:
        return {
            "files": [{"name": name, **each.answer_json()} for name, each in self.files.items()],
            "pairs": [pair.answer_json() for pair in self.pairs],
        }
