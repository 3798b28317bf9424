"""A downstream outcome told item by item, to colour a map with. Untested items are left out."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from evalcore.domain import LabelSplit, LogSplit
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.tasks import CLASSIFY, RECOMMEND


def classify_errors(outcome: ClassifyOutcome, split: LabelSplit) -> pd.Series:
    """The share of an item's tests in which it got the wrong label."""
    wrong = outcome.predicted != split.labels[split.test]
    return _mean_by_item(wrong.ravel(), split.test.ravel(), split.item_ids)


def recommend_errors(outcome: RecommendOutcome, split: LogSplit) -> pd.Series:
    """The share of the other items that were ranked above an item when it was the one bought next."""
    ahead = (outcome.above + (outcome.tied - 1) / 2) / max(1, split.n_items - 1)
    return _mean_by_item(np.where(outcome.tied > 0, ahead, 1), split.test.targets, split.item_ids)


def _mean_by_item(values: np.ndarray, rows: np.ndarray, item_ids: pd.Index) -> pd.Series:
    means = pd.Series(values, dtype=float).groupby(rows).mean()
    return pd.Series(means.to_numpy(), item_ids[means.index])


ITEM_ERRORS: dict[str, tuple[Callable[..., pd.Series], str]] = {
    CLASSIFY.name: (classify_errors, "the share of an item's tests in which {} gave it the wrong label"),
    RECOMMEND.name: (recommend_errors, "the share of items that {} ranked above the one bought next"),
}
