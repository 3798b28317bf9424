"""Orthogonal Procrustes alignment: turn or mirror a run, which changes none of its inner products."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings
from evalcore.domain.coverage import lengths_of
from evalcore.geometry.moments import Matrix, Moments
from evalcore.geometry.rotation import Table, Turn, best_rotation, few_rows_rotation
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems
from evalcore.geometry.wide import aligned_tables

_MOST_SWEEPS = 30
_SETTLED = 1e-7
_REFITS = 2
_OUTLYING_MISS = 3
_FOLDS = 5
_ROWS_A_BLOCK = 4096
ITEMS_PER_DIMENSION = 4


def joint_rotations(moments: Moments) -> Matrix:
    """Return the runs × d × d rotations that leave the least variance across runs, in the first run's frame.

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


def align_to(new: Embeddings, old: Embeddings) -> Embeddings:
    """Return all of ``new``, added items too, in the coordinates, scale and dimension of ``old``.

    Its query and user vectors go through the same mapping.
    """
    fits = _Fits(SharedItems.of([old, new]))
    mapping = fits.steady()[0]

    def mapped(table: Embeddings) -> Embeddings:
        return Embeddings(table.item_ids, fits.mapped(mapping, np.arange(len(table)), table), table.origin)

    return mapped(new).with_tables(**{kind: mapped(table) for kind, table in new.tables.items()})


def align_on_all(pair: SharedItems) -> Embeddings:
    """Return the second run's shared items, aligned to the first run by the one mapping that ``align_to`` uses."""
    fits = _Fits(pair)
    return Embeddings(pair.item_ids, fits.mapped(fits.steady()[0], pair.rows[1]))


def align_held_out(pair: SharedItems) -> Embeddings:
    """Return the second run's shared items, each aligned to the first run by a mapping that was fitted without it.

    This is the alignment to test on: with few items for the dimension, a rotation memorises those that it sees.
    """
    fits = _Fits(pair)
    steady = fits.steady()[1] if len(pair) > fits.fewest_steady else np.ones(len(pair), bool)
    folds = np.random.default_rng(SAMPLE_SEED).permutation(len(pair)) % _FOLDS
    products = []
    if not fits.are_few(len(pair)):
        products = [fits.product(np.flatnonzero(steady & (folds == fold))) for fold in range(_FOLDS)]
    aligned = np.empty((len(pair), pair.runs[0].dim), np.float32)
    for fold in range(_FOLDS):
        others = products[:fold] + products[fold + 1 :]
        mapping = fits.fit(np.flatnonzero(steady & (folds != fold)), others)
        aligned[folds == fold] = fits.mapped(mapping, pair.rows[1, folds == fold])
    return Embeddings(pair.item_ids, aligned)


def consensus(runs: Sequence[Embeddings]) -> Embeddings:
    """Return each item's mean over the aligned runs that have it, in the first run's frame.

    Query and user vectors that all runs have are turned with their items, and averaged too.
    """
    items = _mean(runs, _in_first_frame(SharedItems.of(runs)))
    kinds = [kind for kind in runs[0].tables if all(kind in run.tables for run in runs)]
    turned = [align_to(run, items).tables for run in runs if kinds]
    tables = {kind: [each[kind] for each in turned] for kind in kinds}
    return items.with_tables(
        **{kind: _mean(own, (each.vectors for each in own)) for kind, own in tables.items()}
    )


def _mean(runs: Sequence[Embeddings], in_one_frame: Iterator[Table]) -> Embeddings:
    item_ids = runs[0].item_ids.append([run.item_ids for run in runs[1:]]).unique()
    total = Embeddings(item_ids, np.zeros((len(item_ids), runs[0].dim), np.float32))
    counts = np.zeros((len(item_ids), 1), np.float32)
    for run, aligned in zip(runs, in_one_frame, strict=True):
        rows = total.rows_for(run.item_ids)
        total.vectors[rows] += aligned
        counts[rows] += 1
    return Embeddings(item_ids, total.vectors / counts, runs[0].origin)


