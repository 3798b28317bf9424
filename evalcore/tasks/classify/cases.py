"""The classify task's test cases, and how outcomes on them are graded."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LabelSplit
from evalcore.metrics.intervals import Measurement
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.metrics.resampled_f1 import ItemResamples

GIVEN_AWAY = 0.8
"""Titles that label this share of the items let text embeddings classify well for no deeper reason."""
_MOST_TITLES = 20_000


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


def title_lookup_accuracy(catalogue: Catalogue, split: LabelSplit) -> float:
    """Return the share of test items labelled rightly by looking up the most telling word or word pair of the title."""
    if not catalogue.has("title"):
        return 0.0
    rng = np.random.default_rng(0)
    train, test = (
        _phrases(catalogue, split, rng.permutation(part[0])[:_MOST_TITLES])
        for part in (split.train, split.test)
    )
    counts = train.value_counts(["phrase", "label"]).reset_index()
    # One added sighting, so that a phrase met once does not pass for a sure sign.
    counts["purity"] = counts["count"] / (counts.groupby("phrase")["count"].transform("sum") + 1)
    guesses = test.merge(counts.drop_duplicates("phrase"), on="phrase", suffixes=("", "_guessed"))
    best = guesses.sort_values("purity", ascending=False, kind="stable").drop_duplicates("row")
    return float((best["label"] == best["label_guessed"]).sum() / min(split.test.shape[1], _MOST_TITLES))


def _phrases(catalogue: Catalogue, split: LabelSplit, rows: np.ndarray) -> pd.DataFrame:
    titles = catalogue.column("title", split.item_ids[rows]).fillna("").str.lower().str.findall(r"\w+")
    records = [
        (row, split.labels[row], phrase)
        for row, words in zip(rows, titles, strict=True)
        for phrase in sorted({*words, *map(" ".join, pairwise(words))})
    ]
    return pd.DataFrame(records, columns=["row", "label", "phrase"])
