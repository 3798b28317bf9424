"""`kernel` for classify: class means under the within-class whitened kernel, with priors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.scores.paper import best_classes, class_sums
from evalcore.scores.whitening import Whitening, ridged_root
from evalcore.tasks.examples import Examples, Predictor

# Validation chooses among these; on a tie, or with no validation items, the first of each wins.
LENGTH_POWERS = (0.5, 1.0)
RIDGES = (0.003, 0.03, 0.3)
PRIOR_WEIGHTS = (1.0, 1.5, 2.5)
_VECTOR_RIDGE = 1.0

Rules = tuple[NDArray[np.float32], NDArray[np.float32]]
"""Dimensions × classes weights, and a row of the classes' offsets for each weight of the priors."""


def fit(examples: Examples) -> Predictor:
    everyone = np.ones(len(examples.train), bool)
    whitening, train = Whitening.fit_apply(examples.train.copy(), everyone, _VECTOR_RIDGE)

    def features(vectors: NDArray[np.float32], power: float) -> NDArray[np.float32]:
        whitened, beyond = whitening.apply_to_new(vectors)
        return _shortened(whitened, power, beyond)

    def predict(power: float, rules: Rules, vectors: NDArray[np.float32]) -> NDArray[np.int64]:
        return best_classes(features(vectors, power), *rules)[0]

    best, chosen, (validation, beyond) = -np.inf, None, whitening.apply_to_new(examples.validation)
    for power in LENGTH_POWERS:
        asked = _shortened(validation, power, beyond)
        for weights, offsets in _rules(_shortened(train, power), examples):
            for row, predicted in enumerate(best_classes(asked, weights, offsets)):
                if (score := examples.validation_f1(predicted)) > best:
                    best, chosen = score, partial(predict, power, (weights, offsets[[row]]))
    assert chosen
    return chosen


def _shortened(
    whitened: NDArray[np.float32], power: float, beyond: NDArray[np.float32] | float = 0.0
) -> NDArray[np.float32]:
    """Even out the heavy-tailed lengths, which one shared Gaussian cannot follow and a trained head shrugs off."""
    lengths = np.sqrt(np.einsum("id,id->i", whitened, whitened) + beyond)
    return whitened / np.maximum(lengths, 1e-6)[:, None] ** power


def _rules(features: NDArray[np.float32], examples: Examples) -> Iterator[Rules]:
    """Yield linear discriminants for each ridge. It overwrites ``features``."""
    labels, dim = examples.train_labels, examples.train.shape[1]
    sizes = np.bincount(labels, minlength=examples.n_classes)
    means = class_sums(features, labels, examples.n_classes, np.float32) / np.maximum(sizes, 1)[:, None]
    variance = float(np.einsum("id,id->i", features, features).mean(dtype=float)) / dim or 1.0
    features -= means.astype(np.float32)[labels]
    within = features.T @ features / np.float32(len(labels))
    log_priors = np.log(sizes, where=sizes > 0, out=np.full(len(sizes), -np.inf))
    for ridge in RIDGES:
        weights = _solve(within, ridge * variance, means.T)
        offsets = np.outer(PRIOR_WEIGHTS, log_priors) - (means.T * weights).sum(axis=0) / 2
        yield weights.astype(np.float32), offsets.astype(np.float32)


def _solve(within: NDArray[np.float32], floor: float, means: NDArray[np.float64]) -> NDArray[np.floating]:
    try:
        root = ridged_root(within, floor)
    except linalg.LinAlgError:  # Wide vectors of very low rank: rounding outweighs the smallest ridge.
        return np.linalg.solve(within + floor * np.eye(len(within)), means)
    return linalg.cho_solve((root, False), means.astype(root.dtype), check_finite=False)
