"""Whether a new version of the vectors can replace the old one, as a decision, tables and a figure."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import Embeddings
from evalcore.domain.wording import counted, percent
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.faults import Match, Soundness
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.figures.charts import movement_figure
from evalcore.features.stability.items import Items
from evalcore.features.stability.runs import swap_json
from evalcore.features.stability.ship.checks import (
    DEFAULT_MAX_LOST,
    match_checks,
    moved_checks,
    soundness_checks,
)
from evalcore.features.stability.ship.decision import Decision, Setting, decide
from evalcore.features.stability.wording import sample_notes, swap_notes
from evalcore.geometry.alignment import align_to
from evalcore.geometry.neighbours import chance_overlap
from evalcore.present.notebook import as_html
from evalcore.study.settings import Stated

_LISTED_ITEMS = 100


@dataclass(frozen=True, eq=False)
class ShipCheck(Stated):
    """The first run of the old version against the first of the new."""

    change: Change
    old: Embeddings
    new: Embeddings
    items: Items
    swaps: tuple[Swap, ...] = ()
    min_overlap: float | None = None
    max_loss: float | None = None
    max_lost: float = DEFAULT_MAX_LOST
    soundness: Soundness = field(kw_only=True)
    match: Match = field(kw_only=True)
    setting: Setting = field(kw_only=True)

    def __repr__(self) -> str:
        return " ".join([self.decision.sentence, *self.findings])

    def _repr_html_(self) -> str:
        return as_html(
            self.decision.sentence, self.moved.head(10), notes=self.findings + self.notes, digits=3
        )

    @cached_property
    def decision(self) -> Decision:
        events = self.items.table.get("events")
        weights = events.to_numpy() if events is not None and events.any() else None
        *slipped, aligned = match_checks(self.match)
        sound, moved = soundness_checks(self.soundness, self.max_lost), moved_checks(self.change, weights)
        guards = [*slipped, *sound, aligned, *moved]
        return decide(
            self.change, self.match, self.swaps, guards, self.setting, self.min_overlap, self.max_loss
        )

    @property
    def ship(self) -> bool | None:
        """True to ship the aligned vectors, False to hold them, and None when the data cannot tell."""
        return self.decision.ship

    @property
    def findings(self) -> list[str]:
        return [*(check.sentence for check in self.decision.checks), self.items_sentence]

    @property
    def items_sentence(self) -> str:
        change, moved = self.change, self.change.moved
        yardstick = "their run noise explains" if change.noise else "the median item"
        return (
            f"{moved.sum():,} of {len(moved):,} common items ({percent(moved.mean())}) moved far more than "
            f"{yardstick}; the new version adds {counted(len(change.added), 'item')} and removes "
            f"{len(change.removed):,}."
        )

    @property
    def notes(self) -> list[str]:
        change = self.change
        notes = sample_notes(len(change.queries), len(change.item_ids)) + swap_notes(self.swaps)
        if change.old_dim != change.new_dim:
            effect = "drops what does not fit" if change.new_dim > change.old_dim else "keeps every cosine"
            notes.append(
                f"Aligning takes the new {change.new_dim} dimensions to the old {change.old_dim}, which {effect}."
            )
        if change.few_items:
            notes.append(
                f"{len(change.item_ids):,} common items are few for {max(change.old_dim, change.new_dim):,} "
                "dimensions, so an alignment carries over poorly to items that it was not fitted on."
            )
        if len(change.added):
            notes.append(
                "Added items have nothing to be compared with: only their health and length are checked."
            )
        if not self.swaps:
            testable = self.setting.has_labels or self.setting.has_log
            needs = "The swap test shows" if testable else "Labels or a log show"
            notes.append(f"No model was tested. {needs} whether a model of the old vectors survives.")
        return notes

    @cached_property
    def moved(self) -> pd.DataFrame:
        """The flagged items, farthest first."""
        return self._common[self.change.moved].sort_values("movement", ascending=False)

    def to_frame(self) -> pd.DataFrame:
        """Every item's ``status`` (moved, kept, added or removed), movement and neighbour overlap."""
        common = self._common.assign(status=np.where(self.change.moved, "moved", "kept"))
        added, removed = (
            pd.DataFrame({"status": status}, item_ids.rename("item"))
            for status, item_ids in (("added", self.change.added), ("removed", self.change.removed))
        )
        return pd.concat([common.sort_values("movement", ascending=False), added, removed])

    def to_json(self) -> dict[str, Any]:
        change, noise = self.change, self.change.noise
        return {
            "ship": self.ship,
            "verdict": self.decision.sentence,
            "checks": [vars(check) for check in self.decision.checks],
            "lacks": [lack.sentence() for lack in self.decision.lacks],
            "alignment": vars(self.match),
            "neighbour_overlap": change.overlap.value,
            "cka": change.cka,
            "intervals": {"neighbour_overlap": [change.overlap.low, change.overlap.high]},
            "chance": {"neighbour_overlap": chance_overlap(len(change.item_ids)), "cka": change.chance_cka},
            "run_noise": noise
            and {"runs": noise.n_runs, "neighbour_overlap": noise.overlap, "lowest": noise.lowest},
            "beyond_noise": change.beyond_noise,
            "swaps": [swap_json(swap) for swap in self.swaps],
            "items": len(change.item_ids),
            "queries": len(change.queries),
            "added": len(change.added),
            "removed": len(change.removed),
            "lost": {"items": self.soundness.n_lost, "share": self.soundness.lost_share},
            "moved": len(self.moved),
            "most_moved": list(self.moved.index[:_LISTED_ITEMS]),
            "notes": self.notes,
        }

    def plot(self) -> go.Figure:
        return movement_figure(self.change)

    def aligned(self) -> Embeddings:
        """The new vectors, added items included, in the old version's coordinates and dimension."""
        return align_to(self.new, self.old)

    @cached_property
    def _common(self) -> pd.DataFrame:
        return change_table(self.change, self.items).assign(usual_movement=self.change.usual)


def change_table(change: Change, items: Items) -> pd.DataFrame:
    overlap = np.full(len(items), np.nan)
    overlap[change.queries] = change.item_overlap
    return items.table.assign(neighbour_overlap=overlap, movement=change.movement)
