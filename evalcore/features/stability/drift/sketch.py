"""A first alignment of the runs, good enough for the picture, to show while the figures are being measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.geometry.alignment import instability_of
from evalcore.geometry.moments import Matrix, principal_plane, with_fixed_signs
from evalcore.geometry.rotation import best_rotation
from evalcore.geometry.shared import SharedItems, sample_places
from evalcore.geometry.wide import principal_axes

MOST_AXES, MOST_ITEMS = 48, 2_000


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each run is turned to match the first on that one's strongest axes, over a seeded sample of the items.

    ``planes`` (runs × d × 2) turn and project at once. The ``typical_place`` has the sample's median instability.
    """

    basis: Matrix
    planes: Matrix
    typical_place: int

    @classmethod
    def of(cls, shared: SharedItems) -> Self:
        places = sample_places(shared.item_ids, MOST_ITEMS)
        first = shared.table(0, places)
        axes = principal_axes(first, MOST_AXES)[1]
        target, turns, aligned = first @ axes, [], []
        for run in range(len(shared.runs)):
            table = shared.table(run, places)
            turns.append(best_rotation(table.T @ target))
            aligned.append(table @ turns[-1])
        plane, _ = principal_plane(np.atleast_2d(np.cov(np.mean(aligned, axis=0).T)))
        basis = with_fixed_signs(axes @ plane)
        typical = np.argsort(instability_of(aligned))[len(places) // 2]
        return cls(basis, np.array(turns) @ (axes.T @ basis), int(places[typical]))

    def aligned_points(self, vectors: Matrix, places: NDArray[np.int64]) -> Matrix:
        return vectors @ self.planes

    def instability_at(self, places: NDArray[np.int64]) -> NDArray[np.floating]:
        """Unknown, since it is measured in all dimensions."""
        return np.full(len(places), np.nan)
