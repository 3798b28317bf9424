"""What every classifier shares: which items it may learn from, and what happens to those with no vector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, LabelSplit
from evalcore.domain.coverage import covering_vectors
from evalcore.metrics.cases import f1_metric

Predictor = Callable[[NDArray[np.float32]], NDArray[np.integer]]
"""From vectors to classes. It may have ``details``: the settings that were tuned."""

_TUNED_BY = ("micro_f1", "macro_f1")


@dataclass(frozen=True, eq=False)
class Examples:
    """One repeat's training and validation items that have a vector. Test labels are not here."""

    train: NDArray[np.float32]
    train_labels: NDArray[np.int32]
    validation: NDArray[np.float32]
    validation_labels: NDArray[np.int32]
    n_classes: int

    def validation_f1(self, predicted: NDArray[np.integer]) -> float:
        """Return the mean of micro- and macro-F1. Settings are tuned by it, since both are reported."""
        if not len(predicted):
            return 0.0
        return float(np.mean([f1_metric(metric, self.validation_labels, predicted) for metric in _TUNED_BY]))


@dataclass(frozen=True, eq=False)
class LabelledVectors:
    """A run in the order of ``split.item_ids``."""

    split: LabelSplit
    vectors: NDArray[np.float32]
    covered: NDArray[np.bool_]

    @classmethod
    def of(cls, embeddings: Embeddings, split: LabelSplit) -> Self:
        return cls(split, *covering_vectors(embeddings, split.item_ids))

    def examples(self, repeat: int) -> Examples:
        labels = self.split.labels
        train, validation = (
            rows[self.covered[rows]] for rows in (self.split.train[repeat], self.split.validation[repeat])
        )
        if not len(train):
            raise InputError(
                f"Only {self.covered.sum():,} of {len(labels):,} labelled items have a vector, which leaves none to "
                "learn from. Use the same item ids in the vectors and the catalogue."
            )
        return Examples(
            self.vectors[train],
            labels[train],
            self.vectors[validation],
            labels[validation],
            self.split.n_classes,
        )

    def predict(self, predictor: Predictor, rows: NDArray[np.int64], repeat: int) -> NDArray[np.int32]:
        """An item with no vector gets the majority class."""
        return np.where(
            self.covered[rows], predictor(self.vectors[rows]), self.split.majority(repeat)
        ).astype(np.int32)
