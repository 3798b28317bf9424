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


@dataclass(frozen=True, eq=False)
class Affinity:
    """An item's mean cosine with a history's items, recent ones weighing most: ``means(histories) @ units.T``."""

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

    def means(self, histories: Histories) -> NDArray[np.float32]:
        history = histories.last(HISTORY)
        weights = (history >= 0) * RECENCY ** np.arange(HISTORY)[::-1]
        return history_sums(self.units, history, weights / weights.sum(axis=1, keepdims=True))

    def among(self, histories: Histories, items: NDArray[np.integer]) -> NDArray[np.float32]:
        """Of each history with its own row of ``items``."""
        means = self.means(histories)
        return np.column_stack([np.einsum("cd,cd->c", means, self.units[column]) for column in items.T])
