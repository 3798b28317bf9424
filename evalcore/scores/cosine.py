"""`cosine`: what a vector index shows beside the user's latest item."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    """Items score their cosine with the latest one, which itself comes last."""
    units = vectors.values
    # In double precision, where no float32's square is too large or too small.
    lengths = np.sqrt(np.einsum("id,id->i", units, units, dtype=np.float64))
    units /= np.where(lengths > 0, lengths, 1)[:, None]

    def latest(histories: Histories) -> NDArray[np.int32]:
        return histories.last(1)[:, 0]

    def left_out(histories: Histories) -> sparse.csr_array:
        n = len(histories)
        # Cosines span 2, so this puts the item below every other that has a vector.
        return sparse.csr_array(
            (np.full(n, -3, np.float32), latest(histories), np.arange(n + 1)), (n, len(units))
        )

    return Ranker(lambda histories: units[latest(histories)], units, vectors.covered, bonus=left_out)
