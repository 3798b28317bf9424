"""The d×d products between runs. Rotations, distances, CKA and the shared projection all follow from them."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.geometry.shared import SharedItems

Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Moments:
    """Means over the shared items: ``means[r]`` of run ``r``'s vectors, and the products of two runs'."""

    means: list[Matrix]
    products: dict[tuple[int, int], Matrix]

    @classmethod
    def of(cls, shared: SharedItems) -> Self:
        dims = [run.dim for run in shared.runs]
        means = [np.zeros(dim) for dim in dims]
        pairs = combinations_with_replacement(range(len(dims)), 2)
        products = {(a, b): np.zeros((dims[a], dims[b])) for a, b in pairs}
        for block in shared.blocks():
            vectors = [shared.vectors(run, block) for run in range(len(dims))]
            for mean, part in zip(means, vectors, strict=True):
                mean += part.sum(axis=0) / len(shared)
            for (a, b), product in products.items():
                product += vectors[a].T @ vectors[b] / len(shared)
        return cls(means, products)

    @property
    def n_runs(self) -> int:
        return len(self.means)

    def product(self, a: int, b: int) -> Matrix:
        return self.products[a, b] if a <= b else self.products[b, a].T

    def covariance(self, a: int, b: int) -> Matrix:
        return self.product(a, b) - np.outer(self.means[a], self.means[b])

    def square_length(self, run: int) -> float:
        return float(np.trace(self.product(run, run)))

    def square_distances(self, rotations: Matrix | None = None) -> Matrix:
        """Return, for each two runs, the mean squared distance between an item's vectors, as given or once rotated."""
        inner = np.diag([self.square_length(run) for run in range(self.n_runs)])
        for (a, b), product in self.products.items():
            if a != b:
                turned = (
                    np.trace(product) if rotations is None else np.vdot(rotations[a], product @ rotations[b])
                )
                inner[a, b] = inner[b, a] = turned
        return as_square_distances(inner)

    def cka(self) -> Matrix:
        """Return the runs × runs linear CKA (Kornblith et al., 2019); NaN for a run whose vectors are all the same."""
        alike = np.zeros((self.n_runs, self.n_runs))
        for a, b in self.products:
            alike[a, b] = alike[b, a] = np.square(self.covariance(a, b)).sum()
        return as_cka(alike, np.array([self.square_length(run) for run in range(self.n_runs)]))


def as_square_distances(inner: Matrix) -> Matrix:
    """Return mean squared distances, from the mean inner products between an item's vectors in two runs."""
    totals = np.add.outer(np.diag(inner), np.diag(inner))
    # Below the rounding of float32 vectors, a distance is zero.
    return np.where(totals - 2 * inner > 1e-12 * totals, totals - 2 * inner, 0)


def as_cka(alike: Matrix, square_lengths: Matrix) -> Matrix:
    """Return linear CKA, from the squared norms of the covariances between runs."""
    own = np.sqrt(np.diag(alike))
    own[own <= 1e-12 * square_lengths] = np.nan
    return np.minimum(alike / np.outer(own, own), 1)


def principal_plane(covariance: NDArray[np.floating]) -> tuple[Matrix, float]:
    """Return the d×2 basis that keeps the most variance, and the share kept. Two dimensions stay as they are."""
    if len(covariance) <= 2:
        return np.eye(len(covariance), 2), 1.0
    variances, axes = np.linalg.eigh(covariance)
    total = variances.sum()
    kept = float(min(variances[-2:].sum() / total, 1)) if total > 0 else 1.0
    return with_fixed_signs(axes[:, [-1, -2]]), kept


def with_fixed_signs(basis: NDArray[np.floating]) -> Matrix:
    """Fix the eigenvectors' arbitrary signs, which keeps pictures the same on every machine."""
    return basis * np.sign(basis[np.abs(basis).argmax(axis=0), [0, 1]])