def _in_first_frame(shared: SharedItems) -> Iterator[Table]:
    """Yield every run whole, with the items that others lack."""
    if not shared.is_wide:
        for run, rotation in zip(shared.runs, joint_rotations(Moments.of(shared)), strict=True):
            yield run.vectors @ rotation.astype(np.float32)
        return
    tables = aligned_tables(shared)
    to_first = best_rotation(tables[0].T @ shared.table(0))
    yield shared.runs[0].vectors
    for number, run in enumerate(shared.runs[1:], 1):
        if len(run) == len(shared):
            yield (tables[number] @ to_first)[np.argsort(shared.rows[number])]
        else:
            yield run.vectors @ best_rotation(shared.table(number).T @ tables[number]) @ to_first


def instability(shared: SharedItems, rotations: Matrix | None = None) -> NDArray[np.float32]:
    """Return the ``instability_of`` the runs, as they are or once rotated."""
    result = np.zeros(len(shared), np.float32)
    for block in shared.blocks():
        vectors = np.array([shared.vectors(run, block) for run in range(len(shared.runs))])
        result[block] = instability_of(vectors if rotations is None else vectors @ rotations)
    return result


def instability_of(runs: Matrix | Sequence[Table]) -> NDArray[np.float32]:
    """Return each item's standard deviation across runs, over its length: 0 is no movement, 1 unrelated."""
    stacked = np.asarray(runs)
    variance = stacked.var(axis=0, ddof=1).sum(axis=1)
    length = np.einsum("rid,rid->i", stacked, stacked) / len(stacked)
    return np.sqrt(variance / np.where(length > 0, length, 1)).astype(np.float32)


class _Fits:
    """Mappings from the second of two runs onto the first: a rotation, times one scale factor."""

    def __init__(self, pair: SharedItems) -> None:
        self.pair, self.dims = pair, [run.dim for run in pair.runs]
        self.fewest_steady = ITEMS_PER_DIMENSION * max(self.dims)
        self.squares = [
            lengths_of(run.vectors)[rows] ** 2 for run, rows in zip(pair.runs, pair.rows, strict=True)
        ]

    def steady(self) -> tuple[Turn, NDArray[np.bool_]]:
        """Return the mapping, and the items that it rests on.

        It is fitted again without the items that it fits far worse than the rest, so that a few items which
        really moved do not drag all the others along.
        """
        pair, places = self.pair, np.arange(len(self.pair))
        mapping, used = self.fit(places), np.ones(len(pair), bool)
        for _ in range(_REFITS if len(pair) > self.fewest_steady else 0):
            misses = np.concatenate(
                [
                    np.linalg.norm(mapping(pair.table(1, part)) - pair.table(0, part), axis=1)
                    for part in _blocks(places)
                ]
            )
            steady = misses <= _OUTLYING_MISS * np.median(misses)
            if steady.all() or steady.sum() < self.fewest_steady or (steady == used).all():
                break
            mapping, used = self.fit(places[steady]), steady
        return mapping, used

    def are_few(self, n_items: int) -> bool:
        return self.pair.is_wide and n_items < min(self.dims)

    def product(self, places: NDArray[np.int64]) -> Table:
        total = np.zeros(self.dims[::-1], self.pair.precision)
        for part in _blocks(places):
            total += self.pair.table(1, part).T @ self.pair.table(0, part)
        return total

    def fit(self, places: NDArray[np.int64], products: Sequence[Table] = ()) -> Turn:
        """Fit a mapping on the items at ``places``. ``products`` are theirs, in parts, if they are known."""
        if self.are_few(len(places)):
            turn = few_rows_rotation(self.pair.table(1, places), self.pair.table(0, places))
        else:
            turn = best_rotation(np.sum(products, axis=0) if products else self.product(places)).__rmatmul__
        length = self.squares[1][places].sum()
        if self.dims[1] > self.dims[0]:
            length = sum(
                np.square(turn(self.pair.table(1, part)), dtype=float).sum() for part in _blocks(places)
            )
        scale = float(np.sqrt(self.squares[0][places].sum() / length)) if length > 0 else 1.0
        return lambda vectors: turn(vectors) * scale

    def mapped(
        self, mapping: Turn, rows: NDArray[np.int64], table: Embeddings | None = None
    ) -> NDArray[np.float32]:
        """Map these rows of the ``table``, or else the second run. The factor between their units may need float64."""
        vectors, precision = (table or self.pair.runs[1]).vectors, self.pair.precision
        return np.vstack(
            [mapping(vectors[part].astype(precision)).astype(np.float32) for part in _blocks(rows)]
        )


def _blocks(places: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    return (places[start : start + _ROWS_A_BLOCK] for start in range(0, len(places), _ROWS_A_BLOCK))
