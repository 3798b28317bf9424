"""The scores that stand for a sequence model, in closed form. Validation sets the strengths of their terms.

`kernel-transformer` adds popularity, as far as the vector tells it, to the affinities with the last events and with
the longer history. `kernel-ids` adds log popularity and how much likelier counting makes an item to those affinities.
Handed vectors of no dimensions it lacks the affinities, and is its own baseline.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.log_split import HISTORY
from evalcore.metrics.item_lists import entries
from evalcore.scores.canonical import RECENCY
from evalcore.scores.closed_form import ClosedForm, closed_form
from evalcore.scores.counts import follow_shares, recent
from evalcore.scores.paper import history_sums
from evalcore.scores.strengths import draw_rivals, likeliest_strengths
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

RANK = 64  # The transformer's width.
# What was just bought, and what the user tends to buy, over the 20 events that the transformer reads.
_SPANS = RECENCY ** np.arange(HISTORY)[::-1], np.ones(20)
_AFFINITY_PRIOR = 4.0, 1.0
"""The strength of each span where validation has nothing to say."""
_MOST_FOLLOWERS = 30
_COUNTS_PRIOR = 1.0, 0.5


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

    def query_maker(self, strengths: NDArray[np.float32]) -> Callable[[Histories], NDArray[np.float32]]:
        """Return the queries of a ranker whose items are ``units`` and a last column of popularity.

        The first strength is that column's, and the last ones are the spans'.
        """

        def queries(histories: Histories) -> NDArray[np.float32]:
            affinities = np.einsum("s,scd->cd", strengths[-len(_SPANS) :], self._means(histories))
            return np.column_stack([affinities, np.full(len(histories), strengths[0])])

        return queries

    def among(self, histories: Histories, items: NDArray[np.integer]) -> list[NDArray[np.float32]]:
        """Return, for each span, the affinity of each history with its own row of ``items``."""
        means = self._means(histories)
        return list(np.stack([np.einsum("scd,cd->sc", means, self.units[each]) for each in items.T], axis=-1))

    def _means(self, histories: Histories) -> NDArray[np.float32]:
        means = []
        for span in _SPANS:
            history = histories.last(len(span))
            weights = (history >= 0) * span
            means.append(history_sums(self.units, history, weights / weights.sum(axis=1, keepdims=True)))
        return np.stack(means)


def fit_transformer(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    events = events.in_pairs()
    form, covered = closed_form(events, given), given.covered
    affinity, popularity = Affinity.of(form, covered), form.popularity.copy()
    popularity[form.copies] = popularity[form.originals]
    rivals, offsets = draw_rivals(events)
    # Items with no vector come last whatever the strengths, so they say nothing about them.
    offsets[~covered[rivals]] = -np.inf
    cases = np.flatnonzero(covered[rivals[:, 0]])
    terms = [popularity[rivals[cases]], *affinity.among(events.validation.part(cases), rivals[cases])]
    strengths = likeliest_strengths(terms, offsets[cases], (1.0, *_AFFINITY_PRIOR))
    details = dict(zip(("popularity", "affinity", "long affinity"), strengths.tolist(), strict=True))
    return Ranker(
        affinity.query_maker(strengths), np.column_stack([affinity.units, popularity]), covered, details
    )


def fit_with_ids(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    events = events.in_pairs()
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
    strengths = np.pad(likeliest_strengths(terms, offsets, _COUNTS_PRIOR), (0, len(_AFFINITY_PRIOR)))
    affinity = Affinity(np.zeros((n_items, 0), np.float32))
    if given.values.shape[1]:
        affinity = Affinity.of(closed_form(events, given), given.covered)
        terms += affinity.among(events.validation, rivals)
        # Half-way from the fit without vectors. The full fit lets vectors from the log displace the counts that they
        # merely smooth, which is likelier but ranks worse, and which a model that keeps its ids does not do.
        strengths = (strengths + likeliest_strengths(terms, offsets, _COUNTS_PRIOR + _AFFINITY_PRIOR)) / 2
    return Ranker(
        affinity.query_maker(strengths),
        np.column_stack([affinity.units, popularity]),
        np.ones(n_items, bool),
        dict(zip(("popularity", "counts", "affinity", "long affinity"), strengths.tolist(), strict=True)),
        bonus=lambda histories: strengths[1] * lifts(histories),
    )
