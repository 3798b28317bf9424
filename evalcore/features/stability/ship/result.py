"""The result of ``ship``: whether a new version of the vectors can replace the old one."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import Embeddings
from evalcore.domain.wording import counted, percent
from evalcore.features.stability.figures.charts import movement_figure
from evalcore.features.stability.items import Items, item_table
from evalcore.features.stability.ship.answer import Evidence, ShipAnswer, answer_from
from evalcore.features.stability.ship.index import WAYS, IndexTest
from evalcore.features.stability.wording import sample_notes, swap_notes
from evalcore.geometry.alignment import align_to
from evalcore.geometry.neighbours import chance_overlap
from evalcore.present.report import is_report, report_html
from evalcore.present.result import Result
from evalcore.present.section import Section, Table

_LISTED_ITEMS = 100
_QUESTION = "Can I ship the new version?"
_REPORT = "Version check"
is_ours = partial(is_report, title=_REPORT)
_OUTCOMES = {True: "Passed", False: "Failed", None: "Cannot tell"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShipCheck(Evidence, Result):
    """The first run of the old version is checked against the first of the new. ``others`` were added or removed."""

    old: Embeddings
    new: Embeddings
    others: Items
    tested_from: str | None
    old_leaked: bool

    def sections(self) -> list[Section]:
        checks = [f"{_OUTCOMES[check.passed]}: {check.sentence}" for check in self.decision.checks]
        moved = [item_table("Moved farthest", self.moved), item_table("Added or removed", self._others)]
        return [
            Section(_QUESTION, self.decision.sentence, paragraphs=checks, notes=self.notes),
            Section("Which items moved?", self.items_sentence, figure=self.plot, tables=moved),
            *([_index_section(self.index)] if self.index else []),
        ]

    def to_html(self) -> str:
        """Return a report that works offline."""
        answer, moved, *index = self.sections()
        slide = replace(answer, paragraphs=[moved.answer], figure=moved.figure)
        body = [Section("Checks", paragraphs=answer.paragraphs), *index, replace(moved, figure=None)]
        return report_html("", slide, [*body, self.repeat_section()], _REPORT)

    @cached_property
    def decision(self) -> ShipAnswer:
        return answer_from(self)

    @property
    def ship(self) -> bool | None:
        """The answer is True to ship the aligned vectors, False to hold them, and None if the data cannot tell."""
        return self.decision.ship

    @property
    def findings(self) -> list[str]:
        return [*(check.sentence for check in self.decision.checks), self.items_sentence]

    @property
    def items_sentence(self) -> str:
        change, moved = self.change, self.change.moved
        yardstick = "their run noise explains" if change.noise else "the median item"
        learning = f" Of those that moved, {self.learning.sum():,} are learning: most of their events came in between."
        return (
            f"{moved.sum():,} of {len(moved):,} common items ({percent(moved.mean())}) moved far more than "
            f"{yardstick}; the new version adds {counted(len(change.added), 'item')} and removes "
            f"{len(change.removed):,}.{learning if self.learning.any() else ''}"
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
        if self.tested_from and self.tests_a_recommender:
            notes.append(f"Only events from {self.tested_from} on are tested.")
        if self.old_leaked and self.tests_a_recommender:
            notes.append("The old version saw the test events, so its score is too high, and so is any loss.")
        if len(change.added) and not self.index:
            notes.append("Added items have no old vectors, so only their health and length are checked.")
        if not (self.swaps or self.index):
            needs = "The swap test shows" if self.can_swap else "Labels or a log show"
            notes.append(f"No model was tested. {needs} whether a model of the old vectors survives.")
        return notes

    @cached_property
    def moved(self) -> pd.DataFrame:
        """These are the flagged items, farthest first."""
        return self._common[self.change.moved].sort_values("movement", ascending=False)

    def to_frame(self) -> pd.DataFrame:
        """Return every item's ``status`` (moved, kept, added or removed), title, events, movement and overlap."""
        common = self._common.assign(status=np.where(self.change.moved, "moved", "kept"))
        return pd.concat([common.sort_values("movement", ascending=False), self._others])

    def answer_json(self) -> dict[str, Any]:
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
            "swaps": [swap.to_json() for swap in self.swaps],
            "index": self.index and asdict(self.index),
            "tested_from": self.tested_from,
            "learning": list(change.item_ids[self.learning]),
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
        """Return the new vectors, added items included, in the old version's coordinates and dimension."""
        return align_to(self.new, self.old)

    @cached_property
    def _others(self) -> pd.DataFrame:
        ranked = self.others.table.iloc[self.others.search("")]
        return ranked.assign(status=np.where(ranked.index.isin(self.change.added), "added", "removed"))

    @cached_property
    def _common(self) -> pd.DataFrame:
        common = self.items.with_change(self.change).assign(usual_movement=self.change.usual)
        return common.assign(learning=self.learning) if self.growing.any() else common


def _index_section(index: IndexTest) -> Section:
    rates = {WAYS[way]: f"{score.value:.1%}" for way, score in index.scores.items()}
    gains = {WAYS[way]: f"{g.value:+.1%} ({g.low:+.1%} to {g.high:+.1%})" for way, g in index.gains.items()}
    gains[WAYS["old"]] = ""
    ways = pd.DataFrame({"hit rate": rates, "change (95% interval)": gains}).rename_axis("way")
    answer = "another item of its visit" if index.within_visits else "what its shopper chose next"
    meaning = f"Over {index.scores['old'].n:,} users, a hit is an item whose top ten holds {answer}."
    return Section("What does the index gain?", paragraphs=[meaning], tables=[Table("Ways to serve", ways)])
