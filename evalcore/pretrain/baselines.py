"""Vectors that know nothing."""

import numpy as np
import pandas as pd

from evalcore.domain import Embeddings, Origin

_STREAM = 0x5EED  # Apart from the stream of the same seed that a user's own synthetic vectors may come from.


def random_vectors(item_ids: pd.Index, dim: int, seed: int) -> Embeddings:
    vectors = np.random.default_rng([seed, _STREAM]).standard_normal((len(item_ids), dim), np.float32)
    return Embeddings(item_ids, vectors / np.float32(np.sqrt(dim)), Origin("random", {"dim": dim}, seed))
