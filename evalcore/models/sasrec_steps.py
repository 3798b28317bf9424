"""The compiled steps of SASRec. Data is an argument, so one compilation serves all candidates of a width."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from evalcore.models.networks import Weights
from evalcore.models.sasrec_network import N_DROPOUTS, WIDTH, item_rows, read, summed_outer
from evalcore.models.windows import WINDOW

RATE = 0.008
OPTIMISER = optax.adam(RATE, b2=0.98)
_HASTE = 8  # The average spans about the last eighth of the steps so far.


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


class Training(NamedTuple):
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
    """At every event, a sampled softmax over negatives that the batch shares, corrected to estimate the full one."""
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
        """How often each of these items is among each event's negatives."""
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
    """Odds against the target need no search for the largest score. The cap only keeps them finite."""
    return jnp.exp(jnp.minimum(lead, 50))


@jax.custom_vjp
def _summed_odds(states: Array, negatives: Array, right: Array, expected: Array) -> Array:
    """Its gradient is written out, since automatic differentiation passes over states × negatives more often."""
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
def train_epoch(training: Training, tables: Tables, noise: Array, batches: Batches) -> tuple[Training, Array]:
    def step(training: Training, batch: Batches) -> tuple[Training, Array]:
        loss, gradients = jax.value_and_grad(batch_loss)(training.weights, tables, noise, batch)
        updates, optimiser = OPTIMISER.update(gradients, training.optimiser)
        weights = optax.apply_updates(training.weights, updates)
        pace = _HASTE / (_HASTE - 1 + optimiser[0].count)
        return Training(weights, optax.incremental_update(weights, training.average, pace), optimiser), loss

    training, losses = jax.lax.scan(step, training, batches)
    return training, losses.mean()
