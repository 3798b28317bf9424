"""The rotation that brings one table of vectors closest to another."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.floating]
Turn = Callable[[Table], Table]


def best_rotation(product: Table) -> Table:
    """Return the R that brings X @ R closest to Y, given XᵀY. Between dimensions it embeds or projects."""
    if product.dtype == np.float32:
        from scipy import linalg  # NumPy would work in float64, at twice the cost.

        left, _, right = linalg.svd(product, full_matrices=False, check_finite=False)
    else:
        left, _, right = np.linalg.svd(product, full_matrices=False)
    return left @ right


def few_rows_rotation(source: Table, target: Table) -> Turn:
    """Return a best rotation for fewer rows than either has dimensions, without any dimensions × dimensions matrix.

    It reflects the source's rows onto the first axes, turns those, and reflects them onto the target's rows.
    The rows leave the other directions free, and the reflections carry those along.
    """
    from scipy import linalg

    (from_source, source_rows), (to_target, target_rows) = (
        linalg.qr(table.T, mode="raw", check_finite=False) for table in (source, target)
    )
    rotation, n_rows, dim = best_rotation(source_rows @ target_rows.T), len(source), target.shape[1]
    reflect = linalg.get_lapack_funcs("ormqr", [source])

    def turn(vectors: Table) -> Table:
        room = 64 * (len(vectors) + 65)  # What LAPACK needs to work in blocks.
        columns = reflect("L", "T", *from_source, vectors.T, room)[0][:dim]
        columns[:n_rows] = rotation.T @ columns[:n_rows]
        return reflect("L", "N", *to_target, np.pad(columns, ((0, dim - len(columns)), (0, 0))), room)[0].T

    return turn
