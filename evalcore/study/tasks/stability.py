"""The jobs behind the Stability and Explore pages."""

from collections.abc import Sequence

import pandas as pd

from evalcore import retrain
from evalcore.domain import Embeddings, LabelSplit, LogSplit, Progress
from evalcore.stability import maps, swap
from evalcore.stability.change import Change, measure_change
from evalcore.stability.maps import MOST_MAP_ITEMS, ItemMap
from evalcore.stability.neighbours import query_count
from evalcore.stability.summary import Stability, measure_stability
from evalcore.stability.swap import Swap
from evalcore.study.job import Arguments, task
from evalcore.study.refs import RunRef

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PRODUCTS_A_SECOND = 1e10
_SELECTION_AS_DIMENSIONS = 16
_QUICK_SECONDS = 5


def _neighbour_seconds(runs: Sequence[RunRef]) -> float:
    products = sum(
        query_count(run.n_items) * run.n_items * (run.dim + _SELECTION_AS_DIMENSIONS) for run in runs
    )
    return 0.2 + products / _PRODUCTS_A_SECOND


def _stability_seconds(arguments: Arguments) -> float:
    return _neighbour_seconds(arguments["runs"])


def _change_seconds(arguments: Arguments) -> float:
    return _neighbour_seconds([*arguments["old"], *arguments["new"]])


def _swap_version(arguments: Arguments) -> list[int]:
    return [1, retrain.VERSIONS[arguments["model"]]]


@task(
    version=1,
    quick=lambda arguments: _stability_seconds(arguments) < _QUICK_SECONDS,
    seconds=_stability_seconds,
)
def run_stability(runs: Sequence[Embeddings], progress: Progress) -> Stability:
    return measure_stability(runs, progress)


@task(version=1, quick=lambda arguments: _change_seconds(arguments) < _QUICK_SECONDS, seconds=_change_seconds)
def version_change(old: Sequence[Embeddings], new: Sequence[Embeddings], progress: Progress) -> Change:
    return measure_change(old, new, progress)


@task(
    version=_swap_version, seconds=lambda given: 0.5 + given["runs"][0].n_items * given["runs"][0].dim / 1e5
)
def swap_classifier(model: str, runs: Sequence[Embeddings], split: LabelSplit, progress: Progress) -> Swap:
    return swap.swap_classifier(model, runs, split, progress)


@task(
    version=_swap_version,
    seconds=lambda given: (12 if given["model"] == "dense" else 30) + len(given["runs"]),
)
def swap_towers(model: str, runs: Sequence[Embeddings], split: LogSplit, progress: Progress) -> Swap:
    return swap.swap_towers(model, runs, split, progress)


@task(version=1, quick=True)
def item_popularity(split: LogSplit) -> pd.Series:
    return pd.Series(split.train_counts, split.item_ids)


@task(version=1, seconds=lambda given: 60 + min(given["run"].n_items, MOST_MAP_ITEMS) / 500)
def umap_map(run: Embeddings, progress: Progress) -> ItemMap:
    return maps.umap_map(run, progress)
