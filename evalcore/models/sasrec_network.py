"""SASRec (Kang and McAuley, 2018) with one block, and its compiled steps.

Data is an argument, so one compilation serves all candidates of a width.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from evalcore.models.tower_network import Weights, rms_normalised
from evalcore.models.windows import WINDOW

WIDTH, HEADS, ADAPTER = 64, 2, 128
N_DROPOUTS = 3
RATE = 0.008
OPTIMISER = optax.adam(RATE, b2=0.98)
_HASTE = 8  # The average spans about the last eighth of the steps so far.


def initial_weights(dim: int, n_ids: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Draw the first weights. There is no adapter if ``dim`` is 0, and no vector for each item if ``n_ids`` is 0."""
    square = (WIDTH, WIDTH)
    weights = {name: rng.normal(0, 0.07, square) for name in ("query", "key", "value", "mix", "up", "down")}
    weights["positions"] = rng.normal(0, 0.1, (WINDOW, WIDTH))
    weights |= {f"{name}_gain": np.ones(WIDTH) for name in ("attention", "feed", "output")}
    weights |= {f"{name}_bias": np.zeros(WIDTH) for name in ("up", "down", "output")}
    # Drawn before the adapter, so that one seed starts all candidates from the same ids.
    if n_ids:
        weights["ids"] = rng.normal(0, 0.02, (n_ids, WIDTH))
    if dim:
        weights["adapter_up"] = rng.normal(0, 0.07, (WIDTH, ADAPTER))
        weights["adapter_down"] = rng.normal(0, 0.05, (ADAPTER, WIDTH))
        weights |= {"adapter_bias": np.zeros(ADAPTER), "adapter": rng.normal(0, 0.02, (dim, WIDTH))}
    return {name: values.astype(np.float32) for name, values in weights.items()}


def summed_outer(narrow: Array, wide: Array) -> Array:
    """Return ``wide.T @ narrow``. XLA would transpose the wide matrix, which on a CPU is up to four times slower."""
    as_written = jax.lax.optimization_barrier
    return as_written(as_written(narrow.T) @ wide).T


@jax.custom_vjp
def _mapped(frozen: Array, matrix: Array) -> Array:
    return frozen @ matrix


_mapped.defvjp(
    lambda frozen, matrix: (frozen @ matrix, frozen),
    lambda frozen, slopes: (None, summed_outer(slopes, frozen)),
)


def adapt(weights: Weights, vectors: Array) -> Array:
    """Apply a linear map, plus a residual network of one hidden layer."""
    mapped = _mapped(vectors, weights["adapter"])
    hidden = jax.nn.relu(mapped @ weights["adapter_up"] * np.sqrt(WIDTH) + weights["adapter_bias"])
    return mapped + hidden @ weights["adapter_down"] / np.sqrt(WIDTH)


def item_rows(weights: Weights, vectors: Array, rows: Array) -> Array:
    """Return what the model reads, and scores, for these items."""
    if "adapter" not in weights:
        return weights["ids"][rows]
    adapted = adapt(weights, vectors[rows])
    return adapted + weights["ids"][rows] if "ids" in weights else adapted


