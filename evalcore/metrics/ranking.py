"""Per-case ranking metrics. A tied target scores its mean over the ranks that it shares."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_GAIN_AT_RANK: dict[str, Callable[[NDArray[np.float64]], NDArray[np.floating]]] = {
    "recall@10": lambda rank: (rank <= 10) * 1.0,
    "ndcg": lambda rank: 1 / np.log2(rank + 1),
    "ndcg@10": lambda rank: (rank <= 10) / np.log2(rank + 1),
    "mrr": lambda rank: 1 / rank,
}
RANKING_METRICS = tuple(_GAIN_AT_RANK)


def ranking_metric(metric: str, above: NDArray[np.integer], tied: NDArray[np.integer]) -> NDArray[np.float64]:
    """The mean gain over ranks ``above + 1 … above + tied``; a target that was not ranked scores 0."""
    last = above + tied
    ranks = np.arange(1, last.max(initial=0) + 1, dtype=np.float64)
    running = np.append(0.0, np.cumsum(_GAIN_AT_RANK[metric](ranks)))
    return (running[last] - running[above]) / np.maximum(tied, 1)
