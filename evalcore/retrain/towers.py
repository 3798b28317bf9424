"""Fit a two-tower recommender on frozen vectors, and rank the whole catalogue with it."""

from dataclasses import dataclass, replace
from time import perf_counter

import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from evalcore.domain import (
    Cases,
    Catalogue,
    Embeddings,
    InputError,
    Interactions,
    LogSplit,
    Progress,
    TrainingError,
    silent,
)
from evalcore.domain.coverage import covering_vectors, spread_of
from evalcore.metrics.item_lists import ItemLists, recalled_items
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.metrics.ranking import ranking_metric
from evalcore.metrics.ranks import Ranks, rank_cases, twin_rows
from evalcore.retrain.networks import Weights, initial_weights
from evalcore.retrain.tower_steps import (
    BATCH,
    NEGATIVES,
    OPTIMISER,
    Batches,
    Tables,
    encode_items,
    encode_users,
    train_epoch,
)
from evalcore.retrain.wide import wide_features

MOST_CASES = 100_000
MOST_EPOCHS, PATIENCE = 40, 5
_FEWEST_STEPS = 40  # On a small log, one pass moves too little for early stopping to judge it.
_USERS_A_BLOCK = 4_000


@dataclass(frozen=True, eq=False)
class _Inputs:
    """One run as the towers read it."""

    tables: Tables
    covered: NDArray[np.bool_]
    twins: tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class FittedTowers:
    """Weights, with the one shift and scale that take the run's units out of the comparison."""

    summary: str
    split: LogSplit
    weights: Weights
    centre: NDArray[np.float32]
    scale: float
    wide: NDArray[np.float32]
    curve: NDArray[np.float64] | None = None

    def evaluate(self, embeddings: Embeddings, recall_set: Interactions | None = None) -> RecommendOutcome:
        """Test this model on any run of its dimension, not only the one that it was fitted on."""
        if embeddings.dim != len(self.centre):
            raise InputError(
                f"The model reads {len(self.centre)} dimensions, not {embeddings.dim}. Align the vectors first."
            )
        cases, inputs = self.split.test, self._inputs(*covering_vectors(embeddings, self.split.item_ids))
        lists = None if recall_set is None else recalled_items(recall_set, self.split, cases)
        return RecommendOutcome(
            *self._ranks(inputs, cases, lists), inputs.covered[cases.targets], curve=self.curve
        )

    def _inputs(self, vectors: NDArray[np.float32], covered: NDArray[np.bool_]) -> _Inputs:
        vectors -= self.centre
        vectors /= self.scale
        vectors[~covered] = 0
        wide = self.wide * covered[:, None]
        tables = Tables(
            *(
                jnp.asarray(np.concatenate([table, np.zeros_like(table[:1])]))
                for table in (vectors, wide, covered)
            )
        )
        return _Inputs(tables, covered, twin_rows(vectors))

    def _ranks(self, inputs: _Inputs, cases: Cases, recall_set: ItemLists | None = None) -> Ranks:
        items = np.array(encode_items(self.weights, inputs.tables))
        copies, originals = inputs.twins
        deep = slice(items.shape[1] - self.wide.shape[1])
        items[copies, deep] = items[originals, deep]
        # Blocks of one size bound the memory and share a compilation.
        size = min(_USERS_A_BLOCK, len(cases))
        blocks = np.pad(cases.history, ((0, -len(cases) % size), (0, 0))).reshape(
            -1, size, cases.history.shape[1]
        )
        users = np.vstack(
            [encode_users(self.weights, self.summary, inputs.tables, block) for block in blocks]
        )
        return rank_cases(users[: len(cases)], items, inputs.covered, self.split, cases, recall_set)


