"""Whether a vector's length tells how popular its item is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Interactions
from evalcore.features.health.checks.findings import NOTE, OK, Finding
from evalcore.metrics.correlation import spearman
from evalcore.metrics.intervals import Estimate

_FEWEST_ITEMS, _MOST_ITEMS, _MOST_POINTS = 20, 2_000, 500


@dataclass(frozen=True, eq=False)
class Popularity:
    """``points`` holds the events and the norms of some items."""

    rho: Estimate
    points: NDArray[np.float32]

    @classmethod
    def of(
        cls, embeddings: Embeddings, norms: NDArray[np.float64], log: Interactions, rng: np.random.Generator
    ) -> Self | None:
        """Return None if there is nothing to correlate."""
        rows = embeddings.rows_for(log.item_ids)
        items = rng.permutation(np.flatnonzero(rows >= 0))[:_MOST_ITEMS]
        events, lengths = np.bincount(log.items)[items], norms[rows[items]]
        if len(items) < _FEWEST_ITEMS or np.ptp(events) == 0 or lengths.max() <= 1.01 * lengths.min():
            return None
        points = np.array([events, lengths.clip(max=1e38)], np.float32)[:, :_MOST_POINTS]
        return cls(spearman(events, lengths), points)

    def finding(self) -> Finding:
        text = (
            f"The rank correlation of norm with an item's number of events is {self.rho:.2f}, "
            f"over {self.rho.n:,} items."
        )
        if abs(self.rho.value) < 0.5:
            return Finding("popularity", OK, "Norm says little about popularity", text)
        return Finding(
            "popularity",
            NOTE,
            "Norm follows popularity",
            f"{text} Inner products favour {'popular' if self.rho.value > 0 else 'rare'} items.",
            "That is common, and may be wanted. To search by similarity alone, scale the vectors to length 1.",
        )
