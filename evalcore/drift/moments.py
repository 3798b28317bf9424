"""The d×d products between runs. Rotations, distances, CKA and the shared projection all follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.drift.shared import SharedItems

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

    @classmethod
    def pooled(cls, parts: Sequence[Self], sizes: Sequence[int]) -> Self:
        """The moments of several sets of items together, given how many items each has."""

        def mean(values: list[Matrix]) -> Matrix:
            return np.average(values, axis=0, weights=sizes)

        return cls(
            [mean([part.means[run] for part in parts]) for run in range(parts[0].n_runs)],
            {pair: mean([part.products[pair] for part in parts]) for pair in parts[0].products},
        )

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
        """Runs × runs: the mean squared distance between an item's two vectors, as given or once rotated."""
        distances = np.zeros((self.n_runs, self.n_runs))
        for (a, b), product in self.products.items():
            inner = np.trace(product) if rotations is None else np.vdot(rotations[a], product @ rotations[b])
            total = self.square_length(a) + self.square_length(b)
            # Below the rounding of float32 vectors, a distance is zero.
            distances[a, b] = distances[b, a] = total - 2 * inner if total - 2 * inner > 1e-12 * total else 0
        return distances

    def cka(self) -> Matrix:
        """Runs × runs linear CKA (Kornblith et al., 2019); NaN for a run whose vectors are all the same."""
        alike = np.zeros((self.n_runs, self.n_runs))
        for a, b in self.products:
            alike[a, b] = alike[b, a] = np.square(self.covariance(a, b)).sum()
        own = np.sqrt(np.diag(alike))
        own[own <= [1e-12 * self.square_length(run) for run in range(self.n_runs)]] = np.nan
        return np.minimum(alike / np.outer(own, own), 1)


def principal_plane(covariance: Matrix) -> tuple[Matrix, float]:
    """The d×2 basis that keeps the most variance, and the share that it keeps. Two dimensions stay as they are."""
    if len(covariance) <= 2:
        return np.eye(len(covariance), 2), 1.0
    variances, axes = np.linalg.eigh(covariance)
    basis = axes[:, [-1, -2]]
    # An eigenvector's sign is arbitrary; fixing it keeps pictures the same on every machine.
    basis *= np.sign(basis[np.abs(basis).argmax(axis=0), [0, 1]])
    total = variances.sum()
    return basis, float(min(variances[-2:].sum() / total, 1)) if total > 0 else 1.0
