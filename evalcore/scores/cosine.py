"""`cosine`: what a vector index shows beside the user's latest item."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.coverage import lengths_of
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    """Items score their cosine with the latest one, which itself comes last."""
    units = vectors.values
    lengths = lengths_of(units)
    units /= np.where(lengths > 0, lengths, 1)[:, None]

    def latest(histories: Histories) -> NDArray[np.int32]:
        return histories.last(1)[:, 0]

    def left_out(histories: Histories) -> sparse.csr_array:
        n = len(histories)
        # Cosines span 2, so this puts the item below every other that has a vector.
        penalties = np.full(n, -3, np.float32)
        return sparse.csr_array((penalties, latest(histories), np.arange(n + 1)), (n, len(units)))

    return Ranker(lambda histories: units[latest(histories)], units, vectors.covered, bonus=left_out)
