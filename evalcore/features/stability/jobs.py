"""The kinds of job behind stability, ship and explore. Stored results are found by their names and arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, Embeddings, Interactions, LabelSplit, LogSplit, Progress
from evalcore.domain.log_split import cutoff_ticks
from evalcore.features.health.checks import check_health
from evalcore.features.health.checks.findings import SERIOUS
from evalcore.features.health.jobs import health
from evalcore.features.stability.drift import maps, swap
from evalcore.features.stability.drift.change import Change, measure_change
from evalcore.features.stability.drift.faults import (
    Match,
    Soundness,
    in_plain_units,
    measure_match,
    measure_soundness,
)
from evalcore.features.stability.drift.maps import MOST_MAP_ITEMS, ItemMap
from evalcore.features.stability.drift.summary import Stability, measure_stability
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.ship.index import IndexTest, measure_index
from evalcore.geometry.neighbours import query_count
from evalcore.jobs.job import Arguments, job_kind
from evalcore.models import MODELS
from evalcore.store.refs import RunRef

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PRODUCTS_A_SECOND = 1e10
_SELECTION_AS_DIMENSIONS = 16
_QUICK_SECONDS = 5


def _neighbour_seconds(runs: Sequence[RunRef], brief: bool = False) -> float:
    products = sum(
        query_count(run.n_items, run.dim, brief) * run.n_items * (run.dim + _SELECTION_AS_DIMENSIONS)
        for run in runs
    )
    return 0.2 + products / _PRODUCTS_A_SECOND


def _rotation_seconds(runs: Sequence[RunRef], fits_a_run: int) -> float:
    """A fit is two products with the table, and a decomposition in the smaller of items and dimensions."""
    sides = [(run.n_items, min(run.n_items, run.dim)) for run in runs]
    products = sum(side**2 * (n_items + 4 * side) for n_items, side in sides) / 2
    return fits_a_run * products / _PRODUCTS_A_SECOND


def _comparing_seconds(runs: Sequence[RunRef], brief: bool = False) -> float:
    return _neighbour_seconds(runs, brief) + _rotation_seconds(runs[1:], 5)


def _recommender_seconds(arguments: Arguments) -> float:
    return MODELS.named(arguments["model"]).seconds + len(arguments["runs"])


def _timed(seconds: Callable[[Arguments], float]) -> dict[str, Any]:
    return {"seconds": seconds, "quick": lambda given: seconds(given) < _QUICK_SECONDS}


def _swap_version(arguments: Arguments) -> list[int | str]:
    return [2, MODELS.named(arguments["model"]).version]


@job_kind(version=2, **_timed(lambda given: _comparing_seconds(given["runs"])))
def run_stability(runs: Sequence[Embeddings], progress: Progress) -> Stability:
    return measure_stability(runs, progress)


@job_kind(version=3, **_timed(lambda given: _comparing_seconds([*given["old"], *given["new"]])))
def version_change(old: Sequence[Embeddings], new: Sequence[Embeddings], progress: Progress) -> Change:
    return measure_change(old, new, progress)


@job_kind(version=1, **_timed(lambda given: _comparing_seconds([given["left"], given["right"]], brief=True)))
def pair_change(left: Embeddings, right: Embeddings, progress: Progress) -> Change:
    return measure_change([left], [right], progress, brief=True)


@job_kind(version=1, **_timed(lambda given: 0.2 + _rotation_seconds([given["new"]], 3)))
def version_match(old: Embeddings, new: Embeddings) -> Match:
    return measure_match(old, new)


@job_kind(version=lambda _: [2, health.version], quick=health.quick, seconds=health.seconds)
def version_soundness(
    old: Embeddings, run: Embeddings, log: Interactions | None, catalogue: Catalogue | None
) -> Soundness:
    findings = check_health(in_plain_units(run), log, catalogue).findings
    return measure_soundness(old, run, log, [each.title for each in findings if each.level == SERIOUS])


@job_kind(
    version=_swap_version,
    seconds=lambda given: 0.5 + given["runs"][0].n_items * given["runs"][0].dim / 1e5,
)
def swap_classifier(
    model: str,
    runs: Sequence[Embeddings],
    split: LabelSplit,
    progress: Progress,
    reruns: Sequence[Embeddings] = (),
) -> Swap:
    return swap.swap_classifier(MODELS.named(model), runs, split, progress, reruns)


@job_kind(version=_swap_version, seconds=_recommender_seconds)
def swap_towers(
    model: str,
    runs: Sequence[Embeddings],
    split: LogSplit,
    progress: Progress,
    reruns: Sequence[Embeddings] = (),
) -> Swap:
    """Test any swappable recommender. Studies know the job by this name."""
    return swap.swap_recommender(MODELS.named(model), runs, split, progress, reruns)


@job_kind(version=_swap_version, seconds=_recommender_seconds)
def swap_with_catalogue(
    model: str,
    runs: Sequence[Embeddings],
    split: LogSplit,
    progress: Progress,
    reruns: Sequence[Embeddings],
    catalogue: Catalogue | None,
) -> Swap:
    """This is a kind of its own, since one more argument would change the key of every stored ``swap_towers``."""
    return swap.swap_recommender(MODELS.named(model), runs, split, progress, reruns, catalogue)


@job_kind(version=1, seconds=lambda given: 3 * _neighbour_seconds([given["old"], given["new"]]))
def index_test(old: Embeddings, new: Embeddings, split: LogSplit) -> IndexTest:
    return measure_index(old, new, split)


@job_kind(version=1, quick=True)
def growing_items(log: Interactions, since: str, until: str) -> pd.Index:
    """Return the items that gained most of their events between two dates. Those that already sold best are not."""
    before, after = (
        np.bincount(log.items, np.asarray(log.timestamps) < cutoff_ticks(log, date), len(log.item_ids))
        for date in (since, until)
    )
    # A log that starts late makes every item double, which must not excuse best-sellers that were mixed up.
    return log.item_ids[(after > 0) & (after >= 2 * before) & (before < np.quantile(before, 0.9))]


@job_kind(version=1, quick=True)
def item_popularity(split: LogSplit) -> pd.Series:
    return pd.Series(split.train_counts, split.item_ids)


@job_kind(version=1, seconds=lambda given: 60 + min(given["run"].n_items, MOST_MAP_ITEMS) / 500)
def umap_map(run: Embeddings, progress: Progress) -> ItemMap:
    return maps.umap_map(run, progress)
