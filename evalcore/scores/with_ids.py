"""`kernel-ids`: what the vectors add to a model that also learns each item from the log."""

import numpy as np
from scipy import sparse

from evalcore.domain.log_split import HISTORY
from evalcore.scores.closed_form import closed_form
from evalcore.scores.counts import follow_shares, recent
from evalcore.scores.next_item import gaussian_ranker
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    follows, everyone = follow_shares(events, 30), np.ones(events.n_items, bool)
    popularity = ((events.counts + 1) / (events.counts + 1).sum()).astype(np.float32)

    def bonus(histories: Histories) -> sparse.csr_array:
        lifts = recent(histories, events.n_items, 0.7, HISTORY) @ follows
        lifts.data = np.log1p(lifts.data / popularity[lifts.indices]) / 2
        return lifts

    items = np.log(popularity)[:, None]
    if not given.values.shape[1]:
        return Ranker(lambda histories: np.ones((len(histories), 1)), items, everyone, bonus=bonus)
    dense = gaussian_ranker(closed_form(events, given), given.covered, 32)
    assert dense.items is not None
    items = np.hstack([dense.items[:, :-1] / 2, items])
    return Ranker(dense.queries, items, everyone, bonus=bonus)
