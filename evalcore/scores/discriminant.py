"""`kernel` for classify: class means under the within-class whitened kernel, with priors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.coverage import spread_of
from evalcore.scores.paper import class_sums
from evalcore.scores.whitening import whitener
from evalcore.tasks.examples import Examples, Predictor

# Validation chooses among these; on a tie, or with no validation items, the first of each wins.
LENGTH_POWERS = (0.5, 1.0)
RIDGES = (0.003, 0.03, 0.3)
PRIOR_WEIGHTS = (1.0, 1.5, 2.5)
_VECTOR_RIDGE = 1.0

Rule = tuple[NDArray[np.floating], NDArray[np.floating]]


def fit(examples: Examples) -> Predictor:
    centre, spread = spread_of(examples.train, np.ones(len(examples.train), bool))
    centred = (examples.train - centre) / np.float32(spread)
    mapping = whitener((centred.T @ centred).astype(np.float64) / len(centred), _VECTOR_RIDGE).astype(
        np.float32
    )

    def features(vectors: NDArray[np.float32], power: float) -> NDArray[np.float32]:
        # Lengths are heavy-tailed, which one shared Gaussian cannot follow and a trained head shrugs off.
        whitened = (vectors - centre) / np.float32(spread) @ mapping
        whitened /= np.maximum(np.linalg.norm(whitened, axis=1, keepdims=True), 1e-6) ** power
        return whitened

    def predict(power: float, rule: Rule, vectors: NDArray[np.float32]) -> NDArray[np.int64]:
        return _classes(features(vectors, power), rule)

    tried = []
    for power in LENGTH_POWERS:
        validation = features(examples.validation, power)
        for rule in _rules(features(examples.train, power), examples.train_labels, examples.n_classes):
            tried.append((examples.validation_f1(_classes(validation, rule)), partial(predict, power, rule)))
    return max(tried, key=lambda each: each[0])[1]


def _rules(features: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int) -> Iterator[Rule]:
    """Linear discriminants for each ridge and weight of the priors."""
    sizes = np.bincount(labels, minlength=n_classes)
    means = class_sums(features, labels, n_classes) / np.maximum(sizes, 1)[:, None]
    variance = float(np.square(features).mean()) or 1.0
    features -= means.astype(np.float32)[labels]
    within = (features.T @ features).astype(np.float64) / len(labels)
    log_priors = np.log(sizes, where=sizes > 0, out=np.full(n_classes, -np.inf))
    for ridge in RIDGES:
        weights = np.linalg.solve(within + ridge * variance * np.eye(len(within)), means.T)
        for prior_weight in PRIOR_WEIGHTS:
            yield weights, prior_weight * log_priors - (means.T * weights).sum(axis=0) / 2


def _classes(features: NDArray[np.float32], rule: Rule) -> NDArray[np.int64]:
    return (features @ rule[0] + rule[1]).argmax(axis=1)
