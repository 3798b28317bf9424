"""The two-tower networks and their compiled steps. Data is an argument, so one compilation serves a dimension."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from evalcore.domain.log_split import HISTORY

Weights = dict[str, Array]
HIDDEN, OUTPUT = 32, 16
BATCH, NEGATIVES = 256, 256
L2 = 1e-6
OPTIMISER = optax.rmsprop(0.005, decay=0.9, eps=1e-7, eps_in_sqrt=False)


def initial_weights(summary: str, dim: int, n_wide: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Draw Glorot-uniform matrices and zero biases. ``n_wide`` is 0 without a wide part."""
    own: dict[str, dict[str, tuple[int, ...]]] = {
        "dense": {"input": (dim, HIDDEN), "input_bias": (HIDDEN,)},
        "gru": {"input": (dim, 3 * HIDDEN), "input_bias": (3 * HIDDEN,), "recurrent": (HIDDEN, 3 * HIDDEN)},
        "attention": {
            "input": (dim, HIDDEN),
            "positions": (HISTORY, HIDDEN),
            **dict.fromkeys(("query", "key", "value"), (HIDDEN, HIDDEN)),
        },
    }
    shapes = own[summary]
    for tower, width in (("user", HIDDEN), ("item", dim)):
        shapes |= {f"{tower}_hidden": (width, HIDDEN), f"{tower}_hidden_bias": (HIDDEN,)}
        shapes |= {f"{tower}_output": (HIDDEN, OUTPUT), f"{tower}_output_bias": (OUTPUT,)}
    weights = {
        name: rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)) if len(shape) == 2 else np.zeros(shape)
        for name, shape in shapes.items()
    }
    if n_wide:
        weights |= {"wide": np.zeros((n_wide, n_wide)), "wide_bias": np.zeros(n_wide)}
    return {name: values.astype(np.float32) for name, values in weights.items()}


def item_tower(weights: Weights, vectors: Array, wide: Array) -> Array:
    return jnp.concatenate([_top(weights, "item", vectors), wide], axis=-1)


def user_tower(weights: Weights, summary: str, vectors: Array, wide: Array, present: Array) -> Array:
    """Encode histories, given as steps × cases × features, oldest first, and zero where not ``present``."""
    deep = _top(weights, "user", _SUMMARIES[summary](weights, vectors, present))
    if "wide" not in weights:
        return deep
    # Against an item's one-hot ranges, this is a linear model over them and their crosses with the history's.
    return jnp.concatenate([deep, _mean(wide, present) @ weights["wide"] + weights["wide_bias"]], axis=-1)


def _top(weights: Weights, tower: str, inputs: Array) -> Array:
    hidden = jax.nn.relu(inputs @ weights[f"{tower}_hidden"] + weights[f"{tower}_hidden_bias"])
    return hidden @ weights[f"{tower}_output"] + weights[f"{tower}_output_bias"]


def _mean(values: Array, present: Array) -> Array:
    return sum(values) / jnp.maximum(present.sum(axis=0), 1)[:, None]


def _dense(weights: Weights, vectors: Array, present: Array) -> Array:
    return jax.nn.relu(_mean(vectors, present) @ weights["input"] + weights["input_bias"])


def _gru(weights: Weights, vectors: Array, present: Array) -> Array:
    state = jnp.zeros((vectors.shape[1], HIDDEN))
    inputs, biases, recurrents = (
        jnp.split(weights[name], 3, axis=-1) for name in ("input", "input_bias", "recurrent")
    )
    for step in range(HISTORY):
        fresh = [vectors[step] @ matrix + bias for matrix, bias in zip(inputs, biases, strict=True)]
        carried = [state @ matrix for matrix in recurrents]
        reset, keep = (0.5 + 0.5 * jnp.tanh(0.5 * (fresh[gate] + carried[gate])) for gate in (0, 1))
        proposal = jnp.tanh(fresh[2] + reset * carried[2])
        state += present[step, :, None] * (1 - keep) * (proposal - state)
    return state


def rms_normalised(events: Array) -> Array:
    """Scale each event to a mean square of 1. Events grow with a run's dimension, so a wide run would train badly."""
    return events * jax.lax.rsqrt(jnp.square(events).mean(axis=-1, keepdims=True) + 1e-6)


def _attention(weights: Weights, vectors: Array, present: Array) -> Array:
    """Apply one self-attention layer with a residual, read at the newest event, so only that query is computed."""
    events = [
        rms_normalised(vectors[step] @ weights["input"] + weights["positions"][step])
        for step in range(HISTORY)
    ]
    # Keys and values are linear in the events, so their matrices apply once, outside the sum over steps.
    probe = events[-1] @ (weights["query"] @ weights["key"].T) / np.sqrt(HIDDEN)
    affinities = jnp.stack([(event * probe).sum(axis=-1) for event in events])
    shares = jax.nn.softmax(jnp.where(present, affinities, -1e9), axis=0)
    return (
        events[-1] + sum(shares[step, :, None] * events[step] for step in range(HISTORY)) @ weights["value"]
    )


_SUMMARIES: dict[str, Callable[[Weights, Array, Array], Array]] = {
    "dense": _dense,
    "gru": _gru,
    "attention": _attention,
}


class Tables(NamedTuple):
    """One row an item and a last, empty row, which the history's padding of -1 points at."""

    vectors: Array
    wide: Array
    covered: Array


class Batches(NamedTuple):
    """An epoch: each field has one leading entry a step. ``log_chance`` is that of drawing the item as a negative."""

    history: Array
    targets: Array
    negatives: Array
    target_log_chance: Array
    negative_log_chance: Array


@partial(jax.jit, static_argnames="summary")
def encode_users(weights: Weights, summary: str, tables: Tables, history: Array) -> Array:
    steps = history.T
    return user_tower(weights, summary, tables.vectors[steps], tables.wide[steps], tables.covered[steps])


@jax.jit
def encode_items(weights: Weights, tables: Tables) -> Array:
    return item_tower(weights, tables.vectors, tables.wide)[:-1]


def batch_loss(weights: Weights, summary: str, tables: Tables, batch: Batches) -> Array:
    """Estimate the full softmax loss from sampled negatives that the batch shares."""
    users = encode_users(weights, summary, tables, batch.history)
    rows = jnp.concatenate([batch.targets, batch.negatives])
    targets, negatives = jnp.split(item_tower(weights, tables.vectors[rows], tables.wide[rows]), [BATCH])
    right = (users * targets).sum(axis=1) - batch.target_log_chance
    wrong = users @ negatives.T - batch.negative_log_chance
    penalty = sum(jnp.square(values).sum() for values in weights.values())
    return (jnp.logaddexp(right, jax.nn.logsumexp(wrong, axis=1)) - right).mean() + L2 * penalty


@partial(jax.jit, static_argnames="summary")
def train_epoch(
    weights: Weights, state: optax.OptState, summary: str, tables: Tables, batches: Batches
) -> tuple[Weights, optax.OptState, Array]:
    def step(
        carried: tuple[Weights, optax.OptState], batch: Batches
    ) -> tuple[tuple[Weights, optax.OptState], Array]:
        weights, state = carried
        loss, gradients = jax.value_and_grad(batch_loss)(weights, summary, tables, batch)
        updates, state = OPTIMISER.update(gradients, state)
        return (optax.apply_updates(weights, updates), state), loss

    (weights, state), losses = jax.lax.scan(step, (weights, state), batches)
    return weights, state, losses.mean()
