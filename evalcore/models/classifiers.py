"""Logistic regression and the inner-product SVM on frozen vectors, solved by L-BFGS, with C tuned on validation.

The objectives are scikit-learn's, and the tests hold the solutions to it. Its ``LinearSVC`` fits one class at a
time from a cold start and takes tens of seconds a fit at 128 dimensions; here all classes share each matrix
product, each C starts from the last, and the data's own covariance preconditions the search.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.optimize import minimize

from evalcore.domain.coverage import spread_of
from evalcore.tasks.examples import Examples

C_PATH = (0.1, 1.0, 10.0, 100.0, 1_000.0, 10_000.0)
"""For centred vectors of unit mean squared length, so that a run's units do not matter."""
_WIDEST_NARROW = 128

Loss = Callable[[NDArray[np.float32], NDArray[np.int32]], tuple[float, NDArray[np.float32]]]
"""From classes × items scores, which it may overwrite, to the summed loss and its slope in each score."""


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


def softmax_loss(scores: NDArray[np.float32], labels: NDArray[np.int32]) -> tuple[float, NDArray[np.float32]]:
    own = labels, np.arange(len(labels))
    scores -= scores.max(axis=0)
    own_total = scores[own].sum(dtype=np.float64)
    # The floor keeps denormal numbers, which are very slow, out of the next product.
    slopes = np.exp(np.maximum(scores, -40, out=scores), out=scores)
    totals = slopes.sum(axis=0)
    slopes /= totals
    slopes[own] -= 1
    return float(np.log(totals).sum(dtype=np.float64) - own_total), slopes


def squared_hinge_loss(
    scores: NDArray[np.float32], labels: NDArray[np.int32]
) -> tuple[float, NDArray[np.float32]]:
    """Return the loss of each class against the rest."""
    own = labels, np.arange(len(labels))
    own_shortfall = np.minimum(scores[own] - 1, 0)
    scores += 1
    shortfalls = np.maximum(scores, 0, out=scores)
    shortfalls[own] = own_shortfall
    return float(np.einsum("ci,ci->i", shortfalls, shortfalls).sum(dtype=np.float64)), 2 * shortfalls


def fit_path(
    loss: Loss, vectors: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int, path: Iterable[float]
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """Yield, for each C, the d × classes weights and the free intercepts that minimise C·loss + ½‖weights‖²."""
    energies, axes = _principal_axes(vectors)
    n_items, dim = len(vectors), len(energies)
    features = np.vstack([axes.T.astype(np.float32) @ vectors.T, np.ones((1, n_items), np.float32)])
    energies, penalised = np.append(np.maximum(energies, 0), n_items), np.append(np.ones(dim), 0)
    # A class's loss curves about in proportion to its share of the items.
    curvature = np.outer((np.bincount(labels, minlength=n_classes) + 1) / n_items, energies)
    weights = np.zeros((n_classes, dim + 1))

    def objective(
        scaled: NDArray[np.float64], c: float, scales: NDArray[np.float64]
    ) -> tuple[float, NDArray[np.float64]]:
        trial = scaled.reshape(scales.shape) * scales
        total, slopes = loss(trial.astype(np.float32) @ features, labels)
        pull = trial * penalised / c
        return total + (pull * trial).sum() / 2, ((slopes @ features.T + pull) * scales).ravel()

    for c in path:
        scales = (curvature + penalised / c) ** -0.5
        found = minimize(
            objective,
            (weights / scales).ravel(),
            (c, scales),
            "L-BFGS-B",
            jac=True,
            options={"maxiter": 500, "ftol": 1e-6},
        )
        weights = found.x.reshape(scales.shape) * scales
        yield axes @ weights[:, :-1].T, weights[:, -1]
        if loss is softmax_loss and vectors.shape[1] > _WIDEST_NARROW:
            # Wide vectors come to separate the classes, and the loss flattens far below that first guess.
            misses = np.abs(loss(weights.astype(np.float32) @ features, labels)[1])
            curvature = np.outer((misses * (1 - misses)).mean(axis=1) + 1e-6, energies)


def _principal_axes(vectors: NDArray[np.float32]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Return the summed squares along orthonormal axes, and those axes as columns. They span the vectors."""
    n_items, dim = vectors.shape
    if dim <= _WIDEST_NARROW:
        return np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    if 2 * n_items > dim:
        return linalg.eigh(vectors.T @ vectors, driver="evd")
    axes, lengths, _ = linalg.svd(vectors.T, full_matrices=False)
    return np.square(lengths), axes
