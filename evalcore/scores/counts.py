"""The baseline with no embeddings: count what follows what.

The next item comes from one of a few sources: what follows the history, the user's own earlier items, or
popularity. Validation gives each its share. docs/method.md has the recipe.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.log_split import HISTORY
from evalcore.metrics.item_lists import entries
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

_STEPS, _STEP_DECAY, _REVERSE, _SHRINKAGE = 5, 0.7, 0.5, 10
_MOST_FOLLOWERS = 1000
_FOLLOW_DECAYS, _REPEAT_DECAYS = (0.0, 0.7, 1.0), (0.7, 0.97, 1.0)
_LONGEST_MEMORY = 1000
_POPULARITY_PULLS = (0.3, 1.0, 0.1)


def fit(events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    follows, n_items = follow_shares(events, _MOST_FOLLOWERS), events.n_items
    popularity = ((events.counts + 0.5) / (events.counts + 0.5).sum()).astype(np.float32)
    pairs = events.in_pairs()
    asked, targets = pairs.validation, pairs.validation_targets
    leading = follows.T.tocsr()[targets]
    chances = [(recent(asked, n_items, decay, HISTORY) * leading).sum(axis=1) for decay in _FOLLOW_DECAYS]
    chances += [
        entries(recent(asked, n_items, decay, _LONGEST_MEMORY), targets[:, None]) for decay in _REPEAT_DECAYS
    ]
    shares = _likeliest_shares(np.column_stack([*chances, popularity[targets]])).astype(np.float32)
    of_follows, of_repeats, of_popularity = np.split(
        shares, np.cumsum([len(_FOLLOW_DECAYS), len(_REPEAT_DECAYS)])
    )

    def bonus(histories: Histories) -> sparse.csr_array:
        def mixed(shares: NDArray[np.float32], decays: tuple[float, ...], length: int) -> sparse.csr_array:
            return sum(
                share * recent(histories, n_items, decay, length)
                for share, decay in zip(shares, decays, strict=True)
            )

        return mixed(of_follows, _FOLLOW_DECAYS, HISTORY) @ follows + mixed(
            of_repeats, _REPEAT_DECAYS, _LONGEST_MEMORY
        )

    def ranker(pull: float) -> Ranker:
        weight = np.float32(pull) * of_popularity
        details = {"repeats": float(of_repeats.sum()), "popularity": float(weight[0])}
        return Ranker(
            lambda histories: np.tile(weight, (len(histories), 1)),
            popularity[:, None],
            vectors.covered,
            details,
            bonus=bonus,
        )

    # The likeliest mixture hedges with more popularity than ranks best, so that share is tuned on the ranks.
    return max(
        map(ranker, _POPULARITY_PULLS),
        key=lambda each: events.validation_scores("ndcg", each.validation_ranks(events)).sum(),
    )


def buy_again(events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    """The user's own items come first, the most often chosen at the top. Popularity orders the rest, and ties."""
    below_one = (events.counts / (events.counts.max() + 1)).astype(np.float32)

    def times_chosen(histories: Histories) -> sparse.csr_array:
        owners, places = histories.flat()
        ones = np.ones(len(owners), np.float32)
        return sparse.csr_array((ones, (owners, histories.items[places])), (len(histories), events.n_items))

    return Ranker(
        lambda histories: np.ones((len(histories), 1), np.float32),
        below_one[:, None],
        vectors.covered,
        bonus=times_chosen,
    )


def follow_counts(events: TrainingEvents) -> sparse.csr_array:
    """Return items × items: how often the second came near the first. Close and forward steps weigh most."""
    users = np.repeat(np.arange(len(events.offsets) - 1, dtype=np.int32), np.diff(events.offsets))
    counts = sparse.csr_array((events.n_items, events.n_items), dtype=np.float32)
    for step in range(1, _STEPS + 1):
        same = users[step:] == users[:-step]
        weights = np.full(same.sum(), _STEP_DECAY ** (step - 1), np.float32)
        counts += sparse.csr_array(
            (weights, (events.items[:-step][same], events.items[step:][same])), counts.shape
        )
    return counts + _REVERSE * counts.T


def follow_shares(events: TrainingEvents, most: int) -> sparse.csr_array:
    """Return ``follow_counts`` as shares of their row, shrunk where it has few. A row keeps its ``most`` largest."""
    shares = follow_counts(events)
    sizes = np.diff(shares.indptr)
    shares.data /= np.repeat(shares.sum(axis=1) + _SHRINKAGE, sizes)
    for row in np.flatnonzero(sizes > most):
        values = shares.data[shares.indptr[row] : shares.indptr[row + 1]]
        values[values <= np.partition(values, -most - 1)[-most - 1]] = 0
    shares.eliminate_zeros()
    return shares


def recent(histories: Histories, n_items: int, decay: float, length: int) -> sparse.csr_array:
    """Return each item's share of each history's last events. A step back weighs ``decay`` times the last."""
    kept = Histories(histories.items, np.maximum(histories.starts, histories.ends - length), histories.ends)
    owners, places = kept.flat()
    weights = (decay ** np.arange(length))[kept.ends[owners] - 1 - places]
    weights /= np.bincount(owners, weights)[owners]
    return sparse.csr_array(
        (weights.astype(np.float32), (owners.astype(np.int32), kept.items[places])), (len(kept), n_items)
    )


def _likeliest_shares(chances: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the mixture of sources under which the cases (rows) are likeliest, by expectation–maximisation."""
    shares = np.ones(chances.shape[1])
    for _ in range(50):
        credit = chances * shares
        # A tenth of a case each, so that a small log still ranks by every source.
        shares = (credit / credit.sum(axis=1, keepdims=True)).sum(axis=0) + 0.1
    return shares / shares.sum()
