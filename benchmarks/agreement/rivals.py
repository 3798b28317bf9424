"""Other ways to rank embeddings without retraining. Higher is better for each."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.data_set import DataSet
from evalcore.domain import Embeddings
from evalcore.domain.interactions import TRAIN
from evalcore.scores.paper import history_sums


def largest_dimension(run: Embeddings, data: DataSet, task: str) -> float:
    return run.dim


def rankme(run: Embeddings, data: DataSet, task: str) -> float:
    """Garrido et al., ICML 2023: the exponential of the entropy of the singular values."""
    values = np.linalg.svd(run.vectors, compute_uv=False)
    shares = values / values.sum() + 1e-7
    return float(np.exp(-(shares * np.log(shares)).sum()))


def logme(run: Embeddings, data: DataSet, task: str) -> float:
    """You et al., ICML 2021: the log evidence of Bayesian linear regression onto one-hot targets.

    For recommend the features are mean histories and the classes are next items, as in the paper's
    treatment of classification. There is a constant feature, so class sizes cost no candidate anything.
    """
    if task == "classify" and data.label_split is not None:
        rows = data.label_split.train[0]
        features, classes = run.arranged(data.label_split.item_ids[rows])[0], data.label_split.labels[rows]
    else:
        split = data.log_split
        cases = split.cases_at(np.setdiff1d(np.flatnonzero(split.parts == TRAIN), split.offsets))
        shares = 1 / (cases.history >= 0).sum(axis=1, keepdims=True)
        features, classes = (
            history_sums(run.arranged(data.log_split.item_ids)[0], cases.history, shares),
            cases.targets,
        )
    constant = np.full((len(features), 1), features.std())
    return log_evidence(np.hstack([features, constant]), np.unique(classes, return_inverse=True)[1])


def log_evidence(features: NDArray[np.float64], classes: NDArray[np.int64]) -> float:
    """The mean over classes, per example, with each class's two precisions found by MacKay's fixed point."""
    n, sizes = len(features), np.bincount(classes)
    energies, axes = np.linalg.eigh(features.T @ features)
    kept = energies > 1e-10 * energies[-1]
    sums = np.stack([np.bincount(classes, column) for column in features.T], axis=1)
    energies = energies[kept]
    explained = np.square(sums @ axes[:, kept]) / energies
    ratio = np.full((len(sizes), 1), energies.mean())
    for _ in range(30):
        fitted = energies / (energies + ratio)
        weight_norm = (np.square(fitted) * explained / energies).sum(axis=1)
        residual = sizes - (explained * (1 - np.square(1 - fitted))).sum(axis=1)
        prior, noise = fitted.sum(axis=1) / weight_norm, (n - fitted.sum(axis=1)) / residual
        ratio = np.minimum(prior / noise, 1e12 * energies[-1])[:, None]
    evidence = (
        n * np.log(noise / (2 * np.pi))
        - np.log1p(energies / ratio).sum(axis=1)
        - noise * residual
        - prior * weight_norm
    )
    return float(evidence.mean() / (2 * n))


RIVALS = {"LogME": logme, "RankMe": rankme, "largest dimension": largest_dimension}
