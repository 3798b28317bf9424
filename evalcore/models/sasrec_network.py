"""SASRec (Kang and McAuley, 2018) with one block, as pure functions of its weights."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evalcore.models.networks import Weights
from evalcore.models.windows import WINDOW

WIDTH, HEADS, ADAPTER = 64, 2, 128
N_DROPOUTS = 3


def initial_weights(dim: int, n_ids: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """There is no adapter if ``dim`` is 0, and no vector for each item if ``n_ids`` is 0."""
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
    """``wide.T @ narrow``. XLA's own way transposes the wide matrix, which on a CPU takes up to four times as long."""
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
    """A linear map, plus a residual network of one hidden layer."""
    mapped = _mapped(vectors, weights["adapter"])
    hidden = jax.nn.relu(mapped @ weights["adapter_up"] * np.sqrt(WIDTH) + weights["adapter_bias"])
    return mapped + hidden @ weights["adapter_down"] / np.sqrt(WIDTH)


def item_rows(weights: Weights, vectors: Array, rows: Array) -> Array:
    """What the model reads, and scores, for these items."""
    if "adapter" not in weights:
        return weights["ids"][rows]
    adapted = adapt(weights, vectors[rows])
    return adapted + weights["ids"][rows] if "ids" in weights else adapted


def read(
    weights: Weights, items: Array, positions: Array, visible: Array, kept: Sequence[Array | float]
) -> Array:
    """The state after each of the last few events of each row, flattened to one state a line.

    ``items`` is rows × ``WINDOW`` × ``WIDTH``, and ``visible`` says which events each of those last few may see.
    ``kept`` holds the dropouts' factors.
    """
    n_rows, n_queries = visible.shape[:2]

    def last(values: Array) -> Array:
        return values.reshape(n_rows, WINDOW, WIDTH)[:, -n_queries:].reshape(-1, WIDTH)

    def by_head(values: Array) -> Array:
        return values.reshape(n_rows, -1, HEADS, WIDTH // HEADS).transpose(0, 2, 1, 3)

    events = (items * np.sqrt(WIDTH) + weights["positions"][positions]).reshape(-1, WIDTH) * kept[0]
    normal = _normalised(events) * weights["attention_gain"]
    queries = by_head(last(normal) @ (weights["query"] / np.sqrt(WIDTH // HEADS)))
    keys, values = by_head(normal @ weights["key"]), by_head(normal @ weights["value"])
    shares = jax.nn.softmax(jnp.where(visible[:, None], jnp.einsum("rhqd,rhkd->rhqk", queries, keys), -1e9))
    attended = (shares @ values).transpose(0, 2, 1, 3).reshape(-1, WIDTH)
    states = last(events) + attended @ weights["mix"] * kept[1]
    hidden = jax.nn.relu((_normalised(states) * weights["feed_gain"]) @ weights["up"] + weights["up_bias"])
    states += (hidden @ weights["down"] + weights["down_bias"]) * kept[2]
    return _normalised(states) * weights["output_gain"] + weights["output_bias"]


def _normalised(values: Array) -> Array:
    return values * jax.lax.rsqrt(jnp.square(values).mean(axis=-1, keepdims=True) + 1e-6)
