"""The paper's kernel scores, on the vectors as they are."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain.coverage import spread_of
from evalcore.domain.log_split import HISTORY
from evalcore.metrics.cases import f1_metric
from evalcore.metrics.table import F1_METRICS
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.examples import Examples, LabelledVectors, Predictor
from evalcore.tasks.ranker import Ranker

_SCORES_A_BLOCK = 1 << 17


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
    """Return each history's weighted sum of vectors; its padding adds nothing."""
    values = np.where(history >= 0, weights, 0).astype(np.float32).ravel()
    starts = np.arange(0, history.size + 1, history.shape[1])
    table = sparse.csr_array((values, np.maximum(history, 0).ravel(), starts), (len(history), len(vectors)))
    return table @ vectors


def class_sums(
    vectors: NDArray[np.floating],
    labels: NDArray[np.int32],
    n_classes: int,
    precision: type[np.floating] = np.float64,
) -> NDArray[np.floating]:
    """Sum the vectors of each class."""
    ones = np.ones(len(labels), precision)
    return sparse.csr_array((ones, (labels, np.arange(len(labels)))), (n_classes, len(labels))) @ vectors


def best_classes(
    vectors: NDArray[np.floating], weights: NDArray[np.floating], offsets: NDArray[np.floating]
) -> NDArray[np.int64]:
    """Return the argmax of ``vectors @ weights + row`` for each row of ``offsets``, in blocks that fit the cache."""
    found = np.empty((len(offsets), len(vectors)), np.int64)
    step = max(64, _SCORES_A_BLOCK // weights.shape[1])
    for start in range(0, len(vectors), step):
        scores = vectors[start : start + step] @ weights
        shifted = np.empty_like(scores)
        for row, offset in enumerate(offsets):
            found[row, start : start + step] = np.add(scores, offset, out=shifted).argmax(axis=1)
    return found


def vote(examples: Examples, *, by_mean: bool = False) -> Predictor:
    """Each training item votes for its label with weight K; ``by_mean`` divides by the size of the class."""
    sizes = np.bincount(examples.train_labels, minlength=examples.n_classes)
    # Largest first, so that it wins a tie. A class with no vectors cannot be voted for.
    classes = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    voices = class_sums(examples.train, examples.train_labels, examples.n_classes)[classes]
    if by_mean:
        voices /= sizes[classes, None]
    return lambda vectors: classes[best_classes(vectors, voices.T, np.zeros((1, 1)))[0]]


def diagnostics(labelled: LabelledVectors) -> dict[str, float]:
    """Return the mean classifier's F1, and the first repeat's alignment of the kernel with the training labels."""
    split = labelled.split
    predicted = [
        labelled.predict(vote(labelled.examples(repeat), by_mean=True), rows, repeat)
        for repeat, rows in enumerate(split.test)
    ]
    figures = {
        f"class_means_{metric}": f1_metric(metric, split.labels[split.test], np.array(predicted))
        for metric in F1_METRICS.names
    }
    examples = labelled.examples(0)
    return figures | alignments(examples.train, examples.train_labels, split.n_classes)


def alignments(vectors: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int) -> dict[str, float]:
    """Return E[y y' K] / sqrt(E[K²]) over all pairs, and the centred alignment, both without an n × n matrix."""
    n_items, sizes = len(labels), np.bincount(labels, minlength=n_classes).astype(np.float64)
    # Both are the same in any units, and in these no product leaves float32.
    centre, spread = spread_of(vectors, np.ones(n_items, bool))
    centred, mean = (vectors - centre) / np.float32(spread), centre.astype(np.float64) / spread
    centred_sums = class_sums(centred, labels, n_classes)
    sums = centred_sums + np.outer(sizes, mean)
    agreement = 2 * np.square(sums).sum() - np.square(sums.sum(axis=0)).sum()
    gram = centred.T @ centred if n_items >= len(mean) else centred @ centred.T
    centred_squares = np.einsum("ij,ij", gram, gram, dtype=np.float64)
    along_mean = np.square(centred @ mean).sum()
    kernel_norm = np.sqrt(centred_squares + 2 * n_items * along_mean + (n_items * mean @ mean) ** 2)
    label_squares = sizes @ sizes - 2 * (sizes**3).sum() / n_items + (sizes @ sizes / n_items) ** 2
    centred_norm = np.sqrt(centred_squares * max(0, label_squares))
    return {
        "alignment": float(agreement / (n_items * kernel_norm)) if kernel_norm else 0.0,
        "centred_alignment": float(np.square(centred_sums).sum() / centred_norm) if centred_norm else 0.0,
    }
