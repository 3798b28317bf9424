"""What aligning a candidate's runs shows, measured one way for narrow runs and another for wide ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.geometry import wide
from evalcore.geometry.alignment import instability, instability_of, joint_rotations
from evalcore.geometry.moments import Matrix, Moments, as_square_distances, principal_plane, with_fixed_signs
from evalcore.geometry.rotation import best_rotation
from evalcore.geometry.shared import SharedItems


@dataclass(frozen=True, eq=False)
class Likeness:
    """Each matrix is runs × runs: mean squared distances ``before`` and ``after`` alignment, and CKA."""

    before: Matrix
    after: Matrix
    cka: Matrix


@dataclass(frozen=True, eq=False)
class Geometry:
    """``square_length`` and ``variance`` are means over the runs. ``Stability`` explains the rest."""

    found: Likeness
    by_chance: Likeness
    square_length: float
    variance: float
    instability: NDArray[np.float32]
    basis: Matrix
    variance_kept: float
    rotations: NDArray[np.float32]
    points: NDArray[np.float32] | None = None


def measure_geometry(shared: SharedItems, progress: Progress) -> Geometry:
    """Chance is the same runs with shuffled ids. Alignment alone explains much when vectors share a direction."""
    return _of_wide(shared, progress) if shared.is_wide else _of_narrow(shared, progress)


def _of_narrow(shared: SharedItems, progress: Progress) -> Geometry:
    def likeness(moments: Moments) -> tuple[Likeness, Matrix]:
        turns = joint_rotations(moments)
        return Likeness(moments.square_distances(), moments.square_distances(turns), moments.cka()), turns

    progress(0, "what chance would give")
    by_chance, _ = likeness(Moments.of(shared.shuffled()))
    progress(0.5, "aligning the runs")
    moments = Moments.of(shared)
    found, rotations = likeness(moments)
    covariance = np.mean(
        [turn.T @ moments.covariance(run, run) @ turn for run, turn in enumerate(rotations)], 0
    )
    return Geometry(
        found,
        by_chance,
        float(np.mean([moments.square_length(run) for run in range(moments.n_runs)])),
        float(np.trace(covariance)),
        instability(shared, rotations),
        *principal_plane(covariance),
        rotations.astype(np.float32),
    )


def _of_wide(shared: SharedItems, progress: Progress) -> Geometry:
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

    plane, variance_kept = principal_plane(covariance)
    basis = with_fixed_signs(to_first @ plane)
    plane = to_first.T @ basis
    points = [table @ plane + mean @ plane for table, mean in zip(tables, means, strict=True)]
    return Geometry(
        Likeness(before, after, cka),
        Likeness(as_square_distances(shuffled), wide.shuffled_distances(tables, means, spectra), chance_cka),
        float(squares.mean()),
        float(np.trace(covariance, dtype=np.float64)),
        moved,
        basis.astype(np.float64),
        variance_kept,
        np.zeros((n_runs, 0, 0), np.float32),
        np.array(points, np.float32),
    )


def cka_and_chance(pair: SharedItems) -> tuple[float, float]:
    """Return the CKA of two runs, which may differ in dimension, and what it would be by chance."""
    if pair.is_wide:
        tables = [pair.table(0), pair.table(1)]
        cka, chance = wide.cka_and_chance(tables, wide.centre(tables))
    else:
        cka, chance = Moments.of(pair).cka(), Moments.of(pair.shuffled()).cka()
    return float(cka[0, 1]), float(chance[0, 1])
