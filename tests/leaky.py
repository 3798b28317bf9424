"""A log that is sparse enough for vectors to remember its events, and vectors that do."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from evalcore.domain import Embeddings, Interactions
from tests.planted import events_of

_RNG = np.random.default_rng(5)
IDS = np.array([f"i{row:04}" for row in range(1_000)])
GROUPS = np.arange(len(IDS)) % 25
POPULARITY = _RNG.lognormal(0, 1, len(IDS))
_TASTES = (POPULARITY * np.where(np.arange(25)[:, None] == GROUPS, 100, 1)).cumsum(1)
EVENTS = events_of(
    IDS[
        [
            np.searchsorted(taste, _RNG.random(8) * taste[-1])
            for taste in _TASTES[_RNG.integers(25, size=2_500)]
        ]
    ]
)
LOG = Interactions.from_events(EVENTS["user"], EVENTS["item"], EVENTS["timestamp"])


def planted(noise):
    """From the groups alone, so they fit the test events as well as any others."""
    rng = np.random.default_rng(6)
    return Embeddings(
        IDS, rng.standard_normal((25, 16))[GROUPS] + noise * rng.standard_normal((len(IDS), 16))
    )


def factorised(split, chosen):
    """An SVD of the chosen events of ``split.sequence``."""
    places = split.sequence[chosen], split.log.users[split.order][chosen]
    bought = sparse.csr_matrix((np.ones(chosen.sum()), places)).sign()
    left, strengths, _ = svds(bought, 32, random_state=0)
    seen = np.unique(places[0])
    return Embeddings(split.item_ids[seen], (left * np.sqrt(strengths))[seen])
