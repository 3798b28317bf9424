"""How far the runs of one candidate agree, over the whole catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, Progress, silent
from evalcore.features.stability.drift.likeness import Likeness, measure_geometry
from evalcore.geometry.moments import Matrix
from evalcore.geometry.neighbours import (
    chance_overlap,
    nearest_in_each,
    pairwise_overlap,
    query_places,
    sampling_variance,
)
from evalcore.geometry.shared import SharedItems
from evalcore.metrics.intervals import critical_value

ONE_RUN = (
    "Stability compares independent runs of one method, and there is only one run. "
    "Train the same method again with another seed, and give both runs."
)
_OUTLYING_RATIO = 1.5
_NEGLIGIBLE_DISTANCE = 0.02


@dataclass(frozen=True)
class RunEstimate:
    """A figure has its 95% interval over runs (NaN with only two), and what it would be by ``chance``."""

    value: float
    low: float
    high: float
    chance: float


@dataclass(frozen=True, eq=False)
class Stability:
    """The figures cover ``item_ids``, the items that all runs have. Matrices are runs × runs.

    ``instability`` is given for every item and ``item_overlap`` for the places in ``queries``. Distances are
    root mean squares, as a share of the distance between unrelated vectors of the same length;
    ``item_spacing`` is that between two items of one run. ``basis`` (d × 2) is the one projection that all runs share.
    Wide runs keep their aligned ``points`` in it (runs × items × 2), and their ``rotations`` are runs × 0 × 0.
    """

    item_ids: pd.Index
    n_left_out: int
    rotation_share: RunEstimate
    neighbour_overlap: RunEstimate
    cka: RunEstimate
    overlap_matrix: Matrix
    cka_matrix: Matrix
    raw_distances: Matrix
    aligned_distances: Matrix
    item_spacing: float
    instability: NDArray[np.float32]
    queries: NDArray[np.int64]
    item_overlap: NDArray[np.float32]
    rotations: NDArray[np.float32]
    basis: Matrix
    variance_kept: float
    points: NDArray[np.float32] | None = None

    @property
    def n_runs(self) -> int:
        return len(self.rotations)

    @property
    def dim(self) -> int:
        return len(self.basis)

    @property
    def identical(self) -> bool:
        return not self.raw_distances.any()

    @property
    def typical_place(self) -> int:
        """The item of median instability gives an opening picture that neither flatters nor alarms."""
        middle = len(self.instability) // 2
        return int(np.argpartition(self.instability, middle)[middle])

    def aligned_points(self, vectors: Matrix, places: NDArray[np.int64]) -> Matrix:
        """Return the aligned, projected points of the items at ``places``, given their vectors in each run."""
        if self.points is None:
            return vectors @ (self.rotations @ self.basis)
        return self.points[:, places].astype(np.float64)

    def instability_at(self, places: NDArray[np.int64]) -> NDArray[np.floating]:
        return self.instability[places]

    @cached_property
    def outlying_runs(self) -> list[int]:
        """These runs (from 0) lie half as far again from the others as those do from each other, once aligned."""
        if self.n_runs < 3:
            return []
        found = []
        for run in range(self.n_runs):
            others = np.delete(np.arange(self.n_runs), run)
            usual = np.median(pairs_of(self.aligned_distances, others))
            if np.median(self.aligned_distances[run, others]) > max(
                _OUTLYING_RATIO * usual, _NEGLIGIBLE_DISTANCE
            ):
                found.append(run)
        return found


def measure_stability(runs: Sequence[Embeddings], progress: Progress = silent) -> Stability:
    if len(runs) < 2:
        raise InputError(ONE_RUN)
    shared = SharedItems.of(runs)
    queries = query_places(shared)
    searching = 0.15 if shared.is_wide else 0.7
    overlaps, item_overlap = pairwise_overlap(
        nearest_in_each(shared, queries, lambda share, step: progress(searching * share, step))
    )
    geometry = measure_geometry(
        shared, lambda share, step: progress(searching + (1 - searching) * share, step)
    )
    found, by_chance, every_run = geometry.found, geometry.by_chance, np.arange(len(runs))
    unrelated = 2 * geometry.square_length or 1.0
    return Stability(
        item_ids=shared.item_ids,
        n_left_out=runs[0].item_ids.append([run.item_ids for run in runs[1:]]).nunique() - len(shared),
        rotation_share=_over_runs(
            lambda kept: _rotation_share(found, kept), len(runs), _rotation_share(by_chance, every_run)
        ),
        neighbour_overlap=_over_runs(
            lambda kept: pairs_of(overlaps, kept).mean(),
            len(runs),
            chance_overlap(len(shared)),
            sampling_variance(item_overlap, len(shared)),
        ),
        cka=_over_runs(
            lambda kept: pairs_of(found.cka, kept).mean(),
            len(runs),
            float(pairs_of(by_chance.cka, every_run).mean()),
        ),
        overlap_matrix=overlaps,
        cka_matrix=found.cka,
        raw_distances=np.sqrt(found.before / unrelated),
        aligned_distances=np.sqrt(found.after / unrelated),
        item_spacing=float(np.sqrt(max(0, 2 * geometry.variance) / unrelated)),
        instability=geometry.instability,
        queries=queries,
        item_overlap=item_overlap.astype(np.float32),
        rotations=geometry.rotations,
        basis=geometry.basis,
        variance_kept=geometry.variance_kept,
        points=geometry.points,
    )


def pairs_of(matrix: Matrix, runs: NDArray[np.int64]) -> Matrix:
    return matrix[np.ix_(runs, runs)][np.triu_indices(len(runs), 1)]


def _rotation_share(likeness: Likeness, runs: NDArray[np.int64]) -> float:
    # The variance across runs is half the mean squared distance between two of them.
    total = pairs_of(likeness.before, runs).sum()
    return max(0.0, float(1 - pairs_of(likeness.after, runs).sum() / total)) if total else 1.0


def _over_runs(
    statistic: Callable[[NDArray[np.int64]], float], n_runs: int, chance: float, query_variance: float = 0.0
) -> RunEstimate:
    """The interval is a jackknife over runs, since pairs that share a run are not independent."""
    runs = np.arange(n_runs)
    value, reach = float(statistic(runs)), np.nan
    if n_runs > 2:
        run_variance = (n_runs - 1) * np.var([statistic(np.delete(runs, run)) for run in runs])
        reach = np.sqrt(critical_value(n_runs - 1) ** 2 * run_variance + 1.96**2 * query_variance)
    low, high = np.clip([value - reach, value + reach], 0, 1).tolist()
    return RunEstimate(value, low, high, chance)
