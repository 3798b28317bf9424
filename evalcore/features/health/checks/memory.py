"""Measures of how far a run's vectors remember the very events of a log. docs/health.md explains each."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain import Embeddings, LogSplit
from evalcore.domain.log_split import TRAIN

Floats = NDArray[np.floating]
Rows = NDArray[np.integer]

_WINDOW = 3
_FOLDS, _EVENTS_A_FOLD = 4, 125_000
_COLUMNS, _DIRECTIONS = 64, 32
_SAMPLE = 12_000


class Memory:
    """One run against one split. A place is an index into ``split.sequence``. Samples are seeded.

    Two items are neighbours if a user took them within three steps of each other in the training part.
    """

    def __init__(self, run: Embeddings, split: LogSplit) -> None:
        # With a common seed such as 0, the folds would repeat the draws that made a synthetic log.
        self._run, self._split, self._rng = run, split, np.random.default_rng(list(b"folds"))
        self.users = split.log.users[split.order]
        self._items = run.rows_for(split.item_ids).astype(np.int32)[split.sequence]
        self._counts = np.bincount(self._items[self._items >= 0], minlength=len(run))
        # Users fall into folds, of which the first few are looked at: all of them, unless the log is large.
        n_folds = max(_FOLDS, len(self._items) // _EVENTS_A_FOLD)
        self._folds = self._rng.integers(n_folds, size=len(split.offsets) - 1, dtype=np.int32)[self.users]
        later, earlier = self._pairs_at(np.flatnonzero(split.parts == TRAIN), only_trained=True)
        self._ends = self._items[np.r_[later, earlier]], self._items[np.r_[earlier, later]]
        self._pair_folds = np.tile(self._folds[later], 2)
        self.sample = np.sort(self._rng.permutation(np.flatnonzero(np.bincount(self._ends[0])))[:_SAMPLE])

    def popularity(self) -> float:
        """Return the share of the variance in the items' log counts that their vectors explain beyond chance."""
        counts = np.log(self._counts[self.sample])[:, None]
        if counts.std() < 1e-9:
            return 0.0
        chosen = self._run.vectors[np.ix_(self.sample, self._columns)].astype(np.float64)
        units = _units(chosen)
        traits = np.c_[np.log(np.linalg.norm(chosen, axis=1) + 1e-30), units @ units.mean(0)]
        traits = (traits - traits.mean(0)) / (traits.std(0) + 1e-3)
        features = np.c_[traits, traits**2, units, units * traits[:, :1]][:, : len(counts) // 4]
        left = _residuals(counts, features).var() / counts.var()
        return max(0.0, float(1 - left * len(counts) / (len(counts) - features.shape[1])))

    def company(self) -> tuple[float, float]:
        """Two halves of the users agree in part on who an item's neighbours are. Two shares of that agreement:

        What the rarer items' own vectors explain of where their neighbours lie. Vectors that owe nothing to the
        events cannot pass 1. And the detail: what is left over, on which items exactly, once those places are known.
        """
        vectors, first = self._vectors, self._pair_folds % 2 == 0
        marks = self._rng.standard_normal((len(vectors), _DIRECTIONS), np.float32)
        halves = [self._sums(self.sample, half, np.c_[vectors, marks]) for half in (first, ~first)]
        both = (halves[0][:, -1] > 0) & (halves[1][:, -1] > 0)
        if both.sum() < 4 * vectors.shape[1]:
            return np.nan, np.nan
        rows, dim = self.sample[both], vectors.shape[1]
        own, means = vectors[rows], [_means(half[both]) for half in halves]
        rarer = np.argsort(self._counts[rows], kind="stable")[: max(2 * len(rows) // 5, 500)]
        return (
            1 - _left([mean[rarer, :dim] for mean in means], [own[rarer]] * 2),
            _left([mean[:, dim:] for mean in means], [np.c_[own, mean[:, :dim]] for mean in means]),
        )

    def leans(self, places: Rows) -> Floats:
        """Measure how far each event's item leans towards those just before it, beyond what other users explain.

        It is NaN for an event that tells nothing: a repeat, one whose pairs other users made too, or one of a user
        outside the sample.
        """
        sampled = np.flatnonzero(self._folds < _FOLDS)
        keys = self.users[sampled].astype(np.int64) * self._split.n_items + self._split.sequence[sampled]
        is_first = np.zeros(len(self.users), bool)
        is_first[sampled[np.unique(keys, return_index=True)[1]]] = True
        later, earlier = self._new(*self._pairs_at(places[is_first[places]]))
        rows = np.flatnonzero(np.bincount(np.r_[self.sample, self._items[later], self._items[earlier]]))
        everyone = self._sums(rows, slice(None), self._vectors)
        products = np.zeros(len(later))
        for fold in range(_FOLDS):
            others = everyone - self._sums(rows, self._pair_folds == fold, self._vectors)
            residuals = _residuals(self._vectors[rows], _means(others))
            residuals /= np.sqrt((residuals**2).sum(1).mean()) + 1e-6
            own = self._folds[later] == fold
            ends = (residuals[np.searchsorted(rows, self._items[end[own]])] for end in (later, earlier))
            products[own] = np.einsum("ij,ij->i", *ends)
        totals, counts = (np.bincount(later, each, len(self.users))[places] for each in (products, None))
        return totals / np.where(counts > 0, counts, np.nan)

    def _pairs_at(self, places: Rows, only_trained: bool = False) -> tuple[Rows, Rows]:
        """Pair each event with the few before it, where the two items differ and both have vectors."""
        later = np.tile(places.astype(np.int32), _WINDOW)
        earlier = later - np.repeat(np.arange(1, _WINDOW + 1, dtype=np.int32), len(places))
        one, other = self._items[later], self._items[np.maximum(earlier, 0)]
        kept = (
            (earlier >= self._split.offsets[self.users[later]]) & (one != other) & (one >= 0) & (other >= 0)
        )
        if only_trained:
            kept[kept] = self._split.parts[earlier[kept]] == TRAIN
        return later[kept], earlier[kept]

    def _new(self, later: Rows, earlier: Rows) -> tuple[Rows, Rows]:
        """Keep the pairs whose items meet nowhere else in training."""

        def keys(one: Rows, other: Rows) -> Rows:
            return np.maximum(one, other).astype(np.int64) * len(self._run) + np.minimum(one, other)

        made = np.sort(keys(*np.split(self._ends[0], 2)))
        asked, places = np.unique(keys(self._items[later], self._items[earlier]), return_inverse=True)
        times = (np.searchsorted(made, asked, "right") - np.searchsorted(made, asked))[places]
        new = times == ((self._split.parts[later] == TRAIN) & (self._split.parts[earlier] == TRAIN))
        return later[new], earlier[new]

    def _sums(self, rows: Rows, pairs: NDArray[np.bool_] | slice, values: Floats) -> Floats:
        """Sum the values of these rows' neighbours over these pairs. A last column counts them."""
        place = np.full(len(values), -1, np.int32)
        place[rows] = np.arange(len(rows))
        starts = place[self._ends[0][pairs]]
        starts, ends = starts[starts >= 0], self._ends[1][pairs][starts >= 0]
        graph = sparse.coo_array((np.ones(len(ends), np.float32), (starts, ends)), (len(rows), len(values)))
        return np.c_[graph @ values, np.bincount(starts, minlength=len(rows)).astype(np.float32)]

    @cached_property
    def _columns(self) -> Rows:
        """Return the columns on which neighbours agree most. In joined vectors, the log made those."""
        if self._run.dim <= _COLUMNS:
            return np.arange(self._run.dim)
        pairs = self._rng.integers(len(self._pair_folds), size=_SAMPLE)
        one, other = (_units(self._run.vectors[end[pairs]]) for end in self._ends)
        agreement = (np.einsum("ij,ij->j", one, other) / _SAMPLE - one.mean(0) * other.mean(0)) / (
            one.var(0) + other.var(0) + 1e-9
        )
        return np.argsort(-agreement, kind="stable")[:_COLUMNS]

    @cached_property
    def _vectors(self) -> Floats:
        """Return unit vectors along the directions on which neighbours agree most, each weighed by that agreement."""
        centred = _units(self._run.vectors.take(self._columns, axis=1))
        centred -= centred[self.sample].mean(0)
        sample = centred[self.sample]
        strengths, axes = np.linalg.eigh(sample.T @ sample / len(sample))
        whitening = axes / np.sqrt(np.maximum(strengths, 1e-5 * strengths[-1] + 1e-12))
        agreement = (
            whitening.T @ (sample.T @ _means(self._sums(self.sample, slice(None), centred))) @ whitening
        )
        strengths, axes = np.linalg.eigh(agreement + agreement.T)
        return _units(centred @ (whitening @ (axes * np.maximum(strengths, 0))[:, -_DIRECTIONS:]))


def _units(vectors: Floats) -> Floats:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return vectors / np.clip(norms, 1e-30, 1e38).astype(vectors.dtype)[:, None]


def _means(sums: Floats) -> Floats:
    return sums[:, :-1] / np.maximum(sums[:, -1:], 1)


def _residuals(values: Floats, features: Floats) -> Floats:
    features, values = features - features.mean(0), values - values.mean(0)
    gram = (features.T @ features).astype(np.float64)
    gram += (1e-6 * gram.diagonal().max() + 1e-12) * np.eye(len(gram))
    return values - features @ np.linalg.solve(gram, features.T @ values).astype(features.dtype)


def _left(tables: list[Floats], features: list[Floats]) -> float:
    """Return the share of two tables' correlation that their features leave, or NaN if it is only noise."""
    whole = _correlation(*(table - table.mean(0) for table in tables))
    if whole < 4 / np.sqrt(tables[0].size):
        return np.nan
    return _correlation(*map(_residuals, tables, features)) / whole


def _correlation(one: Floats, other: Floats) -> float:
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
