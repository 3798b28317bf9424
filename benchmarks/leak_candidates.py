"""Vectors as teams make them, by other people's methods, each trained on a chosen share of a log's events."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain import Embeddings, LogSplit

Chosen = NDArray[np.bool_]


def word2vec(split: LogSplit, chosen: Chosen, events: int, **settings: int) -> NDArray[np.floating]:
    """It runs for as many epochs as pass over about that many ``events``."""
    from gensim.models import Word2Vec

    users = split.log.users[split.order][chosen]
    baskets = np.split(split.sequence[chosen], np.flatnonzero(np.diff(users)) + 1)
    settings["epochs"] = max(1, round(events / len(split.log)))
    model = Word2Vec([each.tolist() for each in baskets], vector_size=32, min_count=1, workers=1, **settings)
    vectors = np.zeros((split.n_items, 32))
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors


def svd(split: LogSplit, chosen: Chosen, dim: int) -> NDArray[np.floating]:
    from sklearn.utils.extmath import randomized_svd

    left, strengths, _ = randomized_svd(_bought(split, chosen).T, dim, n_iter=4, random_state=0)
    return left * np.sqrt(strengths)


def als(split: LogSplit, chosen: Chosen) -> NDArray[np.floating]:
    """Implicit ALS (Hu, Koren and Volinsky, 2008), solved by conjugate gradients as the library implicit does."""
    bought, rng = _bought(split, chosen), np.random.default_rng(0)
    users, items = (0.01 * rng.standard_normal((size, 32), np.float32) for size in bought.shape)
    for _ in range(6):
        _solve(bought, users, items)
        _solve(bought.T.tocsr(), items, users)
    return items


TRAINERS: dict[str, Callable[[LogSplit, Chosen], NDArray[np.floating]]] = {
    "skip-gram-short": partial(word2vec, events=600_000, sg=1),
    "skip-gram": partial(word2vec, events=2_400_000, sg=1, window=3),
    "cbow": partial(word2vec, events=3_000_000, sg=0),
    "svd-32": partial(svd, dim=32),
    "svd-96": partial(svd, dim=96),
    "als-32": als,
}


def trained(name: str, split: LogSplit, chosen: Chosen, path: Path) -> Embeddings:
    """Train on the chosen events of ``split.sequence``, or take the vectors from ``path``."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, TRAINERS[name](split, chosen).astype(np.float32))
    seen = np.unique(split.sequence[chosen])
    return Embeddings(split.item_ids[seen], np.load(path)[seen])


def _bought(split: LogSplit, chosen: Chosen) -> sparse.csr_matrix:
    places = split.log.users[split.order][chosen], split.sequence[chosen]
    shape = len(split.log.user_ids), split.n_items
    return sparse.csr_matrix((np.ones(chosen.sum(), np.float32), places), shape).sign()


def _solve(bought: sparse.csr_matrix, own: NDArray[np.float32], other: NDArray[np.float32]) -> None:
    confidence, rows, met = 10, bought.tocoo().row, other[bought.indices]
    gram = other.T @ other + np.eye(32, dtype=np.float32)

    def times(values: NDArray[np.float32]) -> NDArray[np.float32]:
        weights = confidence * np.einsum("ij,ij->i", values[rows], met)
        return (
            values @ gram + sparse.csr_matrix((weights, bought.indices, bought.indptr), bought.shape) @ other
        )

    residual = (1 + confidence) * (bought @ other) - times(own)
    direction, size = residual.copy(), (residual**2).sum(1, keepdims=True)
    for _ in range(3):
        moved = times(direction)
        step = size / ((direction * moved).sum(1, keepdims=True) + 1e-20)
        own += step * direction
        residual -= step * moved
        before, size = size, (residual**2).sum(1, keepdims=True)
        direction = residual + size / (before + 1e-20) * direction
