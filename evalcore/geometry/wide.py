"""Alignment and likeness of wide runs, from the tables themselves.

The products between all pairs of runs, which serve narrow ones, would take (runs × dimensions)² of memory.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress, silent
from evalcore.geometry.moments import Matrix, as_cka, as_square_distances
from evalcore.geometry.rotation import Table, best_rotation
from evalcore.geometry.shared import SAMPLE_SEED, WIDEST_NARROW, SharedItems

_MOST_SWEEPS = 2
_SETTLED = 0.01
_BLOCK_VALUES = 1 << 24


def aligned_tables(shared: SharedItems, progress: Progress = silent) -> list[Table]:
    """Return the runs, jointly aligned, in a frame that is none of theirs: on one axis an item, if those are fewer."""
    tables = [_on_own_axes(shared.table(run)) for run in range(len(shared.runs))]
    _align_jointly(tables, progress)
    return tables


def _on_own_axes(table: Table) -> Table:
    if len(table) >= table.shape[1]:
        return table
    from scipy import linalg

    return np.ascontiguousarray(linalg.qr(table.T, mode="raw", overwrite_a=True, check_finite=False)[1].T)


def _align_jointly(tables: list[Table], progress: Progress = silent) -> None:
    """Turn each run to the sum of those before it, then in up to two sweeps to the sum of all the others."""
    n_runs, total = len(tables), tables[0].copy()
    n_sweeps = _MOST_SWEEPS if n_runs > 2 else 0

    def join(run: int, sweep: int) -> None:
        progress(
            (sweep + run / n_runs) / (n_sweeps + 1), f"aligning run {run + 1} of {n_runs}, pass {sweep + 1}"
        )
        tables[run] = tables[run] @ best_rotation(tables[run].T @ total)
        np.add(total, tables[run], out=total)

    for run in range(1, n_runs):
        join(run, 0)
    for sweep in range(1, n_sweeps + 1):
        before = square_distances(tables).sum()
        if before <= 1e-8 * n_runs * _mean_square(total):  # Only rounding is left.
            break
        for run in range(n_runs):
            total -= tables[run]
            join(run, sweep)
        if square_distances(tables).sum() >= (1 - _SETTLED) * before:
            break


def square_distances(tables: Sequence[Table]) -> Matrix:
    """Return, for each two runs, the mean squared distance between an item's vectors."""
    (n_items, dim), inner = tables[0].shape, np.zeros((len(tables), len(tables)))
    step = max(1, (1 << 15) // dim)
    for start in range(0, n_items, step):
        block = np.array([table[start : start + step].ravel() for table in tables], np.float64)
        inner += block @ block.T
    return as_square_distances(inner / n_items)


def centre(tables: Sequence[Table]) -> list[Matrix]:
    """Subtract each table's mean from it, and return the means."""
    means = [table.mean(axis=0, dtype=np.float64) for table in tables]
    for table, mean in zip(tables, means, strict=True):
        table -= mean.astype(table.dtype)
    return means


def cka_and_chance(centred: Sequence[Table], means: Sequence[Matrix]) -> tuple[Matrix, Matrix]:
    """Return the runs × runs linear CKA, and its exact mean over all shuffles of the ids."""
    n_items, n_runs = len(centred[0]), len(centred)
    alike = np.zeros((n_runs, n_runs))
    if n_items < sum(table.shape[1] for table in centred):
        step = max(1, min(256, _BLOCK_VALUES // (n_runs * n_items)))
        for start in range(0, n_items, step):
            # A strip of each items × items kernel, from its diagonal on. What lies beyond that counts twice.
            strips = np.array([table[start : start + step] @ table[start:].T for table in centred])
            strips[:, :, :step] *= 0.5**0.5
            alike += 2 * (strips.transpose(1, 0, 2) @ strips.transpose(1, 2, 0)).sum(axis=0, dtype=np.float64)
    else:
        for a, b in combinations_with_replacement(range(n_runs), 2):
            alike[a, b] = alike[b, a] = np.square(centred[a].T @ centred[b], dtype=np.float64).sum()
    alike /= n_items**2
    variances = np.array([_mean_square(table) for table in centred])
    squares = variances + [mean @ mean for mean in means]
    shuffled = np.outer(variances, variances) / (n_items - 1)
    np.fill_diagonal(shuffled, np.diag(alike))
    return as_cka(alike, squares), as_cka(shuffled, squares)


def shuffled_distances(
    centred: Sequence[Table], means: Sequence[Matrix], spectra: Sequence[Matrix]
) -> Matrix:
    """Return what ``square_distances`` would be for these runs, aligned after their ids were shuffled.

    That depends on the runs' spectra and on how many items there are to a dimension, so it is measured on a seeded
    scale model that keeps both. Aligning the shuffled runs themselves would double the work.
    """
    rng, (n_items, dim) = np.random.default_rng(SAMPLE_SEED), centred[0].shape
    n_rows = round(n_items * min(1, WIDEST_NARROW / dim))
    n_axes = min(dim, WIDEST_NARROW, n_rows - 1)
    models = []
    for table, mean, spectrum in zip(centred, means, spectra, strict=True):
        lengths = np.linalg.norm(table[rng.choice(n_items, n_rows, replace=False)], axis=1, keepdims=True)
        rows = np.hstack([np.ones((n_rows, 1)), lengths * rng.standard_normal((n_rows, n_axes))])
        running = np.append(0, np.cumsum(np.maximum(spectrum, 0), dtype=np.float64))
        variances = np.diff(np.interp(np.linspace(0, dim, n_axes + 1), np.arange(dim + 1), running))
        models.append(np.linalg.qr(rows)[0] * np.sqrt(n_rows * np.append(mean @ mean, variances.clip(0))))
    _align_jointly(models)
    return square_distances(models)


def principal_axes(table: Table, count: int) -> tuple[NDArray[np.floating], Table]:
    """Return the largest mean squares along orthogonal axes, and those axes as columns, from the smaller side."""
    from scipy import linalg

    n_items, dim = table.shape
    gram = table.T @ table if n_items >= dim else table @ table.T
    squares, axes = linalg.eigh(gram, subset_by_index=(max(0, len(gram) - count), len(gram) - 1))
    axes = axes[:, ::-1] if n_items >= dim else np.linalg.qr(table.T @ axes[:, ::-1])[0]
    return squares[::-1] / n_items, np.ascontiguousarray(axes)


def _mean_square(table: Table) -> float:
    return float(np.einsum("id,id->", table, table, dtype=np.float64)) / len(table)
