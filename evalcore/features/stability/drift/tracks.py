"""Single items followed through the runs: where they land, and what they keep of their neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.features.stability.drift.summary import Stability
from evalcore.geometry.moments import Matrix
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems

_BACKDROP_POINTS = 1_200


@dataclass(frozen=True, eq=False)
class Positions:
    """Points are runs × items × 2, in the shared projection, as trained and aligned."""

    places: NDArray[np.int64]
    raw: Matrix
    aligned: Matrix


@dataclass(frozen=True, eq=False)
class Track:
    """An item's variances are in the original space."""

    item: Positions
    raw_variance: float
    aligned_variance: float


def positions(shared: SharedItems, found: Stability, places: NDArray[np.int64]) -> Positions:
    vectors = vectors_in_runs(shared, places)
    return Positions(places, vectors @ found.basis, found.aligned_points(vectors, places))


def backdrop(shared: SharedItems, found: Stability) -> Positions:
    """Return a seeded sample of the catalogue, to show each run's whole cloud."""
    size = min(len(shared), max(20, _BACKDROP_POINTS // len(shared.runs)))
    places = np.random.default_rng(SAMPLE_SEED).choice(len(shared), size, replace=False)
    return positions(shared, found, places)


def follow(shared: SharedItems, found: Stability, place: int) -> Track:
    vectors = vectors_in_runs(shared, asked := np.array([place]))[:, 0]
    aligned = np.square(found.instability[place] * np.linalg.norm(vectors, axis=1)).mean()
    return Track(positions(shared, found, asked), float(vectors.var(axis=0, ddof=1).sum()), float(aligned))


def most_frequent(neighbours: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the places that are neighbours in some run: in the most runs first, then by mean rank."""
    places, inverse, counts = np.unique(neighbours, return_inverse=True, return_counts=True)
    ranks = np.bincount(inverse.ravel(), np.indices(neighbours.shape)[1].ravel())
    return places[np.lexsort((ranks, -counts))]


def vectors_in_runs(shared: SharedItems, places: NDArray[np.int64]) -> Matrix:
    return np.array([shared.vectors(run, places) for run in range(len(shared.runs))])
