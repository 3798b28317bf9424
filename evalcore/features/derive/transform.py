"""A recipe fitted to some runs: all that it takes to turn a new item's vector into its compact form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError
from evalcore.features.derive.recipe import Recipe

Matrix = NDArray[np.float32]

_LARGEST_CODE = 127
_BLOCK_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class Transform:
    """``(x - mean) * weights``, times ``components`` if there are any, cut to ``dim`` columns, at ``precision``.

    ``x`` is the parents' vectors side by side. An int8 code counts steps of ``scale``.
    """

    mean: Matrix
    weights: Matrix
    components: Matrix | None
    dim: int
    precision: str = "float32"
    scale: float = 1.0

    def apply(self, vectors: Matrix) -> Matrix:
        """Return the values that the compact form stands for: multiples of ``scale``, or ±1."""
        values = (vectors - self.mean) * self.weights
        values = values[:, : self.dim] if self.components is None else values @ self.components
        if self.precision == "binary":
            return np.where(values > 0, np.float32(1), np.float32(-1))
        if self.precision == "int8":
            scale = np.float32(self.scale)
            return np.clip(np.rint(values / scale), -_LARGEST_CODE, _LARGEST_CODE).astype(np.int8) * scale
        return values

    def of_runs(self, runs: Sequence[Embeddings]) -> tuple[pd.Index, Matrix]:
        """Return the ids and the vectors of the derived run."""
        item_ids, vectors = _side_by_side(runs)
        return item_ids, np.concatenate([self.apply(block) for block in _blocks(vectors)])


def fit_transform(runs: Sequence[Embeddings], recipe: Recipe) -> Transform:
    """Several runs are joined: each is centred, and scaled so that its mean squared length is 1."""
    width = sum(run.dim for run in runs)
    mean, weights = np.zeros(width, np.float32), np.ones(width, np.float32)
    if len(runs) > 1 or recipe.pca:
        mean = np.concatenate([_mean(run) for run in runs])
    if len(runs) > 1:
        weights = np.concatenate([np.full(run.dim, 1 / _spread(run), np.float32) for run in runs])
    transform = Transform(mean, weights, None, width)
    if recipe.pca:
        transform = replace(transform, components=_components(transform.of_runs(runs)[1], recipe.pca))
    transform = replace(transform, dim=recipe.dim(width))
    if recipe.precision == "int8":
        # One step for all dimensions, so that an index can multiply the codes as they are.
        largest = np.abs(transform.of_runs(runs)[1]).max()
        transform = replace(transform, scale=float(np.float32(largest / _LARGEST_CODE)) or 1.0)
    return replace(transform, precision=recipe.precision)


def _side_by_side(runs: Sequence[Embeddings]) -> tuple[pd.Index, Matrix]:
    """Join the items of all runs. Where a run lacks one, its mean stands in, which centring makes zero."""
    if len(runs) == 1:
        return runs[0].item_ids, runs[0].vectors
    item_ids, parts = runs[0].item_ids.append([run.item_ids for run in runs[1:]]).unique(), []
    if len(item_ids) == sum(map(len, runs)):
        raise InputError(
            f"The candidates to join share no item (first ids: {runs[0].item_ids[0]!r} and "
            f"{runs[1].item_ids[0]!r}). Use the same item ids in every file."
        )
    for run in runs:
        part, covered = run.arranged(item_ids)
        part[~covered] = _mean(run)
        parts.append(part)
    return item_ids, np.hstack(parts)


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
