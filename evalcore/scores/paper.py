"""The paper's kernel scores, on the vectors as they are."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.log_split import HISTORY
from evalcore.metrics.cases import f1_metric
from evalcore.metrics.table import metrics_of
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.examples import Examples, LabelledVectors, Predictor
from evalcore.tasks.ranker import Ranker


def weighted_history(events: TrainingEvents, vectors: ItemVectors, seed: int, alpha: float) -> Ranker:
    """Items score their inner product with Σ α / (α + p₀(x)) · φ(x) over the history."""
    values, weights = vectors.values, alpha / (alpha + events.counts / events.counts.sum())
    # Products of very large or small values leave float32. A power of two rounds nothing, so moves no rank.
    np.ldexp(values, -np.frexp(max(values.max(), -values.min()))[1], out=values)

    def queries(histories: Histories) -> NDArray[np.float32]:
        history = histories.last(HISTORY)
        return history_sums(values, history, weights[history])

    return Ranker(queries, values, vectors.covered, {"alpha": alpha})


def history_sums(
    vectors: NDArray[np.float32], history: NDArray[np.int32], weights: NDArray[np.floating]
) -> NDArray[np.float32]:
    """Each history's weighted sum of vectors; its padding adds nothing."""
    values = np.where(history >= 0, weights, 0).astype(np.float32).ravel()
    starts = np.arange(0, history.size + 1, history.shape[1])
    return (
        sparse.csr_array((values, np.maximum(history, 0).ravel(), starts), (len(history), len(vectors)))
        @ vectors
    )


def class_sums(
    vectors: NDArray[np.floating], labels: NDArray[np.int32], n_classes: int
) -> NDArray[np.float64]:
    """Classes × d."""
    members = sparse.csr_array(
        (np.ones(len(labels)), (labels, np.arange(len(labels)))), (n_classes, len(labels))
    )
    return members @ vectors


def vote(examples: Examples, *, by_mean: bool = False) -> Predictor:
    """Each training item votes for its label with weight K; ``by_mean`` divides by the size of the class."""
    sizes = np.bincount(examples.train_labels, minlength=examples.n_classes)
    # Largest first, so that it wins a tie. A class with no vectors cannot be voted for.
    classes = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    voices = class_sums(examples.train, examples.train_labels, examples.n_classes)[classes]
    if by_mean:
        voices /= sizes[classes, None]
    return lambda vectors: classes[(vectors @ voices.T).argmax(axis=1)]


def diagnostics(labelled: LabelledVectors) -> dict[str, float]:
    """The mean classifier's F1, and the first repeat's alignment of the kernel with the training labels."""
    split = labelled.split
    predicted = [
        labelled.predict(vote(labelled.examples(repeat), by_mean=True), rows, repeat)
        for repeat, rows in enumerate(split.test)
    ]
    figures = {
        f"class_means_{metric}": f1_metric(metric, split.labels[split.test], np.array(predicted))
        for metric in metrics_of("classify")
    }
    examples = labelled.examples(0)
    return figures | alignments(examples.train, examples.train_labels, split.n_classes)


def alignments(vectors: NDArray[np.floating], labels: NDArray[np.int32], n_classes: int) -> dict[str, float]:
    """E[y y' K] / sqrt(E[K²]) over all pairs, and the centred alignment, both without an n × n matrix."""
    vectors = vectors.astype(np.float64)
    sums, sizes = class_sums(vectors, labels, n_classes), np.bincount(labels, minlength=n_classes)
    agreement = 2 * np.square(sums).sum() - np.square(sums.sum(axis=0)).sum()
    kernel_norm = np.linalg.norm(vectors.T @ vectors)
    vectors -= vectors.mean(axis=0)
    label_norm = np.linalg.norm(np.diag(sizes) - np.outer(sizes, sizes) / len(labels))
    centred_norm = np.linalg.norm(vectors.T @ vectors) * label_norm
    return {
        "alignment": float(agreement / (len(labels) * kernel_norm)) if kernel_norm else 0.0,
        "centred_alignment": float(np.square(class_sums(vectors, labels, n_classes)).sum() / centred_norm)
        if centred_norm
        else 0.0,
    }
