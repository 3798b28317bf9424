"""`kernel` for classify: class means under the within-class whitened kernel, with priors."""

import numpy as np

from evalcore.kernel.paper import class_sums
from evalcore.metrics.labelled import Examples, Predictor


def fit(examples: Examples) -> Predictor:
    labels = examples.train_labels
    sizes = np.bincount(labels, minlength=examples.n_classes)
    means = class_sums(examples.train, labels, examples.n_classes) / np.maximum(sizes, 1)[:, None]
    residuals = examples.train - means[labels]
    within = residuals.T @ residuals / len(labels)
    within += np.eye(len(within)) * (1e-3 * np.trace(within) / len(within) + 1e-12)
    weights = np.linalg.solve(within, means.T)
    intercepts = np.log(sizes + 1e-300) - (means.T * weights).sum(axis=0) / 2
    return lambda vectors: (vectors @ weights + intercepts).argmax(axis=1)
