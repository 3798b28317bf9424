"""A run's vectors in the order of a split's items."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.embeddings import Embeddings
from evalcore.domain.errors import InputError

_LENGTH_GAP = 8  # The health check warns from the same gap on.
_VALUES_A_BLOCK = 1 << 16


def covering_vectors(
    embeddings: Embeddings, item_ids: pd.Index
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Arrange a run in the order of these items, and shorten runaway rows. A run with none of them is refused."""
    vectors, covered = embeddings.arranged(item_ids)
    if not covered.any():
        raise InputError(
            f"None of the {len(embeddings):,} ids of the vectors (first: {embeddings.item_ids[0]!r}) is among the "
            f"{len(item_ids):,} items to score (first: {item_ids[0]!r}). Use the same item ids in every file."
        )
    lengths = lengths_of(vectors)
    if len(rows := runaway_rows(lengths)):
        vectors[rows] = vectors[rows] * (np.median(lengths[lengths > 0]) / lengths[rows, None])
    return vectors, covered


def lengths_of(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return the rows' lengths, summed in double precision, where no float32 overflows or vanishes when squared."""
    return np.sqrt(np.einsum("id,id->i", vectors, vectors, dtype=np.float64))


def runaway_rows(lengths: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the few rows that stand apart by their length and outweigh all the others together.

    Means and spreads would describe those rows alone. A heavy tail with no gap in it is signal, and stays.
    """
    ordered = np.sort(lengths[lengths > 0])
    most = min(max(10, len(ordered) // 100), len(ordered) // 4)
    squares = np.square(ordered)
    for first in range(len(ordered) - most, len(ordered)):
        if (
            ordered[first] >= _LENGTH_GAP * ordered[first - 1]
            and squares[first:].sum() > squares[:first].sum()
        ):
            return np.flatnonzero(lengths >= ordered[first])
    return np.zeros(0, np.int64)


def spread_of(vectors: NDArray[np.float32], rows: NDArray[np.bool_]) -> tuple[NDArray[np.float32], float]:
    """Return the mean of the chosen rows and their root mean square about it, or 1 where they are all equal."""
    centre = vectors.mean(axis=0, where=rows[:, None], dtype=np.float64).astype(np.float32)
    step, squares = max(1, _VALUES_A_BLOCK // vectors.shape[1]), 0.0
    for block in (slice(start, start + step) for start in range(0, len(vectors), step)):
        centred = (vectors[block][rows[block]] - centre).astype(np.float64)
        squares += float(np.vdot(centred, centred))
    return centre, float(np.sqrt(squares / (rows.sum() * vectors.shape[1]))) or 1.0
