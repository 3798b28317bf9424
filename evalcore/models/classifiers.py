"""Logistic regression and the inner-product SVM on frozen vectors, with C tuned on validation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.coverage import spread_of
from evalcore.models.linear import Loss, fit_path, softmax_loss, squared_hinge_loss
from evalcore.tasks.examples import Examples

C_PATH = (0.1, 1.0, 10.0, 100.0, 1_000.0, 10_000.0)
"""For centred vectors of unit mean squared length, so that a run's units do not matter."""


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    """``weights`` and ``intercepts`` read the raw vectors."""

    weights: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    details: dict[str, float]

    def __call__(self, vectors: NDArray[np.float32]) -> NDArray[np.int64]:
        return (vectors @ self.weights + self.intercepts).argmax(axis=1)


def logistic_regression(examples: Examples) -> LinearClassifier:
    return _tuned(softmax_loss, examples)


def inner_product_svm(examples: Examples) -> LinearClassifier:
    return _tuned(squared_hinge_loss, examples)


def _tuned(loss: Loss, examples: Examples) -> LinearClassifier:
    centre, spread = spread_of(examples.train, np.ones(len(examples.train), bool))
    length = float(spread * np.sqrt(len(centre)))
    path = fit_path(
        loss, (examples.train - centre) / length, examples.train_labels, examples.n_classes, C_PATH
    )
    fits, scores = [], []
    for c, (weights, intercepts) in zip(C_PATH, path, strict=True):
        fits.append(LinearClassifier(weights / length, intercepts - centre @ weights / length, {"C": c}))
        scores.append(examples.validation_f1(fits[-1](examples.validation)))
        if c >= 100 and max(scores[-2:]) < max(scores):  # Past the peak, and the largest C are the slowest.
            break
    return fits[int(np.argmax(scores))]
