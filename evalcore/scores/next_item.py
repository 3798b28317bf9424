"""`kernel` for recommend: what two towers would learn, in closed form.

score(x) = popularity as far as the vector tells it + how much likelier the history makes x. The second term is
the Gaussian model of history and next item, kept to the towers' width. docs/method.md has the formulas.
"""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.log_split import HISTORY
from evalcore.scores.canonical import RECENCY
from evalcore.scores.closed_form import ClosedForm, closed_form
from evalcore.scores.paper import history_sums
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

RANK = 16  # The towers meet in this many dimensions, so they cannot use more either.


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    return gaussian_ranker(closed_form(events, given), given.covered, RANK)


def gaussian_ranker(form: ClosedForm, covered: NDArray[np.bool_], rank: int) -> Ranker:
    """Its scores are log chances, but for a constant a history. The items' last column needs no history."""
    strengths, history_mean = form.axes.strengths[:rank], form.axes.history_mean[:rank]
    items = form.as_next(rank)
    # The quadratic term keeps an item's average chance over all histories at its popularity.
    items = np.column_stack([items, form.popularity - np.square(items) @ np.square(strengths) / 2])
    items[form.copies] = items[form.originals]
    projected = form.as_history(rank)

    def queries(histories: Histories) -> NDArray[np.float32]:
        history = histories.last(HISTORY)
        weights = (history >= 0) * RECENCY ** np.arange(HISTORY)[::-1]
        means = history_sums(projected, history, weights / weights.sum(axis=1, keepdims=True))
        return np.column_stack([(means - history_mean) * strengths, np.ones(len(means), np.float32)])

    return Ranker(queries, items, covered)
