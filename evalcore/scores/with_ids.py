"""`kernel-ids`: what the vectors add to a model that also learns each item from the log.

score(x) = a · log popularity + b · how much likelier counting makes x + the affinities of `kernel-transformer`,
with the strengths from validation. Handed vectors of no dimensions it lacks the affinities, and is its own baseline.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.log_split import HISTORY
from evalcore.metrics.item_lists import entries
from evalcore.scores.affinity import PRIOR, Affinity
from evalcore.scores.canonical import RECENCY
from evalcore.scores.closed_form import closed_form
from evalcore.scores.counts import follow_shares, recent
from evalcore.scores.strengths import draw_rivals, likeliest_strengths
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

_MOST_FOLLOWERS = 30
_PRIOR = 1.0, 0.5


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    n_items, follows = events.n_items, follow_shares(events, _MOST_FOLLOWERS)
    shares = ((events.counts + 1) / (events.counts + 1).sum()).astype(np.float32)
    popularity = np.log(shares)

    def lifts(histories: Histories) -> sparse.csr_array:
        found = recent(histories, n_items, RECENCY, HISTORY) @ follows
        found.data = np.log1p(found.data / shares[found.indices])
        return found

    own = recent(events.validation, n_items, RECENCY, HISTORY)
    rivals, offsets = draw_rivals(events, own @ follows + own / 5)
    terms = [popularity[rivals], entries(lifts(events.validation), rivals)]
    strengths = np.pad(likeliest_strengths(terms, offsets, _PRIOR), (0, len(PRIOR)))
    affinity = Affinity(np.zeros((n_items, 0), np.float32))
    if given.values.shape[1]:
        affinity = Affinity.of(closed_form(events, given), given.covered)
        terms += affinity.among(events.validation, rivals)
        # Half-way from the fit without vectors. The full fit lets vectors from the log displace the counts that they
        # merely smooth, which is likelier but ranks worse, and which a model that keeps its ids does not do.
        strengths = (strengths + likeliest_strengths(terms, offsets, _PRIOR + PRIOR)) / 2

    def queries(histories: Histories) -> NDArray[np.float32]:
        return np.column_stack(
            [affinity.queries(histories, strengths[2:]), np.full(len(histories), strengths[0])]
        )

    return Ranker(
        queries,
        np.column_stack([affinity.units, popularity]),
        np.ones(n_items, bool),
        dict(zip(("popularity", "counts", "affinity", "long affinity"), strengths.tolist(), strict=True)),
        bonus=lambda histories: strengths[1] * lifts(histories),
    )
