"""The wide part's view of an item: which range of popularity, price and rating it falls in."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LogSplit
from evalcore.domain.log_split import TRAIN
from evalcore.domain.ranges import quantile_ranges

_PRICE_RANGES, _RATING_RANGES = 8, 5


def wide_features(split: LogSplit, catalogue: Catalogue | None) -> NDArray[np.float32]:
    """Items × one-hot ranges, from the catalogue or else from training events; unknown is all zero."""
    # Popularity is heavy-tailed: ranges that double keep the few best sellers apart.
    ranges = [np.log2(split.train_counts + 1).astype(np.int64)]
    for column, logged, n_ranges in (
        ("price", split.log.prices, _PRICE_RANGES),
        ("rating", split.log.ratings, _RATING_RANGES),
    ):
        values = np.full(split.n_items, np.nan) if logged is None else _training_mean(split, logged)
        if catalogue is not None:
            listed = catalogue.column(column, split.item_ids).to_numpy()
            values = np.where(np.isnan(listed), values, listed)
        ranges.append(quantile_ranges(values, n_ranges))
    return np.hstack([codes[:, None] == np.unique(codes[codes >= 0]) for codes in ranges]).astype(np.float32)


def _training_mean(split: LogSplit, logged: NDArray[np.float32]) -> NDArray[np.float64]:
    values = logged[split.order[split.parts == TRAIN]]
    known = np.isfinite(values)
    items = split.train_items[known]
    with np.errstate(invalid="ignore"):
        return np.bincount(items, values[known], split.n_items) / np.bincount(items, minlength=split.n_items)
