"""`kernel` for recommend: what two towers would learn, in closed form.

score(x) = popularity as far as the vector tells it + how much likelier the history makes x. The second term is
the Gaussian model of history and next item, kept to the towers' width. docs/method.md has the formulas.
"""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.log_split import HISTORY
from evalcore.scores.canonical import RECENCY
from evalcore.scores.closed_form import closed_form
from evalcore.scores.paper import history_sums
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

RANK = 16  # The towers meet in this many dimensions, so they cannot use more either.


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    """The scores are log chances, but for a constant a history. The items' last column needs no history."""
    form = closed_form(events, given)
    strengths, history_mean = form.axes.strengths[:RANK], form.axes.history_mean[:RANK]
    items = form.as_next(RANK)
    # The quadratic term keeps an item's average chance over all histories at its popularity.
    items = np.column_stack([items, form.popularity - np.square(items) @ np.square(strengths) / 2])
    items[form.copies] = items[form.originals]
    projected = form.as_history(RANK)

    def queries(histories: Histories) -> NDArray[np.float32]:
        history = histories.last(HISTORY)
        weights = (history >= 0) * RECENCY ** np.arange(HISTORY)[::-1]
        means = history_sums(projected, history, weights / weights.sum(axis=1, keepdims=True))
        return np.column_stack([(means - history_mean) * strengths, np.ones(len(means), np.float32)])

    return Ranker(queries, items, given.covered)
