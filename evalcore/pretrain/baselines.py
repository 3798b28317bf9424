"""Vectors that know nothing."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Origin, Progress

if TYPE_CHECKING:
    from evalcore.pretrain.corpus import Corpus, Settings, Trained

RANDOM_STREAM = 0x5EED
"""Apart from the stream of the same seed that a user's own synthetic vectors may come from."""


def random(corpus: "Corpus", settings: "Settings", rng: np.random.Generator, progress: Progress) -> "Trained":
    return _drawn(len(corpus.item_ids), settings["dim"], rng), np.ones(len(corpus.item_ids), bool)


def random_vectors(item_ids: pd.Index, dim: int, seed: int) -> Embeddings:
    vectors = _drawn(len(item_ids), dim, np.random.default_rng([seed, RANDOM_STREAM]))
    return Embeddings(item_ids, vectors, Origin("random", {"dim": dim}, seed))


def _drawn(n_items: int, dim: int, rng: np.random.Generator) -> NDArray[np.float32]:
    return rng.standard_normal((n_items, dim), np.float32) / np.float32(np.sqrt(dim))
