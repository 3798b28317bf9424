"""The compiled steps of tower training. Data is an argument, so one compilation serves a dimension."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from evalcore.models.networks import Weights, item_tower, user_tower

BATCH, NEGATIVES = 256, 256
L2 = 1e-6
OPTIMISER = optax.rmsprop(0.005, decay=0.9, eps=1e-7, eps_in_sqrt=False)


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
    """Sampled softmax over negatives that the batch shares, corrected to estimate the full softmax."""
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
