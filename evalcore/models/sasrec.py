"""Fit SASRec on frozen vectors, on ids, or on both, and rank the whole catalogue with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from evalcore.domain import InputError, Progress, TrainingError, silent
from evalcore.domain.coverage import spread_of
from evalcore.metrics.ranks import twin_rows
from evalcore.models.sasrec_network import (
    N_DROPOUTS,
    OPTIMISER,
    WIDTH,
    Batches,
    Tables,
    TrainingState,
    encode_items,
    encode_users,
    initial_weights,
    train_epoch,
)
from evalcore.models.tower_network import Weights
from evalcore.models.windows import WINDOW, Packer
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

ROWS, NEGATIVES = 64, 256
FROZEN_DROPOUT, IDS_DROPOUT = 0.3, 0.4
FEWEST_STEPS, MOST_STEPS = 20, 128
MOST_EPOCHS, PATIENCE, LEAST_GAIN = 40, 2, 0.002
_USERS_A_BLOCK = 500
_MOST_SAMPLED = 50_000
_RIDGE = 0.1  # Of the mean variance. It keeps whitening from blowing up directions that hold only rounding.


@dataclass(frozen=True, eq=False)
class _Inputs:
    """One run as the network reads it. With ids, every item is ranked and none is another's twin."""

    vectors: Array
    ranked: NDArray[np.bool_]
    twins: tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class _Transformer:
    """A network, with the shift and whitening that take the run's units out of the comparison."""

    ids: bool
    centre: NDArray[np.float32]
    spread: float
    whitener: NDArray[np.float32]

    @classmethod
    def of(cls, vectors: ItemVectors, ids: bool) -> Self:
        dim = vectors.values.shape[1]
        if not dim:
            return cls(ids, np.zeros(0, np.float32), 1.0, np.zeros((0, 0), np.float32))
        centre, spread = spread_of(*vectors)
        rows = np.flatnonzero(vectors.covered)
        sample = (vectors.values[rows[:: 1 + len(rows) // _MOST_SAMPLED]] - centre) / spread
        variances, directions = np.linalg.eigh(sample.T @ sample / len(sample))
        factors = 1 / np.sqrt(variances + _RIDGE)
        # A typical vector gets length 1, whatever its width.
        factors /= np.sqrt(max(variances @ factors**2, 1))
        # Columns of zeros change nothing, and let runs of nearly one width share a compilation.
        return cls(ids, centre, spread, np.pad(directions * factors, ((0, 0), (0, -dim % WIDTH))))

    def serving(self, weights: Weights, vectors: ItemVectors) -> Ranker:
        return self.ranker(weights, self.inputs(*vectors))

    def inputs(self, vectors: NDArray[np.float32], covered: NDArray[np.bool_]) -> _Inputs:
        vectors -= self.centre
        vectors /= self.spread
        vectors[~covered] = 0
        nobody = np.zeros(0, np.int64)
        twins = (nobody, nobody) if self.ids else twin_rows(vectors)
        return _Inputs(jnp.asarray(vectors @ self.whitener), covered | self.ids, twins)

    def ranker(self, weights: Weights, inputs: _Inputs) -> Ranker:
        table = encode_items(weights, inputs.vectors)
        items, (copies, originals) = np.array(table), inputs.twins
        items[copies] = items[originals]
        block_weights = {name: weights[name] for name in weights if not name.startswith(("adapter", "ids"))}

        def queries(histories: Histories) -> NDArray[np.float32]:
            # Blocks of one size bound the memory and share a compilation.
            padded = np.pad(histories.last(WINDOW), ((0, -len(histories) % _USERS_A_BLOCK), (0, 0)))
            blocks = padded.reshape(-1, _USERS_A_BLOCK, WINDOW)
            users = np.vstack([encode_users(block_weights, table, block) for block in blocks])
            return users[: len(histories)]

        return Ranker(queries, items, inputs.ranked, serving=partial(self.serving, weights))


def fit(
    events: TrainingEvents, vectors: ItemVectors, seed: int, ids: bool, progress: Progress = silent
) -> Ranker:
    """Train until validation NDCG stops rising, and keep the best epoch."""
    # Apart, so that one seed gives all candidates the same batches, whatever their widths.
    start, order = np.random.default_rng(seed).spawn(2)
    transformer = _Transformer.of(vectors, ids)
    inputs = transformer.inputs(*vectors)
    sampler = BatchSampler(events, inputs.ranked)
    tables = Tables(inputs.vectors, jnp.asarray(inputs.ranked), jnp.asarray(sampler.expected))
    weights = initial_weights(inputs.vectors.shape[1], events.n_items if ids else 0, start)
    training = TrainingState(weights, weights, OPTIMISER.init(weights))
    epochs = sampler.epochs(IDS_DROPOUT if ids else FROZEN_DROPOUT, order)
    curve: list[tuple[float, float]] = []
    scores: list[float] = []
    for epoch, (noise, batches) in enumerate(islice(epochs, MOST_EPOCHS)):
        # How many epochs it will take is unknown, so the share closes in on 1 without reaching it.
        progress(epoch / (epoch + PATIENCE + 2), f"epoch {epoch + 1}")
        training, loss = train_epoch(training, tables, noise, batches)
        if not np.isfinite(loss):
            raise TrainingError(
                f"The transformer diverged in epoch {epoch + 1}: the loss is not finite. "
                "Check the vectors for extreme values."
            )
        fitted = transformer.ranker(training.average, inputs)
        ranks = fitted.validation_ranks(events)
        curve.append((float(loss), events.validation_scores("recall@10", ranks).mean()))
        scores.append(events.validation_scores("ndcg", ranks).mean())
        if np.argmax(scores) == epoch:
            best = fitted
        if epoch >= PATIENCE and max(scores[-PATIENCE:]) <= (1 + LEAST_GAIN) * max(scores[:-PATIENCE]):
            break
    return replace(best, curve=np.array(curve))


class BatchSampler:
    """Draws epochs. Their shape depends on the log alone, never on the run's coverage."""

    def __init__(self, events: TrainingEvents, ranked: NDArray[np.bool_]) -> None:
        if not ranked[events.items[events.learnable]].any():
            raise InputError(
                "No training event has both an earlier event and a vector, so the transformer has nothing to learn "
                "from. Use a log in which users have four events or more, and check that the item ids match."
            )
        self._packer = Packer(events.items, events.offsets)
        self._rows = int(np.clip(self._packer.n_rows // FEWEST_STEPS, 8, ROWS))
        self._steps = int(np.clip(self._packer.n_rows // self._rows, FEWEST_STEPS, MOST_STEPS))
        # Half by popularity, where the softmax has its mass, and half evenly, so that no item goes unseen.
        counts = events.counts * ranked
        self._chance = (counts / counts.sum() + ranked / ranked.sum()) / 2
        self.expected = (NEGATIVES * np.where(ranked, self._chance, 1)).astype(np.float32)

    def epochs(
        self, dropout: float, rng: np.random.Generator
    ) -> Iterator[tuple[NDArray[np.float32], Batches]]:
        """Yield each epoch's noise and batches. An epoch takes up the rows where the last one left off."""
        size, mask_size = self._steps * self._rows, self._rows * WINDOW * WIDTH
        waiting = np.stack(self._packer.rows(rng))
        while True:
            while waiting.shape[1] < size:
                waiting = np.concatenate([waiting, np.stack(self._packer.rows(rng))], axis=1)
            rows, waiting = waiting[:, :size].reshape(2, self._steps, self._rows, -1), waiting[:, size:]
            negatives = rng.choice(len(self._chance), (self._steps, NEGATIVES), p=self._chance)
            # Fresh random bits for every dropout would cost as much as the network, so masks are cut from these.
            noise = (rng.random(2 * mask_size) >= dropout) / np.float32(1 - dropout)
            cuts = rng.integers(mask_size, size=(self._steps, N_DROPOUTS), dtype=np.int32)
            batches = Batches(rows[0], rows[1], negatives.astype(np.int32), cuts)
            yield noise.astype(np.float32, copy=False), batches
