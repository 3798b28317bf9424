"""`kernel` for recommend: the history's mean under the centred, whitened, unit-length kernel."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import LogSplit
from evalcore.kernel.paper import history_sums
from evalcore.metrics.ranks import twin_rows


def queries_and_items(
    vectors: NDArray[np.float32], covered: NDArray[np.bool_], split: LogSplit
) -> tuple[NDArray[np.float32], NDArray[np.float32], dict[str, float]]:
    copies, originals = twin_rows(vectors)
    centred = (vectors - vectors[covered].mean(axis=0, dtype=np.float64)) * covered[:, None]
    energies, axes = np.linalg.eigh(centred.T @ centred)
    items = centred @ (axes / np.sqrt(energies + 1e-4 * energies.mean() + 1e-30))
    items = (items / (np.linalg.norm(items, axis=1, keepdims=True) + 1e-30)).astype(np.float32)
    items[copies] = items[originals]
    return history_sums(items, split.test.history, np.ones(1)), items, {}
