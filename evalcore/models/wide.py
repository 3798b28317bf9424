"""The wide part's view of an item: which range of popularity, price and rating it falls in."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue
from evalcore.domain.ranges import quantile_ranges
from evalcore.tasks.events import TrainingEvents

_PRICE_RANGES, _RATING_RANGES = 8, 5


def wide_features(events: TrainingEvents, catalogue: Catalogue | None) -> NDArray[np.float32]:
    """Items × one-hot ranges, from the catalogue or else from training events; unknown is all zero."""
    # Popularity is heavy-tailed: ranges that double keep the few best sellers apart.
    ranges = [np.log2(events.counts + 1).astype(np.int64)]
    for column, logged, n_ranges in (
        ("price", events.prices, _PRICE_RANGES),
        ("rating", events.ratings, _RATING_RANGES),
    ):
        values = np.full(events.n_items, np.nan) if logged is None else _training_mean(events, logged)
        if catalogue is not None:
            listed = catalogue.column(column, events.item_ids).to_numpy()
            values = np.where(np.isnan(listed), values, listed)
        ranges.append(quantile_ranges(values, n_ranges))
    return np.hstack([codes[:, None] == np.unique(codes[codes >= 0]) for codes in ranges]).astype(np.float32)


def _training_mean(events: TrainingEvents, values: NDArray[np.float32]) -> NDArray[np.float64]:
    known = np.isfinite(values)
    items = events.items[known]
    with np.errstate(invalid="ignore"):
        return np.bincount(items, values[known], events.n_items) / np.bincount(
            items, minlength=events.n_items
        )
