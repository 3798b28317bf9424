"""Users' events cut into windows and packed into full rows, so that a transformer spends no time on padding."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WINDOW = 20
"""The events that the transformer reads. A row holds one more, since each event's target is the next one."""
_ROW = WINDOW + 1


class Rows(NamedTuple):
    """Items, or -1 in an empty place, and how many events of its own window come after each."""

    items: NDArray[np.int32]
    later: NDArray[np.int32]


class Packer:
    """Every event with an earlier one is a target exactly once in a packing. All packings have one shape."""

    def __init__(self, items: NDArray[np.int32], offsets: NDArray[np.int64]) -> None:
        self._items = items
        # Windows are cut from each user's newest event backwards, and overlap by one event.
        n_windows = (np.maximum(np.diff(offsets) - 1, 0) + WINDOW - 1) // WINDOW
        users = np.repeat(np.arange(len(n_windows)), n_windows)
        self._ends = offsets[users + 1] - WINDOW * _countdown(n_windows)
        self._lengths = np.minimum(self._ends - offsets[users], _ROW)
        self._slots, self.n_rows = _slots(self._lengths)

    def rows(self, rng: np.random.Generator) -> Rows:
        """Return the rows in a random order. Windows of one length trade places, so their neighbours change too."""
        order = np.argsort(self._lengths + rng.random(len(self._lengths)))
        lengths = self._lengths[order]
        later = _countdown(lengths)
        places = np.repeat(self._slots + lengths - 1, lengths) - later
        packed = np.zeros((2, self.n_rows * _ROW), np.int32)
        packed[0] = -1
        packed[:, places] = self._items[np.repeat(self._ends[order] - 1, lengths) - later], later
        return Rows(*packed.reshape(2, -1, _ROW)[:, rng.permutation(self.n_rows)])


def _countdown(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count down within each length: 3 and 2 give 2, 1, 0, 1, 0."""
    return np.repeat(np.cumsum(lengths) - 1, lengths) - np.arange(lengths.sum())


def _slots(lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], int]:
    """Return where each window starts in the flattened rows, shortest window first, and the number of rows.

    A row takes the longest windows that fit, and its pattern is repeated for as long as such windows last.
    """
    left = np.bincount(lengths, minlength=_ROW + 1)
    starts = [[np.zeros(0, np.int64)] for _ in left]
    n_rows = 0
    while left.any():
        pattern: list[int] = []
        for length in range(_ROW, 1, -1):
            pattern += [length] * min(left[length], (_ROW - sum(pattern)) // length)
        repeats = int(min(left[length] // pattern.count(length) for length in pattern))
        for length, end in zip(pattern, np.cumsum(pattern), strict=True):
            starts[length].append(_ROW * np.arange(n_rows, n_rows + repeats) + end - length)
            left[length] -= repeats
        n_rows += repeats
    return np.concatenate([part for parts in starts for part in parts]), n_rows
