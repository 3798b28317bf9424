"""Orthogonal Procrustes alignment: turn or mirror a run, which changes none of its inner products."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings
from evalcore.drift.moments import Matrix, Moments
from evalcore.drift.shared import SAMPLE_SEED, SharedItems

_MOST_SWEEPS = 30
_SETTLED = 1e-7
_REFITS = 2
_STRAY = 3
_FOLDS = 5
ITEMS_PER_DIMENSION = 4


def best_rotation(product: Matrix) -> Matrix:
    """The R that brings X @ R closest to Y, given XᵀY. Between dimensions it embeds or projects."""
    left, _, right = np.linalg.svd(product, full_matrices=False)
    return left @ right


def joint_rotations(moments: Moments) -> Matrix:
    """Runs × d × d rotations that leave the least variance across runs, in the first run's frame.

    This is generalised Procrustes analysis: unlike aligning to one run, it favours none of them.
    """
    runs = range(moments.n_runs)
    rotations = [np.eye(len(moments.means[0]))] + [best_rotation(moments.product(run, 0)) for run in runs[1:]]
    for _ in range(_MOST_SWEEPS if len(runs) > 2 else 0):
        gain = 0.0
        for run in runs:
            pull = np.sum(
                [moments.product(run, other) @ rotations[other] for other in runs if other != run], 0
            )
            turned = best_rotation(pull)
            gain += float(np.vdot(turned - rotations[run], pull))
            rotations[run] = turned
        if gain <= _SETTLED * moments.square_length(0) * len(runs) ** 2:
            break
    return np.array(rotations) @ rotations[0].T


def fit_mapping(pair: SharedItems) -> Matrix:
    """The rotation, times one scale factor, that takes the second of two runs onto the first."""
    return _steady_fit(pair)[0]


def align_to(new: Embeddings, old: Embeddings) -> Embeddings:
    """All of ``new``, added items too, in the coordinates, scale and dimension of ``old``."""
    mapping = fit_mapping(SharedItems.of([old, new]))
    whole = SharedItems((new,), new.item_ids, np.arange(len(new))[None])
    return Embeddings(new.item_ids, _mapped(whole, 0, mapping), new.origin)


def align_held_out(pair: SharedItems) -> Embeddings:
    """The second run's shared items, each aligned to the first run by a mapping that was fitted without it.

    This is the alignment to test on: with few items for the dimension, a rotation memorises those that it sees.
    """
    steady = _steady_fit(pair)[1]
    folds = np.random.default_rng(SAMPLE_SEED).permutation(len(pair)) % _FOLDS
    parts = [pair.subset(np.flatnonzero(steady & (folds == fold))) for fold in range(_FOLDS)]
    moments = [Moments.of(part) for part in parts]
    aligned = np.empty((len(pair), pair.runs[0].dim), np.float32)
    for fold in range(_FOLDS):
        others = Moments.pooled(moments, [0 if at == fold else len(part) for at, part in enumerate(parts)])
        places = np.flatnonzero(folds == fold)
        aligned[places] = _mapped(pair.subset(places), 1, _scaled_rotation(others))
    return Embeddings(pair.item_ids, aligned)


def consensus(runs: Sequence[Embeddings]) -> Embeddings:
    """Each item's mean over the aligned runs that have it, in the first run's frame."""
    rotations = joint_rotations(Moments.of(SharedItems.of(runs)))
    item_ids = runs[0].item_ids.append([run.item_ids for run in runs[1:]]).unique()
    total = Embeddings(item_ids, np.zeros((len(item_ids), runs[0].dim), np.float32))
    counts = np.zeros((len(item_ids), 1), np.float32)
    for run, rotation in zip(runs, rotations, strict=True):
        rows = total.rows_for(run.item_ids)
        total.vectors[rows] += run.vectors @ rotation.astype(np.float32)
        counts[rows] += 1
    return Embeddings(item_ids, total.vectors / counts, runs[0].origin)


def instability(shared: SharedItems, mappings: Matrix | Sequence[Matrix]) -> NDArray[np.float32]:
    """Each item's standard deviation across mapped runs, over its length: 0 is no movement, 1 unrelated."""
    result = np.zeros(len(shared), np.float32)
    for block in shared.blocks():
        mapped = np.array([shared.vectors(run, block) @ mapping for run, mapping in enumerate(mappings)])
        variance = mapped.var(axis=0, ddof=1).sum(axis=1)
        length = np.einsum("rid,rid->i", mapped, mapped) / len(mapped)
        result[block] = np.sqrt(variance / np.where(length > 0, length, 1))
    return result


def _steady_fit(pair: SharedItems) -> tuple[Matrix, NDArray[np.bool_]]:
    """The mapping, and the items that it rests on.

    It is fitted again without the items that it fits far worse than the rest, so that a few items which
    really moved do not drag all the others along.
    """
    mapping, used = _scaled_rotation(Moments.of(pair)), np.ones(len(pair), bool)
    for _ in range(_REFITS):
        misses = np.concatenate(
            [
                np.linalg.norm(pair.vectors(1, part) @ mapping - pair.vectors(0, part), axis=1)
                for part in pair.blocks()
            ]
        )
        steady = misses <= _STRAY * np.median(misses)
        if steady.all() or steady.sum() < ITEMS_PER_DIMENSION * max(mapping.shape):
            break
        mapping, used = _scaled_rotation(Moments.of(pair.subset(np.flatnonzero(steady)))), steady
    return mapping, used


def _mapped(shared: SharedItems, run: int, mapping: Matrix) -> NDArray[np.float32]:
    """The product is in float64, since the factor between two versions' units may not fit float32."""
    return np.vstack([(shared.vectors(run, block) @ mapping).astype(np.float32) for block in shared.blocks()])


def _scaled_rotation(pair: Moments) -> Matrix:
    rotation = best_rotation(pair.product(1, 0))
    length = np.vdot(rotation, pair.product(1, 1) @ rotation)
    return rotation * np.sqrt(pair.square_length(0) / length) if length > 0 else rotation
