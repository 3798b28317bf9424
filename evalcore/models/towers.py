"""Fit a two-tower recommender on frozen vectors, and rank the whole catalogue with it."""

from dataclasses import dataclass, replace
from functools import partial

import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, InputError, Progress, TrainingError, silent
from evalcore.domain.coverage import spread_of
from evalcore.domain.log_split import HISTORY
from evalcore.domain.ranges import quantile_ranges
from evalcore.metrics.ranks import twin_rows
from evalcore.models.tower_network import (
    BATCH,
    NEGATIVES,
    OPTIMISER,
    Batches,
    Tables,
    Weights,
    encode_items,
    encode_users,
    initial_weights,
    train_epoch,
)
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

MOST_CASES = 100_000
MOST_EPOCHS, PATIENCE = 40, 5
_FEWEST_STEPS = 40  # On a small log, one pass moves too little for early stopping to judge it.
_USERS_A_BLOCK = 4_000
_PRICE_RANGES, _RATING_RANGES = 8, 5


@dataclass(frozen=True, eq=False)
class _Inputs:
    """One run as the towers read it."""

    tables: Tables
    covered: NDArray[np.bool_]
    twins: tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class _Towers:
    """A network, with the one shift and scale that take the run's units out of the comparison."""

    summary: str
    centre: NDArray[np.float32]
    scale: float
    wide: NDArray[np.float32]

    def serving(self, weights: Weights, vectors: ItemVectors) -> Ranker:
        return self.ranker(weights, self.inputs(*vectors))

    def inputs(self, vectors: NDArray[np.float32], covered: NDArray[np.bool_]) -> _Inputs:
        vectors -= self.centre
        vectors /= self.scale
        vectors[~covered] = 0
        wide = self.wide * covered[:, None]
        padded = (np.concatenate([table, np.zeros_like(table[:1])]) for table in (vectors, wide, covered))
        return _Inputs(Tables(*map(jnp.asarray, padded)), covered, twin_rows(vectors))

    def ranker(self, weights: Weights, inputs: _Inputs) -> Ranker:
        items = np.array(encode_items(weights, inputs.tables))
        copies, originals = inputs.twins
        deep = slice(items.shape[1] - self.wide.shape[1])
        items[copies, deep] = items[originals, deep]

        def queries(histories: Histories) -> NDArray[np.float32]:
            # Blocks of one size bound the memory and share a compilation.
            size = min(_USERS_A_BLOCK, len(histories))
            padded = np.pad(histories.last(HISTORY), ((0, -len(histories) % size), (0, 0)))
            blocks = padded.reshape(-1, size, HISTORY)
            users = np.vstack([encode_users(weights, self.summary, inputs.tables, block) for block in blocks])
            return users[: len(histories)]

        return Ranker(queries, items, inputs.covered, serving=partial(self.serving, weights))


def fit(
    events: TrainingEvents,
    vectors: ItemVectors,
    seed: int,
    summary: str,
    wide: bool = False,
    catalogue: Catalogue | None = None,
    progress: Progress = silent,
) -> Ranker:
    """Train until validation Recall@10 stops rising, and keep the best epoch."""
    rng = np.random.default_rng(seed)
    ranges = wide_features(events, catalogue) if wide else np.zeros((events.n_items, 0), np.float32)
    weights = initial_weights(summary, vectors.values.shape[1], ranges.shape[1], rng)
    towers = _Towers(summary, *spread_of(*vectors), ranges)
    inputs = towers.inputs(*vectors)
    sampler = BatchSampler(events, vectors.covered)
    state = OPTIMISER.init(weights)
    curve: list[tuple[float, float]] = []
    best_epoch, best_scores = 0, (-1.0, -1.0)
    for epoch in range(MOST_EPOCHS):
        # How many epochs it will take is unknown, so the share closes in on 1 without reaching it.
        progress(epoch / (epoch + PATIENCE + 2), f"epoch {epoch + 1}")
        weights, state, loss = train_epoch(weights, state, summary, inputs.tables, sampler.epoch(rng))
        if not np.isfinite(loss):
            raise TrainingError(
                f"The {summary} towers diverged in epoch {epoch + 1}: the loss is not finite. "
                "Check the vectors for extreme values."
            )
        fitted = towers.ranker(weights, inputs)
        ranks = fitted.validation_ranks(events)
        scores = tuple(events.validation_scores(metric, ranks).mean() for metric in ("recall@10", "ndcg"))
        curve.append((float(loss), scores[0]))
        if scores > best_scores:  # NDCG only breaks ties, which are common on a small log.
            best, best_epoch, best_scores = fitted, epoch, scores
        elif epoch - best_epoch >= PATIENCE:
            break
    return replace(best, curve=np.array(curve))


class BatchSampler:
    """Draws epochs of training cases. Their shape depends on the log alone, never on the run's coverage."""

    def __init__(self, events: TrainingEvents, covered: NDArray[np.bool_]) -> None:
        self._events = events
        self._positions = events.learnable[covered[events.items[events.learnable]]]
        if not len(self._positions):
            raise InputError(
                "No training event has both an earlier event and a vector, so the towers have nothing to learn "
                "from. Use a log in which users have four events or more, and check that the item ids match."
            )
        self._steps = max(_FEWEST_STEPS, min(len(events.learnable), MOST_CASES) // BATCH)
        # Half by popularity, where the softmax has its mass, and half evenly, so that no item goes unseen.
        counts = events.counts * covered
        self._chance = (counts / counts.sum() + covered / covered.sum()) / 2
        self._log_chance = np.log(np.where(covered, NEGATIVES * self._chance, 1)).astype(np.float32)

    def epoch(self, rng: np.random.Generator) -> Batches:
        size = self._steps * BATCH
        drawn = rng.choice(self._positions, min(size, len(self._positions)), replace=False)
        positions = np.resize(drawn, size)
        targets = self._events.items[positions].reshape(self._steps, BATCH)
        negatives = rng.choice(len(self._chance), (self._steps, NEGATIVES), p=self._chance).astype(np.int32)
        history = self._events.histories_at(positions).last(HISTORY).reshape(self._steps, BATCH, -1)
        return Batches(history, targets, negatives, self._log_chance[targets], self._log_chance[negatives])


def wide_features(events: TrainingEvents, catalogue: Catalogue | None) -> NDArray[np.float32]:
    """Return each item's one-hot ranges of popularity, price and rating. An unknown value is all zero."""
    # Popularity is heavy-tailed: ranges that double keep the few best sellers apart.
    ranges = [np.log2(events.counts + 1).astype(np.int64)]
    for column, logged, n_ranges in (
        ("price", events.prices, _PRICE_RANGES),
        ("rating", events.ratings, _RATING_RANGES),
    ):
        values = np.full(events.n_items, np.nan) if logged is None else _training_mean(events, logged)
        if catalogue is not None:
            listed = catalogue.column(column, events.item_ids).to_numpy()
            values = np.where(np.isnan(listed), values, listed)
        ranges.append(quantile_ranges(values, n_ranges))
    return np.hstack([codes[:, None] == np.unique(codes[codes >= 0]) for codes in ranges]).astype(np.float32)


def _training_mean(events: TrainingEvents, values: NDArray[np.float32]) -> NDArray[np.float64]:
    known = np.isfinite(values)
    items = events.items[known]
    with np.errstate(invalid="ignore"):
        sums = np.bincount(items, values[known], events.n_items)
        return sums / np.bincount(items, minlength=events.n_items)
