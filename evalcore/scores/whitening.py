"""Undo a shift and stretch of the vectors, as a trained head would."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from evalcore.domain.coverage import spread_of

_ROWS_A_BLOCK, _VALUES_A_BLOCK = 8192, 1 << 23
_CHEAP_IN_FLOAT64 = 256


def row_blocks(vectors: NDArray[np.floating]) -> Iterator[slice]:
    """Yield slices to work through a large table by, so that no second table is needed."""
    step = min(_ROWS_A_BLOCK, _VALUES_A_BLOCK // max(1, vectors.shape[1]))
    return (slice(start, start + step) for start in range(0, len(vectors), step))


def whitener(covariance: NDArray[np.floating], ridge: float, dim: int | None = None) -> NDArray[np.float32]:
    """Return the upper triangle W with Wᵀ (covariance + ridge × its mean variance) W = I, so weak directions stay weak.

    The mean is over ``dim`` dimensions, if the covariance leaves out some in which nothing varies.
    """
    floor = ridge * (float(np.trace(covariance)) / (dim or len(covariance)) or 1.0)
    upper = ridged_root(covariance, floor)
    inverse, _ = linalg.get_lapack_funcs("trtri", [upper])(upper, overwrite_c=True)
    return inverse.astype(np.float32, copy=False)


def ridged_root(covariance: NDArray[np.floating], floor: float) -> NDArray[np.floating]:
    """Return the upper triangle R with RᵀR = covariance + floor × I."""
    precision = np.float64 if len(covariance) <= _CHEAP_IN_FLOAT64 else covariance.dtype
    ridged = covariance.astype(precision).T  # Symmetric, and in the order that LAPACK works in.
    ridged[np.diag_indices(len(ridged))] += floor
    return linalg.cholesky(ridged, overwrite_a=True, check_finite=False)


def times_triangle(rows: NDArray[np.float32], upper: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return ``rows @ upper`` in half the time. It overwrites ``rows``."""
    if not len(rows):
        return rows
    return linalg.blas.strmm(1.0, upper, rows.T, trans_a=True, overwrite_b=True).T


def row_space(vectors: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """Return orthonormal axes that span the rows, if there are so few rows that working on those axes saves time."""
    if len(vectors) > 0.6 * vectors.shape[1]:
        return None
    return linalg.qr(vectors.T, mode="economic", check_finite=False)[0]


@dataclass(frozen=True, eq=False)
class Whitening:
    """Centres and whitens the covered rows, to a mean squared length of 1. Other rows become zero."""

    centre: NDArray[np.float32]
    spread: float
    axes: NDArray[np.float32] | None
    upper: NDArray[np.float32]
    gain_beyond: float
    """What whitening would multiply a squared length by in the directions that ``axes`` leave out."""

    @classmethod
    def fit_apply(
        cls, vectors: NDArray[np.float32], covered: NDArray[np.bool_], ridge: float
    ) -> tuple[Self, NDArray[np.float32]]:
        """Return the whitening of these vectors, and what ``apply`` makes of them."""
        dim = vectors.shape[1]
        centre, spread = spread_of(vectors, covered)
        _standardise(vectors, covered, centre, spread)
        if (axes := row_space(vectors)) is not None:
            vectors = vectors @ axes
        covariance = vectors.T @ vectors / np.float32(covered.sum())
        upper = whitener(covariance, ridge, dim)
        # trace(WᵀCW), from Wᵀ(C + floor × I)W = I.
        floor = ridge * float(np.trace(covariance)) / dim
        square_length = len(upper) - floor * np.einsum("ij,ij", upper, upper, dtype=float) if floor else 1.0
        upper /= np.float32(np.sqrt(square_length))
        whitening = cls(centre, spread, axes, upper, float(1 / ((floor or ridge) * square_length)))
        return whitening, times_triangle(vectors, upper)

    def apply(self, vectors: NDArray[np.float32], covered: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Whiten the vectors that it was fitted on, overwriting them."""
        _standardise(vectors, covered, self.centre, self.spread)
        return times_triangle(vectors if self.axes is None else vectors @ self.axes, self.upper)

    def apply_to_new(self, vectors: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Whiten vectors that it was not fitted on, and give each one's squared length beyond the ``axes``."""
        beyond = np.zeros(len(vectors), np.float32)
        vectors = (vectors - self.centre) / np.float32(self.spread)
        if self.axes is not None:
            whole, vectors = vectors, vectors @ self.axes
            beyond = np.square(whole - vectors @ self.axes.T).sum(axis=1) * np.float32(self.gain_beyond)
        return times_triangle(vectors, self.upper), beyond

    @property
    def nbytes(self) -> int:
        return self.upper.nbytes + (0 if self.axes is None else self.axes.nbytes)


def _standardise(
    vectors: NDArray[np.float32], covered: NDArray[np.bool_], centre: NDArray[np.float32], spread: float
) -> None:
    vectors -= centre
    vectors /= spread
    vectors[~covered] = 0
