"""F1 from class counts, so that any resample or slice of the cases can be scored again cheaply."""

import numpy as np
from numpy.typing import NDArray

F1_METRICS = ("micro_f1", "macro_f1")


def class_f1(hits: NDArray, actual: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Each class's F1 from its counts; NaN for a class that neither occurs nor is predicted."""
    with np.errstate(invalid="ignore"):
        return 2.0 * hits / (actual + predicted)


def f1_metric(metric: str, truth: NDArray[np.integer], predicted: NDArray[np.integer]) -> float:
    """Micro- or macro-F1 over all given cases, as scikit-learn defines them."""
    truth, predicted = truth.ravel(), predicted.ravel()
    if metric == "micro_f1":
        return float((truth == predicted).mean())
    n_classes = max(truth.max(), predicted.max()) + 1
    counts = (
        np.bincount(part, minlength=n_classes) for part in (truth[truth == predicted], truth, predicted)
    )
    return float(np.nanmean(class_f1(*counts)))
