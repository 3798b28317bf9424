"""The result of ``stability``: how far the runs of one candidate agree."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.domain import Embeddings, InputError
from evalcore.domain.wording import percent
from evalcore.features.stability import wording
from evalcore.features.stability.drift import tracks
from evalcore.features.stability.drift.summary import RunEstimate, Stability
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.figures import charts
from evalcore.features.stability.figures.runs import ITEM_COLOURS, runs_figure
from evalcore.features.stability.items import Items, item_table
from evalcore.geometry.alignment import consensus
from evalcore.geometry.neighbours import nearest, unit_length
from evalcore.geometry.shared import SharedItems
from evalcore.present.result import Result
from evalcore.present.section import Fact, Section, Table

if TYPE_CHECKING:
    from ipywidgets import Widget

MOST_ITEMS = len(ITEM_COLOURS)
MATRICES = {
    "Neighbour overlap": "overlap_matrix",
    "CKA": "cka_matrix",
    "Distance once aligned": "aligned_distances",
}
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rotation_share": ("Scatter that is only rotation", percent),
    "neighbour_overlap": ("Neighbours that stay", percent),
    "cka": ("Overall likeness (1 is the same)", "{:.3f}".format),
}
_COLUMNS = ["measure", "value", "low", "high", "baseline"]
_LISTED_IN_JSON, _LISTED_IN_TABLES = 10, 50


@dataclass(frozen=True, eq=False, repr=False)
class RunStability(Result):
    """This holds how far the runs of one candidate agree, with the swap tests that have been made."""

    summary: Stability
    shared: SharedItems
    items: Items
    swaps: tuple[Swap, ...] = ()
    remarks: tuple[str, ...] = ()

    def sections(self) -> list[Section]:
        details = [self.method_section(), self.stability_by_item(), *self.breakdowns(), self.matrix_section()]
        return [self.overview(), *map(swap_section, self.swaps), *details]

    def overview(self) -> Section:
        outlying = len(self.summary.outlying_runs)
        return Section(
            "How far do the runs agree?",
            wording.headline(self.summary),
            figure=self.plot,
            caption=wording.PICTURE_KEY,
            facts=[self._fact(name) for name in _MEASURES],
            warnings=self.notes[:outlying],
            notes=self.notes[outlying:],
        )

    def _fact(self, name: str) -> Fact:
        (title, words), reading = _MEASURES[name], self.readings[name]
        if np.isnan(reading.value) or (name == "rotation_share" and self.summary.identical):
            return Fact(title, "undefined", "Nothing varies here.")
        value, low, high, chance = map(words, astuple(reading))
        interval = "" if np.isnan(reading.low) else f"95% interval {low} to {high}. "
        return Fact(title, value, f"{interval}By chance: {chance}.")

    def method_section(self) -> Section:
        notes = [*wording.MEANINGS, wording.picture_note(self.summary)]
        return Section("How this is measured", notes=notes, detail=True)

    def stability_by_item(self) -> Section:
        ends = [
            item_table("Least stable items", self.by_item.nlargest(_LISTED_IN_TABLES, "instability")),
            item_table("Most stable items", self.by_item.nsmallest(_LISTED_IN_TABLES, "instability")),
        ]
        return Section("By item", paragraphs=[wording.INSTABILITY], tables=ends, detail=True)

    def breakdowns(self) -> Iterator[Section]:
        """Yield instability by popularity and by category, where events and labels are known."""
        table = self.by_item
        if self.items.events is not None:
            yield Section("By popularity", figure=partial(charts.popularity_figure, table), detail=True)
        if "label" in table and table["label"].notna().any():
            yield Section(
                "By category", tables=[Table("Categories", self.by_category, digits=3)], detail=True
            )

    def matrix_section(self, measure: str = "Neighbour overlap") -> Section:
        matrix, outlying = getattr(self.summary, MATRICES[measure]), self.summary.outlying_runs
        notes = ["No run stands apart."] if len(matrix) > 2 and not outlying else []
        figure = partial(charts.matrix_figure, matrix, measure, outlying)
        return Section("Run against run", figure=figure, notes=notes, detail=True)

    def item_section(self, item: str) -> Section:
        neighbours, n_runs = self.neighbours(item), self.summary.n_runs
        instability = self.by_item["instability"]
        words = (
            f"{self.items.names[item]} has {len(neighbours)} different neighbours in its ten nearest over {n_runs} "
            f"runs, and {(neighbours['runs'] == n_runs).sum()} of them in every run. Its instability is "
            f"{instability[item]:.2f}, against {instability.median():.2f} for the median item."
        )
        return Section("Its neighbours", words, tables=[Table("Rank in each run", neighbours)])

    def similarity_section(self, item: str, other: str | None = None) -> Section:
        """The ``other`` item is the steadiest neighbour, unless one is given."""
        other = other or str(self.neighbours(item).index[0])
        kernel = self.kernel(item, other)
        values, cosines = kernel["inner_product"], kernel["cosine"]
        words = (
            f"Its kernel value (inner product) with {self.items.names[other]} is {values.mean():.3g} ± "
            f"{values.std():.2g} over the runs, and its cosine {cosines.mean():.3f} ± {cosines.std():.3f} (mean and "
            "standard deviation). No rotation changes either."
        )
        return Section("Its similarity", paragraphs=[words])

    @property
    def sentences(self) -> list[str]:
        """These say that runs differ, what of that matters, and what it does to each model."""
        opening = [wording.headline(self.summary), *wording.on_distance(self.summary)]
        return opening + [wording.swap_sentence(swap) for swap in self.swaps]

    @property
    def notes(self) -> list[str]:
        own = [*wording.notes(self.summary, self.run_files), *wording.length_notes(self.shared)]
        return [*own, *wording.swap_notes(self.swaps), *self.remarks]

    @property
    def run_files(self) -> list[str]:
        """Each run's file is named in the order of the runs' numbers; a run that had none has an empty name."""
        return [run.file_name for run in self.shared.runs]

    @property
    def readings(self) -> dict[str, RunEstimate]:
        return {name: getattr(self.summary, name) for name in _MEASURES}

    @cached_property
    def typical_item(self) -> str:
        return str(self.summary.item_ids[self.summary.typical_place])

    def to_frame(self) -> pd.DataFrame:
        """Return each figure with its 95% interval and its baseline: chance, or for a model the trivial answer."""
        rows = [(name, *astuple(reading)) for name, reading in self.readings.items()]
        return pd.DataFrame(rows + [row for swap in self.swaps for row in _rows(swap)], columns=_COLUMNS)

    def answer_json(self) -> dict[str, Any]:
        summary, readings = self.summary, self.readings
        worst = self.by_item.nlargest(_LISTED_IN_JSON, "instability").index
        return {
            "runs": summary.n_runs,
            **{name: reading.value for name, reading in readings.items()},
            **({"swap": self.swaps[0].to_json()} if self.swaps else {}),
            "swaps": [swap.to_json() for swap in self.swaps],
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
        """Draw the ten-run picture for up to five items, or else for the item of median instability."""
        chosen = [items] if isinstance(items, str) else list(items)
        if len(chosen) > MOST_ITEMS:
            raise InputError(f"The picture has room for {MOST_ITEMS} items, not {len(chosen)}. Choose fewer.")
        places = self.items.places(chosen or [self.typical_item])
        followed = [tracks.follow(self.shared, self.summary, place) for place in places]
        return runs_figure(followed, tracks.backdrop(self.shared, self.summary), self.items.names)

    def widget(self) -> "Widget":
        """Return a Jupyter widget that finds an item and draws its picture. It needs the extra `notebook`."""
        from evalcore.features.stability.widget import runs_widget

        return runs_widget(wording.headline(self.summary), self.items, self.typical_item, self.plot)

    @cached_property
    def by_item(self) -> pd.DataFrame:
        """Every item has its ``instability``, and its ``neighbour_overlap`` if it was among the queries."""
        overlap = pd.Series(self.summary.item_overlap, self.summary.item_ids[self.summary.queries], float)
        return self.items.table.assign(instability=self.summary.instability, neighbour_overlap=overlap)

    @cached_property
    def by_category(self) -> pd.DataFrame:
        """Each label has its mean instability with a 95% interval, and the least stable comes first."""
        from scipy.special import stdtrit

        if "label" not in self.by_item:
            raise InputError("These items have no labels. Give a catalogue with a label column.")
        groups = self.by_item.groupby("label")["instability"]
        table, mean = groups.agg(items="size", instability="mean"), groups.mean()
        reach = groups.sem() * stdtrit(table["items"] - 1, 0.975)
        table = table.assign(low=(mean - reach).clip(lower=0), high=mean + reach)
        return table.sort_values("instability", ascending=False)

    def neighbours(self, item: str) -> pd.DataFrame:
        """Return the items among this one's ten nearest in some run, with their rank in each run."""
        asked = np.array(self.items.places([item]))
        lists = np.vstack([nearest(self.shared, run, asked) for run in range(self.summary.n_runs)])
        places = tracks.most_frequent(lists)
        found = places[:, None, None] == lists
        ranks = np.where(found.any(axis=2), found.argmax(axis=2) + 1, np.nan)
        table = self.items.table.iloc[places].filter(["title", "label"]).assign(runs=found.sum(axis=(1, 2)))
        by_run = {f"run {run + 1}": pd.array(column, dtype="Int64") for run, column in enumerate(ranks.T)}
        return table.assign(**by_run)

    def kernel(self, item: str, other: str) -> pd.DataFrame:
        """Return the inner product and the cosine of two items in each run. No rotation changes either."""
        pair = tracks.vectors_in_runs(self.shared, np.array(self.items.places([item, other])))
        values, cosines = (each.prod(axis=1).sum(axis=1) for each in (pair, unit_length(pair)))
        runs = pd.RangeIndex(1, len(values) + 1, name="run")
        return pd.DataFrame({"inner_product": values, "cosine": cosines}, runs)

    def consensus(self) -> Embeddings:
        """Return the mean of the aligned runs, in the first run's coordinates."""
        return consensus(self.shared.runs)


def swap_section(swap: Swap) -> Section:
    title, figure = f"Does it break the {wording.model_words(swap).name}?", partial(charts.swap_figure, swap)
    scores = Table("Scores, with 95% intervals", pd.DataFrame(_rows(swap), columns=_COLUMNS), digits=3)
    return Section(title, wording.swap_sentence(swap), figure=figure, tables=[scores])


def _rows(swap: Swap) -> list[tuple[Any, ...]]:
    return [
        (f"{swap.model} {swap.metric}, {served}", found.value, found.low, found.high, swap.baseline.value)
        for served, found in swap.scores.items()
        if found
    ]
