"""One candidate, or two side by side: their maps, an item's neighbours in each, and where they differ most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import InputError
from evalcore.domain.ids import as_ids, rows_of
from evalcore.domain.wording import percent, quoted
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.maps import ItemMap, PlaceName, align_maps, pca_map, place_names
from evalcore.features.stability.figures.maps import Panel, maps_figure
from evalcore.features.stability.items import Items
from evalcore.features.stability.plan import mapped_runs
from evalcore.features.stability.ship.result import change_table
from evalcore.features.stability.wording import sample_notes
from evalcore.geometry.neighbours import NEIGHBOURS, chance_overlap, nearest
from evalcore.geometry.shared import FEWEST_ITEMS, SAMPLE_SEED, SharedItems
from evalcore.jobs import Study
from evalcore.present.notebook import as_html
from evalcore.present.theme import escape
from evalcore.study.settings import Stated


@dataclass(frozen=True, eq=False)
class Exploration(Stated):
    """The first run of each candidate, on the items that both have. ``change`` is None until it is measured."""

    names: tuple[str, ...]
    shared: SharedItems
    items: Items
    maps: tuple[ItemMap, ...]
    change: Change | None = None

    @classmethod
    def of(
        cls, study: Study, left: str, right: str | None, change: Change | None, maps: Sequence[ItemMap] = ()
    ) -> Self:
        """With PCA maps, unless others are given. A candidate against itself shows its first two runs."""
        runs = [study.load(run) for _, run in mapped_runs(study, left, right)]
        if right is None and len(runs[0]) < FEWEST_ITEMS:
            raise InputError(f"A map needs {FEWEST_ITEMS} items, and {quoted(left)} has {len(runs[0])}.")
        shared = SharedItems.of(runs)
        items, maps = Items.of(study, shared.item_ids), maps or [pca_map(run) for run in runs]
        if right is None:
            return cls((left,), shared, items, tuple(maps))
        names = (left, right) if left != right else (f"{left}, run 1", f"{left}, run 2")
        return cls(names, shared, items, align_maps(*maps), change)

    def with_maps(self, left: ItemMap, right: ItemMap) -> Self:
        return replace(self, maps=align_maps(left, right))

    def __repr__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        return as_html(self, self.to_frame().head(10), notes=self.notes, digits=2)

    @property
    def sentence(self) -> str:
        both = " and ".join(map(quoted, self.names))
        if len(self.names) == 1:
            return f"This is how {both} arranges your {len(self.shared):,} items."
        if self.change is None:
            return f"{both} have {len(self.shared):,} items in common."
        return f"{both} agree on {percent(self.change.overlap.value)} of an item's {NEIGHBOURS} nearest neighbours."

    @property
    def notes(self) -> list[str]:
        n_items, drawn, notes = len(self.shared), self.maps[0], []
        kept = [percent(each.variance_kept) for each in self.maps if each.variance_kept is not None]
        if len(kept) < len(self.maps):
            notes.append("UMAP keeps neighbourhoods, not distances, and its layout is partly random.")
        else:
            notes.append(f"PCA keeps {' and '.join(kept)} of the variance.")
        if len(self.maps) == 2:
            notes.append(
                "The right map is turned to match the left. All figures are measured before projecting."
            )
        if any(self.place_names):
            notes.append(
                "A name stands where most of the nearest dots have that label, or that word in their title."
            )
        if len(drawn.item_ids) < n_items:
            notes.append(
                f"The maps draw a random {len(drawn.item_ids):,} of {n_items:,} items (seed {SAMPLE_SEED})."
            )
        if alone := sum(len(run) - n_items for run in self.shared.runs):
            notes.append(f"Items that only one side has ({alone:,}) are left out.")
        if self.change:
            overlap = self.change.overlap
            notes.append(
                f"The agreement's 95% interval is {percent(overlap.low)} to {percent(overlap.high)}, and chance "
                f"would give {percent(chance_overlap(n_items))}."
            )
            notes += sample_notes(len(self.change.queries), n_items)
        return notes

    @cached_property
    def table(self) -> pd.DataFrame:
        return change_table(self.change, self.items) if self.change else self.items.table

    @cached_property
    def place_names(self) -> list[list[PlaceName]]:
        """Those of each map."""
        items = self.items.table.iloc[rows_of(self.maps[0].item_ids, self.shared.item_ids)]
        return [place_names(drawn.points, items) for drawn in self.maps]

    @cached_property
    def _ranked(self) -> pd.DataFrame:
        if self.change is None:
            return self.table
        return self.table.sort_values(["neighbour_overlap", "movement"], ascending=[True, False])

    def to_frame(self) -> pd.DataFrame:
        """Every common item, most different first: by fewest shared neighbours, then by movement once aligned."""
        return self._ranked

    def neighbours(self, item: str) -> pd.DataFrame:
        """The item's ten nearest on each side, with their ranks, and which the right side kept, lost or gained."""
        if len(self.names) == 1:
            table = self.items.table.iloc[self._nearest(item)[0]].filter(["title", "label"])
            return table.assign(rank=range(1, NEIGHBOURS + 1))
        left, right = (pd.Series(range(1, NEIGHBOURS + 1), each, "Int64") for each in self._nearest(item))
        ranks = pd.concat({"left_rank": left, "right_rank": right}, axis=1, sort=False)
        status = np.select(
            [ranks["right_rank"].isna(), ranks["left_rank"].isna()], ["lost", "gained"], "kept"
        )
        table = self.items.table.iloc[ranks.index].filter(["title", "label"])
        return table.assign(**{name: column.array for name, column in ranks.items()}, status=status)

    def drawn(self, rows: Sequence[int]) -> list[str]:
        """The ids behind points' ``customdata``."""
        return list(self.maps[0].item_ids[sorted(set(rows))])

    def plot(
        self,
        colour: str | None = None,
        item: str | None = None,
        selected: Sequence[str] = (),
        values: Sequence[pd.Series | None] | None = None,
    ) -> go.Figure:
        """``colour`` is a column of ``to_frame()``, or names ``values``: one series by item id for each side."""
        item_ids, n_maps = self.maps[0].item_ids, len(self.maps)
        if values is None:
            colour = colour or ("label" if "label" in self.table else None)
            if colour and colour not in self.table:
                raise InputError(
                    f"There is nothing called {colour!r} to colour by. Choose among {', '.join(self.table)}."
                )
            values = [self.table[colour] if colour else None] * n_maps
        marks = (
            [self.shared.item_ids[each] for each in self._nearest(item)] if item else [as_ids([])] * n_maps
        )
        panels = [
            Panel(
                name, drawn.points, None if each is None else each.reindex(item_ids), self._rows(near), named
            )
            for name, drawn, each, near, named in zip(
                self.names, self.maps, values, marks, self.place_names, strict=True
            )
        ]
        focus = next(iter(self._rows([item] if item else [])), None)
        words = (colour or "").replace("_", " ").capitalize()
        return maps_figure(panels, self._hover, words, self._rows(selected), focus, colour == "events")

    @cached_property
    def _hover(self) -> np.ndarray:
        places = rows_of(self.maps[0].item_ids, self.shared.item_ids)
        texts = [escape(name) for name in self.items.names.iloc[places]]
        if "label" in self.table:
            labels = self.table["label"].iloc[places].fillna("")
            texts = [f"{text}<br>{escape(label)}" for text, label in zip(texts, labels, strict=True)]
        return np.array(texts, object)

    def _nearest(self, item: str) -> list[np.ndarray]:
        return [
            nearest(self.shared, side, np.array(self.items.places([item])))[0]
            for side in range(len(self.maps))
        ]

    def _rows(self, item_ids: Any) -> np.ndarray:
        rows = self.maps[0].item_ids.get_indexer(as_ids(item_ids))
        return rows[rows >= 0]
