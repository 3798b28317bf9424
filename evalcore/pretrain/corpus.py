"""All that a pre-trainer may read. Held-out events and labels never get this far."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, InputError, LabelSplit, LogSplit
from evalcore.domain.ids import rows_of
from evalcore.pretrain.pairs import Sequences

Settings = dict[str, Any]
Trained = tuple[NDArray[np.floating], NDArray[np.bool_]]
"""A vector for each item of the corpus, and which of them were really learned."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Rows refer to ``item_ids``.

    ``events`` are the users' training events. ``attributes`` is the catalogue without its label column, and
    ``labels`` the class of each training item of the first label split, else -1.
    """

    item_ids: pd.Index
    events: Sequences
    attributes: pd.DataFrame
    labels: NDArray[np.int32]

    @classmethod
    def of(
        cls, log_split: LogSplit | None, catalogue: Catalogue | None, label_split: LabelSplit | None
    ) -> Self:
        if log_split is not None:
            item_ids = log_split.item_ids
            events = Sequences(log_split.train_items, log_split.train_offsets, len(item_ids))
        elif catalogue is not None:
            item_ids = catalogue.item_ids.sort_values()
            events = Sequences(np.zeros(0, np.int32), np.zeros(1, np.int64), len(item_ids))
        else:
            raise InputError("There are no items to train on. Give a log or a catalogue.")
        table = (
            pd.DataFrame() if catalogue is None else catalogue.table.drop(columns="label", errors="ignore")
        )
        labels = np.full(len(item_ids), -1, np.int32)
        if label_split is not None:
            known = label_split.train[0]
            labels[rows_of(label_split.item_ids[known], item_ids)] = label_split.labels[known]
        return cls(item_ids, events, table.reindex(item_ids), labels)

    def texts(self, *columns: str) -> pd.Series:
        """Return each item's text from whichever of these columns exist; empty where it has none."""
        joined = pd.Series("", index=self.item_ids, dtype="str")
        for column in columns:
            if column in self.attributes:
                joined += " " + self.attributes[column].fillna("")
        return joined.str.strip()

    def words(self, *columns: str) -> Sequences:
        """Return each item's cleaned words, in order: lower case, no markup, no word that only one item uses."""
        texts = self.texts(*columns).astype(object).reset_index(drop=True)
        words = (
            texts.str.casefold()
            .str.replace(r"<[^>]*>|&#?\w+;", " ", regex=True)
            .str.findall(r"[^\W_]+")
            .explode()
            .dropna()
        )
        n_users_of_word = words.rename("word").reset_index().drop_duplicates()["word"].value_counts()
        words = words[words.isin(n_users_of_word.index[n_users_of_word > 1])]
        tokens, vocabulary = pd.factorize(words, sort=True)
        lengths = np.bincount(words.index.to_numpy(np.int64), minlength=len(texts))
        return Sequences(tokens.astype(np.int32), np.append(0, np.cumsum(lengths)), len(vocabulary))