def read(
    weights: Weights, items: Array, positions: Array, visible: Array, kept: Sequence[Array | float]
) -> Array:
    """Return the state after each of the last few events of each row, flattened to one state a line.

    ``items`` is rows × ``WINDOW`` × ``WIDTH``, and ``visible`` says which events each of those last few may see.
    ``kept`` holds the dropouts' factors.
    """
    n_rows, n_queries = visible.shape[:2]

    def last(values: Array) -> Array:
        return values.reshape(n_rows, WINDOW, WIDTH)[:, -n_queries:].reshape(-1, WIDTH)

    def by_head(values: Array) -> Array:
        return values.reshape(n_rows, -1, HEADS, WIDTH // HEADS).transpose(0, 2, 1, 3)

    events = (items * np.sqrt(WIDTH) + weights["positions"][positions]).reshape(-1, WIDTH) * kept[0]
    normal = rms_normalised(events) * weights["attention_gain"]
    queries = by_head(last(normal) @ (weights["query"] / np.sqrt(WIDTH // HEADS)))
    keys, values = by_head(normal @ weights["key"]), by_head(normal @ weights["value"])
    shares = jax.nn.softmax(jnp.where(visible[:, None], jnp.einsum("rhqd,rhkd->rhqk", queries, keys), -1e9))
    attended = (shares @ values).transpose(0, 2, 1, 3).reshape(-1, WIDTH)
    states = last(events) + attended @ weights["mix"] * kept[1]
    hidden = jax.nn.relu((rms_normalised(states) * weights["feed_gain"]) @ weights["up"] + weights["up_bias"])
    states += (hidden @ weights["down"] + weights["down_bias"]) * kept[2]
    return rms_normalised(states) * weights["output_gain"] + weights["output_bias"]


class Tables(NamedTuple):
    """For each item: its vector, whether it is ranked, and its expected count among the drawn negatives."""

    vectors: Array
    ranked: Array
    chance: Array


class Batches(NamedTuple):
    """An epoch: each field has one leading entry a step. ``cuts`` says where each dropout starts in the noise."""

    items: Array
    later: Array
    negatives: Array
    cuts: Array


class TrainingState(NamedTuple):
    """``average`` follows the weights with a lag. It is what ranks, being free of the last steps' jitter."""

    weights: Weights
    average: Weights
    optimiser: optax.OptState


@jax.jit
def encode_users(weights: Weights, items: Array, histories: Array) -> Array:
    positions = jnp.arange(WINDOW)[::-1]
    return read(weights, items[histories], positions, histories[:, None] >= 0, [1.0] * N_DROPOUTS)


@jax.jit
def encode_items(weights: Weights, vectors: Array) -> Array:
    return item_rows(weights, vectors, jnp.arange(len(vectors)))


def batch_loss(weights: Weights, tables: Tables, noise: Array, batch: Batches) -> Array:
    """Estimate the full softmax loss at every event, from sampled negatives that the batch shares."""
    touched = item_rows(weights, tables.vectors, jnp.concatenate([batch.items.ravel(), batch.negatives]))
    events, negatives = jnp.split(touched, [batch.items.size])
    events = events.reshape(*batch.items.shape, WIDTH)
    later, places = batch.later[:, :-1], jnp.arange(WINDOW)
    ends = later + places
    visible = (ends[:, :, None] == ends[:, None]) & (places[:, None] >= places)
    kept = [
        jax.lax.dynamic_slice(noise, [cut], [later.size * WIDTH]).reshape(-1, WIDTH) for cut in batch.cuts
    ]
    states = read(weights, events[:, :-1], jnp.maximum(later - 1, 0), visible, kept)
    inputs, targets = batch.items[:, :-1], batch.items[:, 1:]
    # The user's earlier items are negatives too. They are the likeliest rivals, and a sample rarely holds them.
    earlier = (visible & tables.ranked[inputs][:, None]).astype(jnp.float32)

    def expected(items: Array) -> Array:
        """Return how often each of these items is among each event's negatives."""
        return tables.chance[items][:, None] + earlier @ (inputs[:, :, None] == items[:, None]).astype(
            jnp.float32
        )

    own = states.reshape(*later.shape, WIDTH) @ events.transpose(0, 2, 1) - jnp.log(expected(batch.items))
    right = (own * jnp.eye(WINDOW, WINDOW + 1, 1)).sum(axis=-1)
    own_odds = (_odds(own[..., :-1] - right[..., None]) * earlier).sum(axis=-1)
    drawn_odds = _summed_odds(
        states, negatives, right.ravel(), expected(batch.negatives[None]).reshape(right.size, -1)
    )
    counted = ((later > 0) & tables.ranked[targets]).ravel()
    return (jnp.log1p(own_odds.ravel() + drawn_odds) * counted).sum() / jnp.maximum(counted.sum(), 1)


def _odds(lead: Array) -> Array:
    """Return odds against the target, which need no search for the largest score. The cap only keeps them finite."""
    return jnp.exp(jnp.minimum(lead, 50))


@jax.custom_vjp
def _summed_odds(states: Array, negatives: Array, right: Array, expected: Array) -> Array:
    """Sum the odds. The gradient is written out, since an automatic one passes over states × negatives more often."""
    return _odds_forward(states, negatives, right, expected)[0]


def _odds_forward(
    states: Array, negatives: Array, right: Array, expected: Array
) -> tuple[Array, tuple[Array, ...]]:
    odds = _odds(states @ negatives.T - right[:, None]) / expected
    total = odds @ jnp.ones(len(negatives))
    return total, (states, negatives, odds, total)


def _odds_backward(saved: tuple[Array, ...], slopes: Array) -> tuple[Array, Array, Array, None]:
    states, negatives, odds, total = saved
    return (
        odds @ negatives * slopes[:, None],
        summed_outer(states * slopes[:, None], odds),
        -slopes * total,
        None,
    )


_summed_odds.defvjp(_odds_forward, _odds_backward)


@jax.jit
def train_epoch(
    training: TrainingState, tables: Tables, noise: Array, batches: Batches
) -> tuple[TrainingState, Array]:
    def step(training: TrainingState, batch: Batches) -> tuple[TrainingState, Array]:
        loss, gradients = jax.value_and_grad(batch_loss)(training.weights, tables, noise, batch)
        updates, optimiser = OPTIMISER.update(gradients, training.optimiser)
        weights = optax.apply_updates(training.weights, updates)
        pace = _HASTE / (_HASTE - 1 + optimiser[0].count)
        return TrainingState(
            weights, optax.incremental_update(weights, training.average, pace), optimiser
        ), loss

    training, losses = jax.lax.scan(step, training, batches)
    return training, losses.mean()
