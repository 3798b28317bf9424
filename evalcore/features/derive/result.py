"""What ``derive`` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import Candidate
from evalcore.domain.embeddings import SECOND_TABLES, bytes_per_item, precision_of
from evalcore.domain.wording import counted, listed, quoted
from evalcore.features.derive.jobs import transform_job
from evalcore.features.derive.plan import Child
from evalcore.jobs import Study
from evalcore.present.result import Result
from evalcore.present.section import Section, Table


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Result):
    """These are the candidates that were made."""

    _study: Study
    _children: list[Child]
    _folders: Mapping[str, Path] = field(default_factory=dict)

    @property
    def candidates(self) -> list[Candidate]:
        """Return the new candidates, ready for ``compare``."""
        return [self._study.load_candidate(child.name) for child in self._children]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for child in self._children for note in self._notes_on(child)))

    def sections(self) -> list[Section]:
        parents = dict.fromkeys(parent.name for child in self._children for parent in child.parents)
        answer = f"Derived {counted(len(self._children), 'candidate')} from {listed(list(parents))}."
        table = Table("Candidates", self.to_frame().dropna(axis=1, how="all"))
        return [Section("Smaller and joined", answer, figure=self.plot, tables=[table], notes=self.notes)]

    def to_frame(self) -> pd.DataFrame:
        """Return one row a candidate. ``bytes`` and ``parent_bytes`` are those of one item's vector."""
        return pd.DataFrame(self._records()).drop(columns=["parents", "settings"])

    def answer_json(self) -> dict[str, Any]:
        return {"candidates": self._records(), "notes": self.notes}

    def plot(self) -> Any:
        """Draw each new candidate's size beside its parents'."""
        from evalcore.present.theme import bars_figure

        sizes = {" + ".join(each["parents"]): each["parent_bytes"] for each in self._records()}
        sizes |= {each["candidate"]: each["bytes"] for each in self._records()}
        return bars_figure(list(sizes), list(sizes.values()), "Bytes an item")

    def _records(self) -> list[dict[str, Any]]:
        held = self._study.candidates
        return [
            {
                "candidate": child.name,
                "parents": [parent.name for parent in child.parents],
                "settings": child.recipe.settings,
                "runs": len(child.origins),
                "items": held[child.name].runs[0].n_items,
                "dim": held[child.name].dim,
                "bytes": child.recipe.n_bytes(child.width),
                "parent_bytes": sum(
                    bytes_per_item(one.dim, precision_of(one.origin)) for one in child.parents
                ),
                "folder": str(self._folders[child.name]) if self._folders else None,
            }
            for child in self._children
        ]

    def _notes_on(self, child: Child) -> Iterator[str]:
        held, run = self._study.candidates, self._study.candidates[child.name].runs[0]
        for parent in child.parents:
            name = quoted(parent.name)
            if parent.leak:
                yield f"{name} saw the test events, and so has all that is derived from it."
            if (spare := len(held[parent.name].runs) - len(child.origins)) > 0:
                yield f"Left out {counted(spare, 'run')} of {name} with no partner to join."
            for kind, title in SECOND_TABLES.items():
                if held[parent.name].has(kind) and kind not in run.tables:
                    yield f"{quoted(child.name)} has no {title}, since only some of its parts have them."
            if lacking := run.n_items - parent.n_items:
                yield f"{name} lacks {lacking:,} of the {run.n_items:,} joined items, which get zeros for its part."
        if (fitted := self._study.result(transform_job(child.origins[0]))) and fitted.n_shortened:
            yield (
                f"In {quoted(child.name)}, {counted(fitted.n_shortened, 'very long vector')} had to be shortened, "
                "or one byte would have been too coarse for the others. Directions are kept."
            )
        if child.recipe.precision == "binary":
            distinct = len(np.unique(np.packbits(self._study.load(run).vectors > 0, axis=1), axis=0))
            if distinct < run.n_items / 2:
                yield (
                    f"{quoted(child.name)} has only {counted(distinct, 'distinct code')} for {run.n_items:,} items. "
                    "Keep more dimensions, or centre the vectors by PCA first."
                )
