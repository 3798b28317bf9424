"""The stability of one candidate's runs, as tables, sentences and figures."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import Embeddings, InputError
from evalcore.features.stability import wording
from evalcore.features.stability.drift import tracks
from evalcore.features.stability.drift.summary import RunEstimate, Stability
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.drift.tracks import Sketch
from evalcore.features.stability.figures.runs import ITEM_COLOURS, runs_figure
from evalcore.features.stability.items import Items
from evalcore.geometry.alignment import consensus
from evalcore.geometry.neighbours import nearest
from evalcore.geometry.shared import SharedItems
from evalcore.present.notebook import as_html, notebook_extra
from evalcore.study.settings import Stated

if TYPE_CHECKING:
    from ipywidgets import Widget

MOST_ITEMS = len(ITEM_COLOURS)
_LISTED_ITEMS = 10


@dataclass(frozen=True, eq=False)
class Picture:
    """The ten-run picture, from the full alignment or from a sketch of it."""

    alignment: Stability | Sketch
    shared: SharedItems
    items: Items

    def plot(self, items: str | Sequence[str] = ()) -> go.Figure:
        chosen = [items] if isinstance(items, str) else list(items)
        if len(chosen) > MOST_ITEMS:
            raise InputError(f"The picture has room for {MOST_ITEMS} items, not {len(chosen)}. Choose fewer.")
        places = self.items.places(chosen) if chosen else [self.alignment.typical_place]
        return runs_figure(
            tracks.follow(self.shared, self.alignment, places), self._backdrop, self.items.name
        )

    @cached_property
    def _backdrop(self) -> tracks.Positions:
        return tracks.backdrop(self.shared, self.alignment)


@dataclass(frozen=True, eq=False)
class RunStability(Stated):
    """How far the runs of one candidate agree, with the swap tests that have been made."""

    summary: Stability
    shared: SharedItems
    items: Items
    swaps: tuple[Swap, ...] = ()
    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return " ".join(self.sentences)

    def _repr_html_(self) -> str:
        return as_html(self, self.to_frame(), notes=self.notes)

    @property
    def sentences(self) -> list[str]:
        """That runs differ, what of that matters, and what it does to each model."""
        opening = [wording.runs_differ(self.summary), wording.what_matters(self.summary)]
        return opening + [wording.swap_sentence(swap) for swap in self.swaps]

    @property
    def notes(self) -> list[str]:
        return [*wording.notes(self.summary), *wording.swap_notes(self.swaps), *self.remarks]

    @property
    def run_files(self) -> list[str]:
        """The name of each run's file, in the order of the runs' numbers; empty for one that had none."""
        return [run.file_name for run in self.shared.runs]

    @property
    def readings(self) -> dict[str, RunEstimate]:
        return {name: getattr(self.summary, name) for name in ("rotation_share", "neighbour_overlap", "cka")}

    @cached_property
    def typical_item(self) -> str:
        return str(self.summary.item_ids[self.summary.typical_place])

    def to_frame(self) -> pd.DataFrame:
        """Each figure with its 95% interval and its baseline: chance, or for a model the trivial answer."""
        rows = [(name, *asdict(reading).values()) for name, reading in self.readings.items()]
        for swap in self.swaps:
            for served, found in (("own", swap.own), ("swapped", swap.swapped), ("aligned", swap.aligned)):
                if found:
                    name = f"{swap.model} {swap.metric}, {served}"
                    rows.append((name, found.value, found.low, found.high, swap.baseline.value))
        return pd.DataFrame(rows, columns=["measure", "value", "low", "high", "baseline"])

    def to_json(self) -> dict[str, Any]:
        summary, readings = self.summary, self.readings
        worst = self.by_item.nlargest(_LISTED_ITEMS, "instability").index
        return {
            "runs": summary.n_runs,
            **{name: reading.value for name, reading in readings.items()},
            **({"swap": swap_json(self.swaps[0])} if self.swaps else {}),
            "swaps": [swap_json(swap) for swap in self.swaps],
            "intervals": {name: [reading.low, reading.high] for name, reading in readings.items()},
            "chance": {name: reading.chance for name, reading in readings.items()},
            "items": len(summary.item_ids),
            "queries": len(summary.queries),
            "outlying_runs": [run + 1 for run in summary.outlying_runs],
            "run_files": self.run_files,
            "least_stable": list(worst),
            "notes": self.notes,
        }

    def plot(self, items: str | Sequence[str] = ()) -> go.Figure:
        """The ten-run picture for up to five items, or else for the item of median instability."""
        return self._picture.plot(items)

    def widget(self) -> "Widget":
        """For Jupyter: find an item, and the ten-run picture is drawn for it. Needs the extra `notebook`."""
        with notebook_extra():
            from evalcore.features.stability.widget import runs_widget
        return runs_widget(self)

    @cached_property
    def by_item(self) -> pd.DataFrame:
        """Every item's ``instability``, and its ``neighbour_overlap`` if it was among the queries."""
        overlap = np.full(len(self.items), np.nan)
        overlap[self.summary.queries] = self.summary.item_overlap
        return self.items.table.assign(instability=self.summary.instability, neighbour_overlap=overlap)

    @cached_property
    def by_category(self) -> pd.DataFrame:
        """Each label's mean instability with its 95% interval, least stable first."""
        from scipy.special import stdtrit

        if "label" not in self.by_item:
            raise InputError("These items have no labels. Give a catalogue with a label column.")
        table = self.by_item.groupby("label")["instability"].agg(
            items="size", instability="mean", error="sem"
        )
        reach = table.pop("error") * stdtrit(table["items"] - 1, 0.975)
        table = table.assign(
            low=(table["instability"] - reach).clip(lower=0), high=table["instability"] + reach
        )
        return table.sort_values("instability", ascending=False)

    def neighbours(self, item: str) -> pd.DataFrame:
        """Whoever is among the item's ten nearest in some run: in how many runs, and at which rank in each."""
        asked = np.array(self.items.places([item]))
        lists = np.vstack([nearest(self.shared, run, asked) for run in range(self.summary.n_runs)])
        places = tracks.most_frequent(lists)
        found = places[:, None, None] == lists
        ranks = np.where(found.any(axis=2), found.argmax(axis=2) + 1, np.nan)
        table = self.items.table.iloc[places].filter(["title", "label"]).assign(runs=found.sum(axis=(1, 2)))
        return table.assign(
            **{f"run {run + 1}": pd.array(column, dtype="Int64") for run, column in enumerate(ranks.T)}
        )

    def kernel(self, item: str, other: str) -> pd.DataFrame:
        """The inner product and the cosine of two items in each run. No rotation changes either."""
        values, cosines = tracks.kernel_values(self.shared, *self.items.places([item, other]))
        runs = pd.RangeIndex(1, len(values) + 1, name="run")
        return pd.DataFrame({"inner_product": values, "cosine": cosines}, runs)

    def consensus(self) -> Embeddings:
        """The mean of the aligned runs, in the first run's coordinates."""
        return consensus(self.shared.runs)

    @cached_property
    def _picture(self) -> Picture:
        return Picture(self.summary, self.shared, self.items)


def swap_json(swap: Swap) -> dict[str, Any]:
    scores = {"own": swap.own, "swapped": swap.swapped, "aligned": swap.aligned, "baseline": swap.baseline}
    return {
        "model": swap.model,
        "metric": swap.metric,
        **{name: found and found.value for name, found in scores.items()},
        "intervals": {name: found and [found.low, found.high] for name, found in scores.items()},
    }
