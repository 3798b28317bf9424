"""Whether the titles spell out the label, so that text embeddings classify well for no deeper reason."""

from itertools import pairwise

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, LabelSplit

GIVEN_AWAY = 0.8
_MOST_TITLES = 20_000


def title_lookup_accuracy(catalogue: Catalogue, split: LabelSplit) -> float:
    """The share of test items labelled rightly by looking up the most telling word or word pair of the title."""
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
