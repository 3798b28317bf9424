"""Fitting a score or a model on the training labels, and predicting the test items."""

from collections.abc import Iterator
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

import numpy as np

from evalcore.domain import Embeddings, LabelSplit, Progress, silent
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.tasks.examples import LabelledVectors, Predictor
from evalcore.tasks.method import Method


def fit_classifiers(
    method: Method, labelled: LabelledVectors, progress: Progress = silent, **available: Any
) -> Iterator[Predictor]:
    """Yield one fitted classifier for each repeat of the split."""
    fit, repeats = method.fitter(**available), labelled.split.repeats
    for repeat in range(repeats):
        progress(repeat / repeats, f"split {repeat + 1} of {repeats}")
        yield fit(labelled.examples(repeat))


def evaluate(
    method: Method, run: Embeddings, split: LabelSplit, seed: int = 0, **available: Any
) -> ClassifyOutcome:
    method.fitter()  # The first candidate does not pay for the import.
    started = perf_counter()
    labelled, predicted, tuned = LabelledVectors.of(run, split), [], []
    for repeat, predictor in enumerate(fit_classifiers(method, labelled, seed=seed, **available)):
        predicted.append(labelled.predict(predictor, split.test[repeat], repeat))
        tuned.append(getattr(predictor, "details", {}))
    seconds = perf_counter() - started
    details = {name: float(np.median([each[name] for each in tuned])) for name in tuned[0]}
    if method.diagnostics:
        details |= resolve_name(method.diagnostics)(labelled)
    return ClassifyOutcome(np.array(predicted), labelled.covered[split.test], seconds, details)
