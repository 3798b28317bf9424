"""The baseline with no embeddings: count what follows what."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    def decayed(history: NDArray[np.int32]) -> sparse.csr_array:
        cases, steps = np.nonzero(history >= 0)
        weights = 0.7 ** (history.shape[1] - 1 - steps)
        return sparse.csr_array((weights, (cases, history[cases, steps])), (len(history), events.n_items))

    follows = decayed(events.histories_at(events.learnable).last(5)).T @ decayed(
        events.items[events.learnable, None]
    )
    follows = follows + follows.T / 2
    follows = sparse.diags_array(1 / (follows.sum(axis=1) + 10)) @ follows

    def scores(histories: Histories) -> NDArray[np.float64]:
        return (decayed(histories.last(10)) @ follows).toarray() + events.counts / len(events.items) / 2

    return Ranker(scores, None, vectors.covered)
