"""Runs whose differences are known."""

import numpy as np
import pandas as pd

from evalcore.domain import Embeddings
from tests.planted import rotation


def ids(n):
    return pd.Index([f"i{row:06}" for row in range(n)])


def base_vectors(n=400, dim=8):
    return np.random.default_rng(7).standard_normal((n, dim)) * np.linspace(1.5, 0.5, dim) + 0.3


def rerun(vectors, seed, noise=0.0):
    """The same vectors with noise of their own, in other axes."""
    noisy = vectors + noise * np.random.default_rng([seed, 5]).standard_normal(vectors.shape)
    return Embeddings(ids(len(vectors)), noisy @ rotation(vectors.shape[1], seed))


def reruns(count, noise, n=400, dim=8):
    return [rerun(base_vectors(n, dim), seed, noise) for seed in range(count)]


def with_moved_items(vectors, share=0.05):
    """Some items sent to the far side of the cloud, and their ids."""
    rows = np.random.default_rng(3).choice(len(vectors), round(share * len(vectors)), replace=False)
    moved = vectors.copy()
    moved[rows] *= -1
    return moved, set(ids(len(vectors))[rows])


def shuffled_rows(run, seed=0):
    order = np.random.default_rng(seed).permutation(len(run))
    return Embeddings(run.item_ids[order], run.vectors[order])
