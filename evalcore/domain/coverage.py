"""A run's vectors in the order of a split's items."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.embeddings import Embeddings
from evalcore.domain.errors import InputError


def covering_vectors(
    embeddings: Embeddings, item_ids: pd.Index
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """``embeddings.arranged(item_ids)``, refusing a run that has none of these items."""
    vectors, covered = embeddings.arranged(item_ids)
    if not covered.any():
        raise InputError(
            f"None of the {len(embeddings):,} ids of the vectors (first: {embeddings.item_ids[0]!r}) is among the "
            f"{len(item_ids):,} items to score (first: {item_ids[0]!r}). Use the same item ids in every file."
        )
    return vectors, covered


def spread_of(vectors: NDArray[np.float32], rows: NDArray[np.bool_]) -> tuple[NDArray[np.float32], float]:
    """The mean of the chosen rows and their root mean square about it, or 1 where they are all equal."""
    centre = vectors.mean(axis=0, where=rows[:, None], dtype=np.float64).astype(np.float32)
    blocks = (slice(start, start + 4096) for start in range(0, len(vectors), 4096))
    squares = sum(np.square(vectors[block][rows[block]] - centre, dtype=np.float64).sum() for block in blocks)
    return centre, float(np.sqrt(squares / (rows.sum() * vectors.shape[1]))) or 1.0
