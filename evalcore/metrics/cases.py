"""A metric's value on test cases, from ranks or from predicted classes."""

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.table import F1_METRICS, RANKING_METRICS


def ranking_metric(
    metric: str, above: NDArray[np.integer], tied: NDArray[np.integer], depth: int | None = None
) -> NDArray[np.float64]:
    """Each case's mean gain over ranks ``above + 1 … above + tied``.

    A target that was not ranked scores 0, and so does a rank beyond ``depth``.
    """
    last = above + tied
    ranks = np.arange(1, last.max(initial=0) + 1, dtype=np.float64)
    gains = RANKING_METRICS.named(metric).formula(ranks)
    if depth is not None:
        gains[depth:] = 0
    running = np.append(0.0, np.cumsum(gains))
    return (running[last] - running[above]) / np.maximum(tied, 1)


def f1_metric(metric: str, truth: NDArray[np.integer], predicted: NDArray[np.integer]) -> float:
    """Over all given cases, as scikit-learn defines it."""
    truth, predicted = truth.ravel(), predicted.ravel()
    n_classes = max(truth.max(), predicted.max()) + 1
    counts = (
        np.bincount(part, minlength=n_classes) for part in (truth[truth == predicted], truth, predicted)
    )
    return float(F1_METRICS.named(metric).formula(*counts))
