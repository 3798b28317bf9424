"""Sorting by several columns at once."""

import numpy as np
from numpy.typing import NDArray

_KEYS = 2**63


def order_by(*columns: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the order of the rows by the first column, then by the second, and so on; equal rows in any order.

    The columns are packed into one integer, which sorts several times faster than ``np.lexsort``.
    """
    key, n_keys = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        least = int(column.min())
        span = int(column.max()) - least + 1
        if n_keys * span >= _KEYS:
            (column, span), least = _dense(column), 0
        if n_keys * span >= _KEYS:
            key, n_keys = _dense(key)
        key *= span
        key += column.astype(np.int64) - least
        n_keys *= span
    return np.argsort(key)


def _dense(values: NDArray[np.integer]) -> tuple[NDArray[np.int64], int]:
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks, len(distinct)
