"""Ways to break a task's outcomes down: by groups of test cases, and by item."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.tasks.inputs import InputKind

_BANDS = 5
_MOST_CATEGORIES = 12

Slices = dict[str, NDArray[np.bool_]]


class Slicing(NamedTuple):
    """A way to group test cases, which may need more data than the task itself."""

    title: str
    meaning: str
    needs: InputKind | None = None


class ItemError(NamedTuple):
    """``by_item(outcome, split)`` gives each tested item's error. ``meaning`` has a place for the method's name."""

    title: str
    meaning: str
    by_item: Callable[[Any, Any], pd.Series]


def mean_by_item(values: np.ndarray, rows: np.ndarray, item_ids: pd.Index) -> pd.Series:
    """Average the test cases' values over each item that they concern."""
    means = pd.Series(values, dtype=float).groupby(rows).mean()
    return pd.Series(means.to_numpy(), item_ids[means.index])


def count_bands(counts: NDArray[np.integer], unit: str) -> Slices:
    """Return about five equally large bands of a count, such as ``3–7 events``. Equal counts stay together."""
    tops = np.unique(np.quantile(counts, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    bands = np.searchsorted(tops, counts)
    slices = {}
    for band, top in enumerate(tops):
        least = counts[bands == band].min()
        slices[f"{least:,}{f'–{top:,}' if top > least else ''} {unit}"] = bands == band
    return slices


def largest_categories(labels: pd.Series) -> Slices:
    slices = {
        str(name): (labels == name).to_numpy() for name in labels.value_counts().index[:_MOST_CATEGORIES]
    }
    rest = ~np.logical_or.reduce([np.zeros(len(labels), bool), *slices.values()])
    return slices | ({"(all other items)": rest} if rest.any() else {})
