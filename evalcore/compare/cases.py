"""What a comparison must know about each task's test cases, small enough to keep beside the results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.compare.giveaway import title_lookup_accuracy
from evalcore.domain import Catalogue, LabelSplit, LogSplit


@dataclass(frozen=True, eq=False)
class RecommendCases:
    """For each test user: the target's training events and label, and the length of the history."""

    target_counts: NDArray[np.int64]
    target_labels: pd.Series
    n_earlier: NDArray[np.int64]
    n_testable_users: int
    n_items: int
    same_time_share: float
    training_key: str

    @classmethod
    def of(cls, split: LogSplit, catalogue: Catalogue | None) -> "RecommendCases":
        split.require_cases()
        targets = split.test.targets
        labels = (
            catalogue.column("label", split.item_ids[targets]).array if catalogue else [None] * len(targets)
        )
        return cls(
            split.train_counts[targets],
            pd.Series(labels, dtype="str"),
            split.test.n_earlier,
            split.n_testable_users,
            split.n_items,
            split.same_time_share,
            split.training_key,
        )

    def __len__(self) -> int:
        return len(self.target_counts)


@dataclass(frozen=True)
class ClassifyCases:
    n_items: int
    n_classes: int
    repeats: int
    n_classes_set_aside: int
    n_items_set_aside: int
    title_lookup_accuracy: float
    training_key: str

    @classmethod
    def of(cls, split: LabelSplit, catalogue: Catalogue) -> "ClassifyCases":
        return cls(
            len(split.item_ids),
            split.n_classes,
            split.repeats,
            split.n_classes_set_aside,
            split.n_items_set_aside,
            title_lookup_accuracy(catalogue, split),
            split.training_key,
        )
