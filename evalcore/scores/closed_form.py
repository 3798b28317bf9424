"""All that the closed-form scores read from a run and the training events, worked out once and shared."""

from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.domain.digest import digest_of
from evalcore.metrics.ranks import twin_rows
from evalcore.scores.canonical import Axes, canonical_axes
from evalcore.scores.whitening import Whitening, row_blocks
from evalcore.tasks.events import ItemVectors, TrainingEvents

_VECTOR_RIDGE = 2.0
_MOST_BYTES_KEPT = 160 << 20
N_LANDMARKS = 128
_SHARPNESS, _WEIGHT_POWER, _RIDGE = 6.0, 1.25, 1e-4
_FITTED_HEAD = _FITTED_TAIL = 16_384


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """``vectors`` are whitened, then divided by the roots of their ``lengths``. Only they may be overwritten.

    With far fewer items than dimensions they have one column an item. Whatever is computed from them must be
    copied from the rows ``originals`` to the rows ``copies``, or rounding would break the ties of equal vectors.
    """

    vectors: NDArray[np.float32]
    lengths: NDArray[np.float32]
    popularity: NDArray[np.float32]
    """log(count + 1), as far as the vector tells it."""
    axes: Axes
    copies: NDArray[np.int64]
    originals: NDArray[np.int64]

    def as_history(self, rank: int) -> NDArray[np.float32]:
        """Project each item on the strongest history axes. Subtract ``axes.history_mean`` from a history's mean."""
        return self.vectors @ self.axes.history[:, :rank]

    def as_next(self, rank: int) -> NDArray[np.float32]:
        """Return each item on the strongest next-item axes, centred."""
        return self.vectors @ self.axes.item[:, :rank] - self.axes.item_mean[:rank]


class _Fit(NamedTuple):
    """What is slow to find. No table of items × dimensions is among it."""

    whitening: Whitening
    popularity: NDArray[np.float32]
    axes: Axes

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.whitening, self.popularity, *self.axes))


_KEPT: dict[str, _Fit] = {}
_LOCK = Lock()


def closed_form(events: TrainingEvents, given: ItemVectors) -> ClosedForm:
    """Work out the form, overwriting ``given.values``. A second call on equal content is quick, and just the same."""
    values, covered = given
    key = digest_of(values, covered, events.items, events.offsets)
    twins = twin_rows(values)
    if fit := _KEPT.get(key):
        whitening, vectors = fit.whitening, fit.whitening.apply(values, covered)
    else:
        whitening, vectors = Whitening.fit_apply(values, covered, _VECTOR_RIDGE)
    lengths = np.sqrt(np.einsum("id,id->i", vectors, vectors))
    popularity = fit.popularity if fit else predicted_popularity(vectors, lengths, covered, events.counts)
    # Half-way to unit length: long vectors would swamp the covariances, yet length does carry signal.
    vectors /= np.sqrt(np.maximum(lengths, 1e-12))[:, None]
    axes = fit.axes if fit else canonical_axes(vectors, covered, events, values.shape[1])
    _keep(key, _Fit(whitening, popularity, axes))
    return ClosedForm(vectors, lengths, popularity, axes, *twins)


def _keep(key: str, fit: _Fit) -> None:
    for array in (fit.popularity, *fit.axes):
        array.flags.writeable = False
    with _LOCK:
        _KEPT.pop(key, None)
        _KEPT[key] = fit
        while sum(each.nbytes for each in _KEPT.values()) > _MOST_BYTES_KEPT:
            del _KEPT[next(iter(_KEPT))]


def predicted_popularity(
    vectors: NDArray[np.float32],
    lengths: NDArray[np.float32],
    covered: NDArray[np.bool_],
    counts: NDArray[np.int64],
) -> NDArray[np.float32]:
    """Fit a kernel ridge regression of log(count + 1) on whitened vectors, weighted towards what is bought most.

    The true counts would flatter every candidate alike, since a tower has only the vector to go by.
    """
    by_count = np.argsort(-counts, kind="stable")
    by_count = by_count[covered[by_count]]
    landmarks = by_count[:N_LANDMARKS]
    # A landmark's mean squared distance to all items is 1 + its squared length.
    steepness = np.float32(_SHARPNESS) / (1 + np.square(lengths[landmarks]))
    pulls = 2 * steepness * vectors[landmarks].T

    def features(rows: slice | NDArray[np.int64]) -> NDArray[np.float32]:
        chosen, length = vectors[rows], lengths[rows, None]
        closeness = chosen @ pulls
        closeness -= np.square(length) * steepness
        closeness -= np.square(lengths[landmarks]) * steepness
        np.exp(np.maximum(closeness, -30, out=closeness), out=closeness)  # Denormal numbers are slow.
        return np.hstack([np.full_like(length, 10), length, np.log(length + 0.05), chosen, closeness])

    # In a large catalogue, every so-many-th item of the long tail stands for its neighbours in rank.
    stride = max(1, (len(by_count) - _FITTED_HEAD) // _FITTED_TAIL)
    fitted = np.append(by_count[:_FITTED_HEAD], by_count[_FITTED_HEAD::stride])
    weights = (counts[fitted] + 1.0) ** _WEIGHT_POWER
    weights[_FITTED_HEAD:] *= stride
    roots = np.sqrt(weights / weights.sum())
    fitted_features = features(fitted)
    moments, pull = _RIDGE * np.eye(fitted_features.shape[1]), np.zeros(fitted_features.shape[1])
    for rows in row_blocks(fitted_features):
        design = fitted_features[rows] * roots[rows, None]
        moments += design.T @ design
        pull += (roots[rows] * np.log1p(counts[fitted[rows]])) @ design
    factor = linalg.cho_factor(moments.T, overwrite_a=True, check_finite=False)
    coefficients = linalg.cho_solve(factor, pull, check_finite=False).astype(np.float32)
    if stride > 1:
        return np.concatenate([features(rows) @ coefficients for rows in row_blocks(vectors)])
    predicted = np.zeros(len(vectors), np.float32)
    predicted[fitted] = fitted_features @ coefficients
    return predicted
