"""All that the closed-form scores read from a run and the training events, worked out once and shared."""

from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.digest import digest_of
from evalcore.metrics.ranks import twin_rows
from evalcore.scores.canonical import Axes, canonical_axes
from evalcore.scores.popularity import predicted_popularity
from evalcore.scores.whitening import Whitening
from evalcore.tasks.events import ItemVectors, TrainingEvents

_VECTOR_RIDGE = 2.0
_MOST_BYTES_KEPT = 160 << 20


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
