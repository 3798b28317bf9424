"""Downstream models fitted on frozen vectors. JAX and scikit-learn load only when one is fitted."""

from evalcore.domain import Catalogue, Embeddings, Interactions, LabelSplit, LogSplit, Progress, silent
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome

CLASSIFIERS = ("lr", "svm")
TOWERS = ("dense", "gru", "attention", "wide-deep")
VERSIONS = dict.fromkeys(CLASSIFIERS + TOWERS, 1) | {"attention": 2}
"""Part of every stored result's key. Raise a model's number when its results change."""


def retrain_classify(
    model: str, embeddings: Embeddings, split: LabelSplit, progress: Progress = silent
) -> ClassifyOutcome:
    from evalcore.retrain.classifiers import retrain_classifier

    return retrain_classifier(model, embeddings, split, progress)


def retrain_recommend(
    model: str,
    embeddings: Embeddings,
    split: LogSplit,
    seed: int = 0,
    catalogue: Catalogue | None = None,
    recall_set: Interactions | None = None,
    progress: Progress = silent,
) -> RecommendOutcome:
    """Only ``wide-deep`` reads the catalogue and the recall set."""
    from evalcore.retrain.towers import retrain_towers

    return retrain_towers(model, embeddings, split, seed, catalogue, recall_set, progress)
