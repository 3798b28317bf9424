"""How far the runs of one candidate agree, over the whole catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, Progress, silent
from evalcore.geometry import wide
from evalcore.geometry.alignment import instability, instability_of, joint_rotations
from evalcore.geometry.moments import Matrix, Moments, as_square_distances, principal_plane, with_fixed_signs
from evalcore.geometry.neighbours import (
    chance_overlap,
    nearest_in_each,
    pairwise_overlap,
    query_places,
    sampling_variance,
)
from evalcore.geometry.rotation import best_rotation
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


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Each matrix is runs × runs: mean squared distances ``before`` and ``after`` alignment, and CKA."""

    before: Matrix
    after: Matrix
    cka: Matrix


@dataclass(frozen=True, eq=False)
class _Aligned:
    """``square_length`` and ``variance`` are means over the runs. ``Stability`` explains the rest."""

    found: _Pairs
    by_chance: _Pairs
    square_length: float
    variance: float
    instability: NDArray[np.float32]
    basis: Matrix
    variance_kept: float
    rotations: NDArray[np.float32]
    points: NDArray[np.float32] | None = None


def measure_stability(runs: Sequence[Embeddings], progress: Progress = silent) -> Stability:
    """Chance is the same runs with shuffled ids, since alignment alone explains much when vectors share a direction."""
    if len(runs) < 2:
        raise InputError(ONE_RUN)
    shared = SharedItems.of(runs)
    queries = query_places(shared)
    searching = 0.15 if shared.is_wide else 0.7
    overlaps, item_overlap = pairwise_overlap(
        nearest_in_each(shared, queries, lambda share, step: progress(searching * share, step))
    )
    align = _align_wide if shared.is_wide else _align_narrow
    aligned = align(
        shared.shortened(), lambda share, step: progress(searching + (1 - searching) * share, step)
    )
    found, by_chance, every_run = aligned.found, aligned.by_chance, np.arange(len(runs))
    unrelated = 2 * aligned.square_length or 1.0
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
        item_spacing=float(np.sqrt(max(0, 2 * aligned.variance) / unrelated)),
        instability=aligned.instability,
        queries=queries,
        item_overlap=item_overlap.astype(np.float32),
        rotations=aligned.rotations,
        basis=aligned.basis,
        variance_kept=aligned.variance_kept,
        points=aligned.points,
    )


def pairs_of(matrix: Matrix, runs: NDArray[np.int64]) -> Matrix:
    return matrix[np.ix_(runs, runs)][np.triu_indices(len(runs), 1)]


def _rotation_share(pairs: _Pairs, runs: NDArray[np.int64]) -> float:
    # The variance across runs is half the mean squared distance between two of them.
    total = pairs_of(pairs.before, runs).sum()
    return max(0.0, float(1 - pairs_of(pairs.after, runs).sum() / total)) if total else 1.0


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


def _align_narrow(shared: SharedItems, progress: Progress) -> _Aligned:
    def pairs(moments: Moments) -> tuple[_Pairs, Matrix]:
        turns = joint_rotations(moments)
        return _Pairs(moments.square_distances(), moments.square_distances(turns), moments.cka()), turns

    progress(0, "what chance would give")
    by_chance, _ = pairs(Moments.of(shared.shuffled()))
    progress(0.5, "aligning the runs")
    moments = Moments.of(shared)
    found, rotations = pairs(moments)
    turned = [turn.T @ moments.covariance(run, run) @ turn for run, turn in enumerate(rotations)]
    basis, variance_kept = principal_plane(covariance := np.mean(turned, axis=0))
    return _Aligned(
        found=found,
        by_chance=by_chance,
        square_length=float(np.mean([moments.square_length(run) for run in range(moments.n_runs)])),
        variance=float(np.trace(covariance)),
        instability=instability(shared, rotations),
        basis=basis,
        variance_kept=variance_kept,
        rotations=rotations.astype(np.float32),
    )


def _align_wide(shared: SharedItems, progress: Progress) -> _Aligned:
    from scipy import linalg

    n_runs, n_items = len(shared.runs), len(shared)
    tables = [shared.table(run) for run in range(n_runs)]
    before = wide.square_distances(tables)
    raw_means = np.array([table.mean(axis=0, dtype=np.float64) for table in tables])
    del tables
    tables = wide.aligned_tables(shared, lambda share, step: progress(0.8 * share, step))
    after = wide.square_distances(tables)
    moved = np.concatenate([instability_of([table[block] for table in tables]) for block in shared.blocks()])
    to_first = best_rotation(shared.table(0).T @ tables[0])

    progress(0.8, "CKA, and what chance would give")
    means = wide.centre(tables)
    cka, chance_cka = wide.cka_and_chance(tables, means)
    covariance, spectra = np.zeros((tables[0].shape[1],) * 2, tables[0].dtype), []
    for table in tables:
        own = table.T @ table / n_items
        covariance += own / n_runs
        spectra.append(linalg.eigvalsh(own, overwrite_a=True, check_finite=False))
    squares = np.array([each.sum(dtype=np.float64) for each in spectra]) + np.square(raw_means).sum(axis=1)
    shuffled = raw_means @ raw_means.T
    np.fill_diagonal(shuffled, squares)
    chance_after = wide.shuffled_distances(tables, means, spectra)

    plane, variance_kept = principal_plane(covariance)
    basis = with_fixed_signs(to_first @ plane)
    plane = to_first.T @ basis
    points = [table @ plane + mean @ plane for table, mean in zip(tables, means, strict=True)]
    return _Aligned(
        found=_Pairs(before, after, cka),
        by_chance=_Pairs(as_square_distances(shuffled), chance_after, chance_cka),
        square_length=float(squares.mean()),
        variance=float(np.trace(covariance, dtype=np.float64)),
        instability=moved,
        basis=basis.astype(np.float64),
        variance_kept=variance_kept,
        rotations=np.zeros((n_runs, 0, 0), np.float32),
        points=np.array(points, np.float32),
    )
