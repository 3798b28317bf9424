"""The result of ``explore``: one or two candidates' maps, an item's neighbours in each, and where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import InputError
from evalcore.domain.ids import as_ids
from evalcore.domain.wording import counted, percent, quoted
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.maps import ItemMap, align_maps, nearest_drawn, pca_map
from evalcore.features.stability.drift.relation import Relation, relation_of
from evalcore.features.stability.figures.maps import Panel, maps_figure
from evalcore.features.stability.items import Items, item_table
from evalcore.features.stability.wording import length_notes, sample_notes
from evalcore.geometry.neighbours import NEIGHBOURS, chance_overlap, nearest, overlap
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems
from evalcore.present.result import Result
from evalcore.present.section import Fact, Section, Table
from evalcore.present.theme import escape

_MOST_CHANGED, _SHOWN_NEIGHBOURS = 10, 3


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Result):
    """This holds each side's first run, on the items that both have. ``change`` is None until it is measured.

    Without ``umaps``, PCA's maps are made when they are first drawn.
    """

    names: tuple[str, ...]
    shared: SharedItems
    items: Items
    umaps: tuple[ItemMap, ...]
    change: Change | None = None

    def sections(self) -> list[Section]:
        sections = [Section("The maps", self.sentence, figure=self.plot, caption=self.picture_key)]
        if self.change:
            differing = [item_table("Where they differ most", self.table)]
            sections.append(Section("", paragraphs=[self._order], tables=differing))
        return [*sections, Section("How far to trust the map", notes=self.notes, detail=True)]

    def pair_section(self) -> Section:
        """Return how the two sides differ, without the maps."""
        change, n_items = self._measured, len(self.shared)
        kept, low, high, chance = map(percent, (*astuple(change.overlap)[:3], chance_overlap(n_items)))
        cka = f"{change.cka:.3f}", f"1 is the same. By chance: {change.chance_cka:.3f}."
        if np.isnan(change.cka):
            cka = "undefined", "On one side, nothing varies."
        facts = [
            Fact(
                "Items in common",
                f"{n_items:,}",
                f"Added: {len(change.added):,}. Gone: {len(change.removed):,}.",
            ),
            Fact("Neighbours that stay", kept, f"95% interval {low} to {high}. By chance: {chance}."),
            Fact("Overall likeness (linear CKA)", *cka),
        ]
        tables = (
            [Table("The items that changed most", self._named_changes(), digits=2)] if self._changes else []
        )
        notes = [*sample_notes(len(change.queries), n_items), *length_notes(self.shared)]
        return Section(
            " and ".join(map(quoted, self.names)),
            self.sentence,
            facts=facts,
            tables=tables,
            notes=[self._order, *notes] if tables else notes,
        )

    def answer_json(self) -> dict[str, Any]:
        change = self._measured
        return {
            **dict(zip("ab", self.names, strict=True)),
            "common": len(self.shared),
            "added": len(change.added),
            "gone": len(change.removed),
            "overlap": change.overlap.value,
            "cka": change.cka,
            "relation": self.relation,
            "sentence": self.sentence,
            "intervals": {"overlap": [change.overlap.low, change.overlap.high]},
            "chance": {"overlap": chance_overlap(len(self.shared)), "cka": change.chance_cka},
            "queries": len(change.queries),
            "changed_most": self._changes,
        }

    def item_section(self, item: str) -> Section:
        table, name = self.neighbours(item), self.items.names[item]
        keeps = f"keeps {(table['status'] == 'kept').sum()} of its" if "status" in table else "has these"
        words = f"{name} (the star) {keeps} {NEIGHBOURS} nearest neighbours (the diamonds)."
        return Section("Its neighbours", words, tables=[Table("Neighbours", table)])

    @property
    def sentence(self) -> str:
        both = " and ".join(map(quoted, self.names))
        if len(self.names) == 1:
            return f"This is how {both} arranges your {len(self.shared):,} items."
        if self.change is None:
            return f"{both} have {len(self.shared):,} items in common."
        change = self.change
        agree = f"agree on {percent(change.overlap.value)} of an item's {NEIGHBOURS} nearest neighbours"
        if self.relation == "same":
            return f"{both} hold the same vectors for their {len(self.shared):,} common items."
        if self.relation == "rotation":
            return f"{both} are a rotation of each other, scale aside: they {agree}."
        if self.relation == "related" and change.mostly_exact and (n_moved := int(change.moved.sum())):
            return f"{both} are related: they {agree}, and only {counted(n_moved, 'item')} really moved."
        chance = percent(chance_overlap(len(self.shared)))
        return f"{both} are {self.relation}: they {agree}, where chance gives {chance}."

    @cached_property
    def relation(self) -> Relation:
        return relation_of(self.shared, self._measured)

    @cached_property
    def maps(self) -> tuple[ItemMap, ...]:
        maps = self.umaps or tuple(map(pca_map, self.shared.runs))
        return align_maps(*maps) if len(maps) == 2 else maps

    @property
    def picture_key(self) -> str:
        words = "Each dot is an item, and items that a candidate finds alike lie close together."
        if (n_drawn := len(self.maps[0].item_ids)) < len(self.shared):
            words += (
                f" The dots are a random {n_drawn:,} of {len(self.shared):,} items (seed {SAMPLE_SEED}); "
                "a found item that is not among them is drawn at its nearest."
            )
        return words

    @property
    def notes(self) -> list[str]:
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        n_items = len(self.shared)
        kept = [percent(each.variance_kept) for each in self.maps if each.variance_kept is not None]
        if len(kept) < len(self.maps):
            yield "UMAP keeps neighbourhoods, not distances, and its layout is partly random."
        else:
            yield f"PCA keeps {' and '.join(kept)} of the variance."
        if len(self.maps) == 2:
            yield "The right map is turned to match the left. All figures are measured before projecting."
        if alone := sum(len(run) - n_items for run in self.shared.runs):
            yield f"Items that only one side has ({alone:,}) are left out."
        if self.change:
            low, high = self.change.overlap.low, self.change.overlap.high
            yield f"The agreement's 95% interval is {percent(low)} to {percent(high)}."
            yield from sample_notes(len(self.change.queries), n_items)

    @cached_property
    def table(self) -> pd.DataFrame:
        if self.change is None:
            return self.items.table
        table = self.items.with_change(self.change).sort_values("movement", ascending=False)
        return table if self._is_sampled else table.sort_values("neighbour_overlap", kind="stable")

    @cached_property
    def _changes(self) -> list[dict[str, Any]]:
        """The first items of the table have their neighbours on either side, unless nothing changed."""
        if self.relation in ("same", "rotation"):
            return []
        movement, ids = self.table["movement"].head(_MOST_CHANGED), self.shared.item_ids
        before, after = (nearest(self.shared, side, ids.get_indexer(movement.index)) for side in (0, 1))
        rows = zip(movement.items(), overlap(before, after), before, after, strict=True)
        return [
            {"item": item, "overlap": kept, "movement": moved, "before": [*ids[was]], "after": [*ids[now]]}
            for (item, moved), kept, was, now in rows
        ]

    def _named_changes(self) -> pd.DataFrame:
        names, table = self.items.names, pd.DataFrame(self._changes)
        for side in ("before", "after"):
            table[f"nearest {side}"] = [
                " | ".join(names[near[:_SHOWN_NEIGHBOURS]]) for near in table.pop(side)
            ]
        return table.assign(item=names[table["item"]].array)

    @property
    def _measured(self) -> Change:
        assert self.change
        return self.change

    @property
    def _is_sampled(self) -> bool:
        """Movement is known for every item, but neighbours may be for a sample alone."""
        return len(self._measured.queries) < len(self.shared)

    @property
    def _order(self) -> str:
        order = "Items that share the fewest neighbours come first, then those that moved most"
        if self._is_sampled:
            order = f"Of all {len(self.shared):,} items, those that moved most come first"
        return f"{order}. Movement is measured once aligned: 0 is none, and 1 as far as an unrelated vector."

    def to_frame(self) -> pd.DataFrame:
        """Return the common items, most different first: by shared neighbours, unless sampled, then by movement."""
        return self.table

    def neighbours(self, item: str) -> pd.DataFrame:
        """Return the item's ten nearest on each side, with their ranks, and which were kept, lost or gained."""
        if len(self.names) == 1:
            table = self.items.table.iloc[self._nearest(item)[0]].filter(["title", "label"])
            return table.assign(rank=range(1, NEIGHBOURS + 1))
        left, right = (pd.Series(range(1, NEIGHBOURS + 1), each, "Int64") for each in self._nearest(item))
        ranks = pd.concat({"left_rank": left, "right_rank": right}, axis=1, sort=False)
        status = np.select([ranks[side].isna() for side in ranks], ["gained", "lost"], "kept")
        table = self.items.table.iloc[ranks.index].filter(["title", "label"])
        return table.assign(**{name: column.array for name, column in ranks.items()}, status=status)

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
                raise InputError(f"There is no colour {colour!r}. Choose among {', '.join(self.table)}.")
            values = [self.table[colour] if colour else None] * n_maps
        colours = [None if each is None else each.reindex(item_ids) for each in values]
        points = [drawn.points for drawn in self.maps]
        found = self._marks(item) if item else [pd.Series()] * n_maps
        panels, rows = (
            list(map(Panel, self.names, points, colours, found)),
            item_ids.get_indexer(as_ids(selected)),
        )
        return maps_figure(panels, self._hover, colour or "", rows[rows >= 0])

    def _marks(self, item: str) -> Iterator[pd.Series]:
        """Yield, for each side, where the item and its neighbours are drawn, by their names."""
        for run, near in zip(self.shared.runs, self._nearest(item), strict=True):
            names = self.items.names.iloc[[*self.items.places([item]), *near]]
            yield pd.Series(nearest_drawn(run, self.maps[0].item_ids, names.index), names.map(escape))

    @cached_property
    def _hover(self) -> np.ndarray:
        texts = self.items.names[drawn := self.maps[0].item_ids].map(escape)
        if "label" in self.table:
            texts += "<br>" + self.items.table["label"][drawn].fillna("").map(escape)
        return texts.to_numpy(object)

    def _nearest(self, item: str) -> list[np.ndarray]:
        place = np.array(self.items.places([item]))
        return [nearest(self.shared, side, place)[0] for side in range(len(self.names))]
