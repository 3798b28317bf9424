"""The classify task's test cases, and how outcomes on them are graded."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LabelSplit
from evalcore.metrics.intervals import Measurement
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.metrics.resampled_f1 import ItemResamples
from evalcore.tasks.classify.title_lookup import title_lookup_accuracy


@dataclass(frozen=True)
class ClassifyCases:
    n_items: int
    n_classes: int
    repeats: int
    n_classes_set_aside: int
    n_items_set_aside: int
    title_lookup_accuracy: float
    training_key: str
    own_split_words: str = ""
    """Empty unless the catalogue brings its own split."""

    @classmethod
    def of(cls, split: LabelSplit, catalogue: Catalogue) -> Self:
        return cls(
            len(split.item_ids),
            split.n_classes,
            split.repeats,
            split.n_classes_set_aside,
            split.n_items_set_aside,
            title_lookup_accuracy(catalogue, split),
            split.training_key,
            split.words if split.is_own else "",
        )


@dataclass(frozen=True, eq=False)
class ClassifyGrader:
    """``keep`` is repeats × items; the repeats' cases are pooled."""

    keep: NDArray[np.bool_]
    split: LabelSplit

    @cached_property
    def resamples(self) -> ItemResamples:
        items = self.split.test[self.keep]
        return ItemResamples(items, self.split.labels[items], self.split.n_classes)

    def measure(self, metric: str, outcome: ClassifyOutcome) -> Measurement:
        return self.resamples.measure(metric, outcome.predicted[self.keep])

    def within(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, keep=keep)
