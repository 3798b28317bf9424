"""The classify protocol: stratified, seeded, repeated 80/10/10 splits of the labelled items, or the analyst's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.catalogue import Catalogue
from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids
from evalcore.domain.protocol import Protocol
from evalcore.domain.wording import counted

SMALLEST_CLASS = 10


@dataclass(frozen=True, eq=False)
class LabelSplit:
    """``train``, ``validation`` and ``test`` are repeats × items arrays of rows of ``item_ids``.

    The first repeat does not depend on how many follow it.
    """

    item_ids: pd.Index
    class_names: pd.Index
    labels: NDArray[np.int32]
    train: NDArray[np.int64]
    validation: NDArray[np.int64]
    test: NDArray[np.int64]
    n_classes_set_aside: int
    n_items_set_aside: int
    is_own: bool = False

    @property
    def words(self) -> str:
        """Return what is held out, in a plain sentence."""
        if self.is_own:
            return f"The catalogue's own test items are held out: {self.test.shape[1]:,} that have a label."
        return (
            f"A tenth of each class's items is held out as the test, drawn {counted(self.repeats, 'time')}."
        )

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def repeats(self) -> int:
        return len(self.test)

    @cached_property
    def training_key(self) -> str:
        """Name the first repeat's training items, the only ones whose labels a pre-trainer may read."""
        return digest_of("training labels", self.item_ids[self.train[0]])

    def majority(self, repeat: int) -> int:
        return int(np.bincount(self.labels[self.train[repeat]]).argmax())


def split_labels(catalogue: Catalogue, protocol: Protocol) -> LabelSplit:
    if not catalogue.has("label"):
        raise InputError("The catalogue has no labels. Add a label column, such as the item's category.")
    labelled = catalogue.table["label"].dropna().sort_index()
    sizes = labelled.value_counts()
    kept = labelled[labelled.isin(sizes.index[sizes >= SMALLEST_CLASS])]
    labels, class_names = pd.factorize(kept, sort=True)
    if len(class_names) < 2:
        raise InputError(
            f"Only {len(class_names)} of {len(sizes):,} labels have {SMALLEST_CLASS} items or more, and "
            "classifying needs two. Use a coarser label or add items."
        )
    marks = catalogue.column("split", kept.index)
    if is_own := bool((marks == "test").any()):
        train, validation, test = _own_parts(marks, labels, protocol.seed)
    else:
        train, validation, test = _drawn_parts(labels, protocol)
    return LabelSplit(
        as_ids(kept.index),
        as_ids(class_names),
        labels.astype(np.int32),
        train,
        validation,
        test,
        n_classes_set_aside=len(sizes) - len(class_names),
        n_items_set_aside=len(labelled) - len(kept),
        is_own=is_own,
    )


def _drawn_parts(labels: NDArray[np.int64], protocol: Protocol) -> list[NDArray[np.int64]]:
    class_sizes = np.bincount(labels)
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(class_sizes) - class_sizes, class_sizes)
    tenth = np.repeat((class_sizes + 5) // 10, class_sizes)
    parts = (
        place_in_class >= 2 * tenth,
        (place_in_class >= tenth) & (place_in_class < 2 * tenth),
        place_in_class < tenth,
    )
    shuffles = [
        np.lexsort((np.random.default_rng([protocol.seed, repeat]).random(len(labels)), labels))
        for repeat in range(protocol.repeats)
    ]
    return [np.sort([shuffle[part] for shuffle in shuffles], axis=1) for part in parts]


def _own_parts(marks: pd.Series, labels: NDArray[np.int64], seed: int) -> list[NDArray[np.int64]]:
    """Return one repeat. If no item is marked for validation, a tenth of each class's training items is drawn."""
    train, validation, test = (
        np.flatnonzero(marks.fillna("train") == name) for name in ("train", "validation", "test")
    )
    if len(np.unique(labels[train])) < 2:
        raise InputError(
            "The catalogue's split column leaves fewer than two classes to train on. "
            "Mark more items as train, or ignore the column (--column catalogue.split=none)."
        )
    if not len(validation):
        validation = train[_drawn_parts(labels[train], Protocol(seed, repeats=1))[1][0]]
        train = np.setdiff1d(train, validation)
    return [rows[None] for rows in (train, validation, test)]
