"""How close an item lies to a history, in the directions that a sequence model would learn to read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.log_split import HISTORY
from evalcore.scores.canonical import RECENCY
from evalcore.scores.closed_form import ClosedForm
from evalcore.scores.paper import history_sums
from evalcore.tasks.events import Histories

RANK = 64  # The transformer's width.
# What was just bought, and what the user tends to buy, over the 20 events that the transformer reads.
_SPANS = RECENCY ** np.arange(HISTORY)[::-1], np.ones(20)
PRIOR = 4.0, 1.0
"""The strength of each span where validation has nothing to say."""


@dataclass(frozen=True, eq=False)
class Affinity:
    """An item's mean cosine with a history's items, over a short span and a long one."""

    units: NDArray[np.float32]
    """Zero where an item has no vector."""

    @classmethod
    def of(cls, form: ClosedForm, covered: NDArray[np.bool_]) -> Self:
        units = form.as_next(RANK)
        units *= np.sqrt(form.axes.strengths[:RANK])
        # Without this, a few long vectors would decide the strength that validation gives to all.
        units /= np.maximum(np.sqrt(np.einsum("id,id->i", units, units)), 1e-9)[:, None]
        units[form.copies] = units[form.originals]
        units[~covered] = 0
        return cls(units)

    def queries(self, histories: Histories, strengths: NDArray[np.float32]) -> NDArray[np.float32]:
        """Their products with ``units`` are the sum of the spans' affinities, each at its strength."""
        return np.einsum("s,scd->cd", strengths, self._means(histories))

    def among(self, histories: Histories, items: NDArray[np.integer]) -> list[NDArray[np.float32]]:
        """For each span, of each history with its own row of ``items``."""
        means = self._means(histories)
        return list(np.stack([np.einsum("scd,cd->sc", means, self.units[each]) for each in items.T], axis=-1))

    def _means(self, histories: Histories) -> NDArray[np.float32]:
        means = []
        for span in _SPANS:
            history = histories.last(len(span))
            weights = (history >= 0) * span
            means.append(history_sums(self.units, history, weights / weights.sum(axis=1, keepdims=True)))
        return np.stack(means)
