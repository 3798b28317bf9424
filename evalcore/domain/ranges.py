"""Numbers as ranges of equal frequency, such as price ranges."""

import numpy as np
from numpy.typing import NDArray


def quantile_ranges(values: NDArray[np.floating], n_ranges: int) -> NDArray[np.int64]:
    """Return each value's range, from 0 for the lowest; equal values share one, and NaN gets -1."""
    known = ~np.isnan(values)
    if not known.any():
        return np.full(len(values), -1)
    edges = np.quantile(values[known], np.arange(1, n_ranges) / n_ranges)
    # Both sides count, so a value that fills several ranges is still set apart from its neighbours.
    middle = (np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")) // 2
    return np.where(known, middle, -1)
