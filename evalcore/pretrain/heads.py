"""Classifier heads trained by gradient, alone or together with the linear encoder beneath them."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from evalcore.domain import Progress, silent

Weights = dict[str, Array]

HIDDEN = 64
_BATCH, _STEPS_A_CALL, _FEWEST_STEPS = 256, 50, 200
_DECAY = 1e-4


def fit_head(
    head: str,
    features: NDArray[np.float32],
    labels: NDArray[np.integer],
    *,
    dim: int | None,
    epochs: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Weights:
    """Minimise the softmax loss by Adam, at a rate that falls to zero.

    With ``dim``, the head reads ``features @ weights["encoder"]``, which is learned with it.
    """
    n_classes = int(labels.max()) + 1
    weights = _initial_weights(head, features.shape[1], dim, n_classes, rng)
    class_means = np.zeros((n_classes, features.shape[1]), np.float32)
    np.add.at(class_means, labels, features / np.bincount(labels)[labels, None])
    data = tuple(map(jnp.asarray, (features, labels, class_means)))
    n_calls = -(-max(_FEWEST_STEPS, epochs * len(labels) // _BATCH) // _STEPS_A_CALL)
    state = optax.scale_by_adam().init(weights)
    for call in range(n_calls):
        progress(call / n_calls, f"epoch {call * epochs // n_calls + 1} of {epochs}")
        batches = rng.integers(len(labels), size=(_STEPS_A_CALL, _BATCH), dtype=np.int32)
        weights, state = _steps(head, weights, state, data, batches, rate * (1 - call / n_calls))
    return weights


def class_scores(head: str, weights: Weights, features: Array, class_means: Array | None = None) -> Array:
    vectors = features @ weights["encoder"] if "encoder" in weights else features
    if head == "inner-product":
        # The mean kernel value with each class's items: no weight belongs to any one coordinate.
        prototypes = class_means @ weights["encoder"]
        return vectors @ prototypes.T - jnp.square(prototypes).sum(axis=1) / 2 + weights["bias"]
    if head == "mlp":
        vectors = (vectors @ weights["hidden"] + weights["hidden_bias"]).clip(min=0)
    return vectors @ weights["output"] + weights["bias"]


def _initial_weights(
    head: str, width: int, dim: int | None, n_classes: int, rng: np.random.Generator
) -> Weights:
    shapes: dict[str, tuple[int, ...]] = {"encoder": (width, dim)} if dim else {}
    if head == "mlp":
        shapes |= {"hidden": (dim or width, HIDDEN), "hidden_bias": (HIDDEN,), "output": (HIDDEN, n_classes)}
    elif head == "linear":
        shapes["output"] = (dim or width, n_classes)
    return {
        name: jnp.asarray(glorot(shape, rng)) for name, shape in (shapes | {"bias": (n_classes,)}).items()
    }


@partial(jax.jit, static_argnames="head")
def _steps(
    head: str, weights: Weights, state: optax.OptState, data: tuple[Array, ...], batches: Array, rate: float
) -> tuple[Weights, optax.OptState]:
    features, labels, class_means = data

    def loss(weights: Weights, rows: Array) -> Array:
        scores = class_scores(head, weights, features[rows], class_means)
        penalty = sum(jnp.square(values).sum() for values in weights.values() if values.ndim == 2)
        return optax.softmax_cross_entropy_with_integer_labels(scores, labels[rows]).mean() + _DECAY * penalty

    def step(
        carried: tuple[Weights, optax.OptState], rows: Array
    ) -> tuple[tuple[Weights, optax.OptState], None]:
        weights, state = carried
        direction, state = optax.scale_by_adam().update(jax.grad(loss)(weights, rows), state)
        return (jax.tree.map(lambda value, move: value - rate * move, weights, direction), state), None

    return jax.lax.scan(step, (weights, state), batches)[0]


def glorot(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float32]:
    reach = np.sqrt(6 / sum(shape)) if len(shape) == 2 else 0
    return rng.uniform(-reach, reach, shape).astype(np.float32)