def fit_towers(
    model: str,
    embeddings: Embeddings,
    split: LogSplit,
    seed: int = 0,
    progress: Progress = silent,
    catalogue: Catalogue | None = None,
) -> FittedTowers:
    """Train until validation Recall@10 stops rising, and keep the best epoch."""
    split.require_cases()
    rng = np.random.default_rng(seed)
    vectors, covered = covering_vectors(embeddings, split.item_ids)
    summary = "dense" if model == "wide-deep" else model
    wide = (
        wide_features(split, catalogue) if model == "wide-deep" else np.zeros((split.n_items, 0), np.float32)
    )
    weights = initial_weights(summary, embeddings.dim, wide.shape[1], rng)
    best = fitted = FittedTowers(summary, split, weights, *spread_of(vectors, covered), wide)
    inputs = fitted._inputs(vectors, covered)
    sampler = BatchSampler(split, covered)
    state = OPTIMISER.init(weights)
    curve: list[tuple[float, float]] = []
    best_epoch, best_scores = 0, (-1.0, -1.0)
    for epoch in range(MOST_EPOCHS):
        # How many epochs it will take is unknown, so the share closes in on 1 without reaching it.
        progress(epoch / (epoch + PATIENCE + 2), f"epoch {epoch + 1}")
        weights, state, loss = train_epoch(weights, state, summary, inputs.tables, sampler.epoch(rng))
        if not np.isfinite(loss):
            raise TrainingError(
                f"The {model} towers diverged in epoch {epoch + 1}: the loss is not finite. "
                "Check the vectors for extreme values."
            )
        fitted = replace(fitted, weights=weights)
        ranks = fitted._ranks(inputs, split.validation)
        scores = (ranking_metric("recall@10", *ranks).mean(), ranking_metric("ndcg", *ranks).mean())
        curve.append((float(loss), scores[0]))
        if scores > best_scores:  # NDCG only breaks ties, which are common on a small log.
            best, best_epoch, best_scores = fitted, epoch, scores
        elif epoch - best_epoch >= PATIENCE:
            break
    return replace(best, curve=np.array(curve))


def retrain_towers(
    model: str,
    embeddings: Embeddings,
    split: LogSplit,
    seed: int,
    catalogue: Catalogue | None,
    recall_set: Interactions | None,
    progress: Progress,
) -> RecommendOutcome:
    started = perf_counter()
    fitted = fit_towers(model, embeddings, split, seed, progress, catalogue)
    outcome = fitted.evaluate(embeddings, recall_set if model == "wide-deep" else None)
    return replace(outcome, seconds=perf_counter() - started)


class BatchSampler:
    """Draws epochs of training cases. Their shape depends on the log alone, never on the run's coverage."""

    def __init__(self, split: LogSplit, covered: NDArray[np.bool_]) -> None:
        self._split = split
        self._positions = split.train_positions[covered[split.sequence[split.train_positions]]]
        if not len(self._positions):
            raise InputError(
                "No training event has both an earlier event and a vector, so the towers have nothing to learn "
                "from. Use a log in which users have four events or more, and check that the item ids match."
            )
        self._steps = max(_FEWEST_STEPS, min(len(split.train_positions), MOST_CASES) // BATCH)
        # Half by popularity, where the softmax has its mass, and half evenly, so that no item goes unseen.
        counts = split.train_counts * covered
        self._chance = (counts / counts.sum() + covered / covered.sum()) / 2
        self._log_chance = np.log(NEGATIVES * self._chance, where=covered, out=np.zeros(len(covered))).astype(
            np.float32
        )

    def epoch(self, rng: np.random.Generator) -> Batches:
        size = self._steps * BATCH
        positions = np.resize(
            rng.choice(self._positions, min(size, len(self._positions)), replace=False), size
        )
        cases = self._split.cases_at(positions)
        targets = cases.targets.reshape(self._steps, BATCH)
        negatives = rng.choice(len(self._chance), (self._steps, NEGATIVES), p=self._chance).astype(np.int32)
        history = cases.history.reshape(self._steps, BATCH, -1)
        return Batches(history, targets, negatives, self._log_chance[targets], self._log_chance[negatives])
