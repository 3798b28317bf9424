"""F1 with its noise, by resampling items and computing it again on each resample."""

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.cases import class_f1, f1_of_counts
from evalcore.metrics.intervals import Measurement

RESAMPLES = 500
_MOST_BLOCKS = 2_000


class ItemResamples:
    """One seeded set of resamples that every candidate shares, so that their scores are paired.

    ``items`` and ``truth`` give the item and true class of each test case. An item that several splits
    test is drawn with all of its cases. Many items are first dealt at random into blocks, which are drawn
    whole: the variance is the same, and the cost no longer grows with items × resamples.
    """

    def __init__(self, items: NDArray[np.integer], truth: NDArray[np.integer], n_classes: int) -> None:
        rng = np.random.default_rng(0)
        distinct, firsts, rows = np.unique(items.ravel(), return_index=True, return_inverse=True)
        self.n = len(distinct)
        n_blocks = max(1, min(self.n, _MOST_BLOCKS))
        self._blocks = (rng.permutation(self.n) % n_blocks)[rows]
        self._truth = truth.ravel()
        self._class_sizes = np.bincount(self._truth[firsts], minlength=n_classes)
        draws = (
            rng.integers(n_blocks, size=(n_blocks, RESAMPLES)) * (RESAMPLES + 1) + np.arange(RESAMPLES) + 1
        )
        times_drawn = np.bincount(draws.ravel(), minlength=n_blocks * (RESAMPLES + 1))
        self._weights = times_drawn.reshape(n_blocks, -1).astype(np.float64)
        self._weights[:, 0] = 1  # The first column is the sample itself.
        self._actual = self._counts(self._truth, self._blocks)

    def measure(self, metric: str, predicted: NDArray[np.integer]) -> Measurement:
        """Measure the F1 over all cases."""
        if not self.n:
            return Measurement(np.nan, np.zeros(RESAMPLES), 0)
        hits, claimed = self._hits_and_claims(predicted)
        return self._measurement(f1_of_counts(metric, hits, self._actual, claimed), self.n)

    def measure_classes(self, predicted: NDArray[np.integer]) -> list[Measurement]:
        """Return each class's own F1."""
        hits, claimed = self._hits_and_claims(predicted)
        scores = class_f1(hits, self._actual, claimed)
        return [
            self._measurement(row, int(size)) for row, size in zip(scores, self._class_sizes, strict=True)
        ]

    def _hits_and_claims(self, predicted: NDArray[np.integer]) -> tuple[NDArray, NDArray]:
        predicted = predicted.ravel()
        right = predicted == self._truth
        return self._counts(predicted[right], self._blocks[right]), self._counts(predicted, self._blocks)

    def _counts(self, classes: NDArray[np.integer], blocks: NDArray[np.integer]) -> NDArray[np.float64]:
        """Count each class in each resample."""
        from scipy.sparse import csr_array

        shape = (len(self._class_sizes), len(self._weights))
        return csr_array((np.ones(len(classes)), (classes, blocks)), shape=shape) @ self._weights

    @staticmethod
    def _measurement(scores: NDArray[np.floating], n: int) -> Measurement:
        # A resample can miss a rare class altogether, and then says nothing about it.
        defined = ~np.isnan(scores[1:])
        deviations = np.zeros(RESAMPLES)
        if defined.sum() > 1:
            resampled = scores[1:][defined]
            deviations[defined] = (resampled - resampled.mean()) / np.sqrt(len(resampled) - 1)
        return Measurement(float(scores[0]), deviations, n)
