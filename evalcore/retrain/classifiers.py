"""Logistic regression and the inner-product SVM on frozen vectors, with C tuned on validation."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, LabelSplit, Progress
from evalcore.domain.coverage import spread_of
from evalcore.metrics.labelled import Examples, LabelledVectors
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.retrain.linear import fit_path, softmax_loss, squared_hinge_loss

_LOSSES = {"lr": softmax_loss, "svm": squared_hinge_loss}
C_PATH = (0.1, 1.0, 10.0, 100.0, 1_000.0, 10_000.0)
"""For centred vectors of unit mean squared length, so that a run's units do not matter."""


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """``weights`` and ``intercepts`` read the raw vectors."""

    split: LabelSplit
    repeat: int
    weights: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    c: float

    def classes_of(self, vectors: NDArray[np.float32]) -> NDArray[np.int64]:
        return (vectors @ self.weights + self.intercepts).argmax(axis=1)

    def predict(self, embeddings: Embeddings, rows: NDArray[np.int64]) -> NDArray[np.int32]:
        """Classes of these rows of ``split.item_ids``, from any run of the same dimension."""
        if embeddings.dim != len(self.weights):
            raise InputError(
                f"The model reads {len(self.weights)} dimensions, not {embeddings.dim}. Align the vectors first."
            )
        return LabelledVectors.of(embeddings, self.split).predict(self.classes_of, rows, self.repeat)


def fit_classifier(model: str, embeddings: Embeddings, split: LabelSplit, repeat: int) -> FittedClassifier:
    return _tuned(model, LabelledVectors.of(embeddings, split).examples(repeat), split, repeat)


def retrain_classifier(
    model: str, embeddings: Embeddings, split: LabelSplit, progress: Progress
) -> ClassifyOutcome:
    started = perf_counter()
    labelled = LabelledVectors.of(embeddings, split)
    predicted, chosen = [], []
    for repeat, rows in enumerate(split.test):
        progress(repeat / split.repeats, f"split {repeat + 1} of {split.repeats}")
        fitted = _tuned(model, labelled.examples(repeat), split, repeat)
        predicted.append(labelled.predict(fitted.classes_of, rows, repeat))
        chosen.append(fitted.c)
    return ClassifyOutcome(
        np.array(predicted),
        labelled.covered[split.test],
        perf_counter() - started,
        {"C": float(np.median(chosen))},
    )


def _tuned(model: str, examples: Examples, split: LabelSplit, repeat: int) -> FittedClassifier:
    centre, spread = spread_of(examples.train, np.ones(len(examples.train), bool))
    length = float(spread * np.sqrt(len(centre)))
    path = fit_path(
        _LOSSES[model], (examples.train - centre) / length, examples.train_labels, examples.n_classes, C_PATH
    )
    fits, scores = [], []
    for c, (weights, intercepts) in zip(C_PATH, path, strict=True):
        fits.append(
            FittedClassifier(split, repeat, weights / length, intercepts - centre @ weights / length, c)
        )
        scores.append(examples.validation_f1(fits[-1].classes_of(examples.validation)))
        if c >= 100 and max(scores[-2:]) < max(scores):  # Past the peak, and the largest C are the slowest.
            break
    return fits[int(np.argmax(scores))]
