"""A recipe fitted to some runs: all that it takes to turn a new item's vector into its compact form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError
from evalcore.domain.coverage import lengths_of, runaway_rows
from evalcore.features.derive.recipe import Recipe

Matrix = NDArray[np.float32]

_LARGEST_CODE = 127
_WIDEST_RANGE = 16  # The median row then still has codes up to 8.
_UNIT_TOLERANCE = 0.02
_BLOCK_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class Transform:
    """``(x - mean) * weights``, times ``components`` if there are any, cut to ``dim`` columns, at ``precision``.

    ``x`` is the parents' vectors side by side. With ``unit``, rows are scaled to length 1 before they are rounded.
    An int8 code counts steps of ``scale``, and ``n_shortened`` of the parents' rows were too long for that.
    """

    mean: Matrix
    weights: Matrix
    components: Matrix | None
    dim: int
    precision: str = "float32"
    scale: float = 1.0
    unit: bool = False
    n_shortened: int = 0

    def apply(self, vectors: Matrix) -> Matrix:
        """Return the values that the compact form stands for: multiples of ``scale``, or ±1."""
        values = (vectors - self.mean) * self.weights
        values = values[:, : self.dim] if self.components is None else values @ self.components
        if self.unit:
            values /= np.linalg.norm(values, axis=1, keepdims=True).clip(1e-30)
        if self.precision == "binary":
            return np.where(values > 0, np.float32(1), np.float32(-1))
        if self.precision == "int8":
            # Clipping would turn a row that is too long, so it is shortened.
            steps = np.maximum(np.float32(self.scale), _peaks(values)[:, None] / _LARGEST_CODE)
            return np.rint(values / steps).astype(np.int8) * np.float32(self.scale)
        return values

    def of_runs(self, runs: Sequence[Embeddings]) -> tuple[pd.Index, Matrix]:
        """Return the ids and the vectors of the derived run."""
        item_ids, vectors = _side_by_side(runs, self.mean)
        return item_ids, np.concatenate([self.apply(block) for block in _blocks(vectors)])

    def of_tables(self, tables: Sequence[Embeddings], kind: str) -> tuple[pd.Index, Matrix]:
        """Return the ids and the vectors of the derived run's ``queries`` or ``users``.

        Moving all items changes no order by inner product, but moving a user would, so users are not centred. A
        row's length changes no order either, so under int8 each fills the whole range of codes.
        """
        own = replace(self, mean=np.zeros_like(self.mean)) if kind == "users" else self
        if self.precision != "int8":
            return own.of_runs(tables)
        ids, values = replace(own, precision="float32").of_runs(tables)
        steps = _peaks(values)[:, None] / _LARGEST_CODE
        return ids, np.rint(values / np.where(steps > 0, steps, 1)).astype(np.int8) * np.float32(self.scale)


def fit_transform(runs: Sequence[Embeddings], recipe: Recipe) -> Transform:
    """Several runs are joined: each is centred, and scaled so that its root mean squared length is its weight."""
    width, usual = sum(run.dim for run in runs), [_without_runaways(run) for run in runs]
    mean, weights, components = np.zeros(width, np.float32), np.ones(width, np.float32), None
    if len(runs) > 1 or recipe.pca:
        mean = np.concatenate([_mean(run) for run in usual])
    if len(runs) > 1:
        parts = np.array(recipe.weights.split(",") if recipe.weights else 1, float) / list(
            map(_spread, usual)
        )
        weights = np.repeat(parts, [run.dim for run in runs]).astype(np.float32)
    if recipe.pca:
        components = _components(Transform(mean, weights, None, width).of_runs(usual)[1], recipe.pca)
    elif recipe.truncate and len(runs) > 1:
        components = _first_of_each(runs, recipe.truncate)
    # An index of unit vectors multiplies them, and gives the cosines that were judged only if they stay so.
    unit = (len(runs) > 1 or recipe.dim(width) < width) and all(map(_is_unit, runs))
    transform = Transform(mean, weights, components, recipe.dim(width), unit=unit)
    if recipe.precision == "int8":
        # One step for all dimensions keeps angles. A few long rows must not make it too coarse for the others.
        peaks = _peaks(transform.of_runs(runs)[1])
        fits = peaks <= _WIDEST_RANGE * np.median(peaks[peaks > 0] if peaks.any() else 0)
        scale = float(np.float32(peaks[fits].max() / _LARGEST_CODE)) or 1.0
        transform = replace(transform, scale=scale, n_shortened=int(np.sum(~fits)))
    return replace(transform, precision=recipe.precision)


def _side_by_side(runs: Sequence[Embeddings], mean: Matrix) -> tuple[pd.Index, Matrix]:
    """Join the items of all runs. Where a run lacks one, the mean stands in, which centring makes zero."""
    if len(runs) == 1:
        return runs[0].item_ids, runs[0].vectors
    item_ids, parts = runs[0].item_ids.append([run.item_ids for run in runs[1:]]).unique(), []
    if len(item_ids) == sum(map(len, runs)):
        raise InputError(
            f"The candidates to join share no item (first ids: {runs[0].item_ids[0]!r} and "
            f"{runs[1].item_ids[0]!r}). Use the same item ids in every file."
        )
    for run, end in zip(runs, np.cumsum([run.dim for run in runs]), strict=True):
        part, covered = run.arranged(item_ids)
        part[~covered] = mean[end - run.dim : end]
        parts.append(part)
    return item_ids, np.hstack(parts)


def _first_of_each(runs: Sequence[Embeddings], count: int) -> Matrix:
    """Return dimensions × ``count``, which picks the first dimensions of every part, in proportion to its width."""
    depths = np.concatenate([np.arange(run.dim) / run.dim for run in runs])
    kept = np.sort(np.argsort(depths, kind="stable")[:count])
    return (np.arange(len(depths))[:, None] == kept).astype(np.float32)


def _without_runaways(run: Embeddings) -> Embeddings:
    """A mean, a spread or a principal component would describe those rows alone."""
    rows = runaway_rows(lengths_of(run.vectors))
    return Embeddings(run.item_ids.delete(rows), np.delete(run.vectors, rows, axis=0)) if len(rows) else run


def _is_unit(run: Embeddings) -> bool:
    lengths = lengths_of(run.vectors)
    return bool(np.all((lengths == 0) | (np.abs(lengths - 1) < _UNIT_TOLERANCE)))


def _peaks(values: Matrix) -> Matrix:
    return np.asarray(np.abs(values).max(axis=1))


def _mean(run: Embeddings) -> Matrix:
    return np.asarray(run.vectors.mean(axis=0, dtype=np.float64), np.float32)


def _spread(run: Embeddings) -> float:
    """Return the root mean squared distance from the mean, or 1 if all vectors are equal."""
    mean = _mean(run).astype(np.float64)
    return (
        float(np.sqrt(sum(np.square(block - mean).sum() for block in _blocks(run.vectors)) / len(run))) or 1.0
    )


def _components(centred: Matrix, count: int) -> Matrix:
    """Return dimensions × ``count``, widest first. Each has its largest entry positive, so that they repeat."""
    from scipy.linalg import eigh

    n_items, width = centred.shape
    if n_items < width:
        directions = np.linalg.svd(centred.astype(np.float64), full_matrices=False)[2][:count].T
    else:
        blocks = (block.astype(np.float64) for block in _blocks(centred))
        scatter = sum(block.T @ block for block in blocks)
        directions = eigh(scatter, subset_by_index=(width - count, width - 1))[1][:, ::-1]
    signs = np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(count)])
    return np.ascontiguousarray(directions * signs, np.float32)


def _blocks(vectors: Matrix) -> Iterator[Matrix]:
    step = max(1, _BLOCK_VALUES // vectors.shape[1])
    return (vectors[start : start + step] for start in range(0, len(vectors), step))
