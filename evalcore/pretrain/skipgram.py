"""Skip-gram with negative sampling: the one trainer behind every contrastive method.

It runs on one thread, so a seed gives the same vectors every time; runs go in parallel instead.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.domain.compiled import compiled
from evalcore.pretrain.sampling import alias_table, draw, new_state, random_bits
from evalcore.pretrain.vector_ops import add_scaled, copy, dot, prefetch

Pairs = tuple[NDArray[np.uint32], NDArray[np.uint32]]

_LAST_RATE_SHARE = 0.004
_NOISE_POWER = 0.75
_BLOCK_PAIRS, _PAIRS_AHEAD = 512, 4
_SIGMOID_RANGE, _SIGMOID_STEPS = 8, 2048
_SIGMOID = (1 / (1 + np.exp(-np.linspace(-_SIGMOID_RANGE, _SIGMOID_RANGE, _SIGMOID_STEPS + 1)))).astype(
    np.float32
)


class Epoch(NamedTuple):
    """``chunks`` yields one pass of (source, target) pairs in parts, each with the share of the pass done."""

    chunks: Callable[[np.random.Generator], Iterable[tuple[float, Pairs]]]
    n_sources: int
    target_counts: NDArray[np.integer]


def train_skipgram(
    epoch: Epoch, settings: dict[str, Any], rng: np.random.Generator, progress: Progress
) -> NDArray[np.float32]:
    """Train and return the input vectors, sources × dim. The rate falls linearly to almost nothing, as in word2vec."""
    dim, epochs, rate = settings["dim"], settings["epochs"], settings["rate"]
    inputs, outputs = _aligned_zeros(epoch.n_sources, dim), _aligned_zeros(len(epoch.target_counts), dim)
    inputs[:] = (rng.random(inputs.shape, np.float32) * 2 - 1) / dim
    noise = alias_table(epoch.target_counts.astype(np.float64) ** _NOISE_POWER)
    learn = _learner(dim, settings["negatives"])
    done = 0.0
    for number in range(epochs):
        for share, (sources, targets) in epoch.chunks(rng):
            before, done = done, (number + share) / epochs
            first, last = (rate * max(1 - point, _LAST_RATE_SHARE) for point in (before, done))
            learn(
                inputs.reshape(-1), outputs.reshape(-1), sources, targets, noise, first, last, new_state(rng)
            )
            progress(done, f"epoch {number + 1} of {epochs}")
    return inputs


def _aligned_zeros(n_rows: int, dim: int) -> NDArray[np.float32]:
    """Return rows of zeros that start on a cache line, where the dimension allows it."""
    spare = np.zeros(n_rows * dim + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + n_rows * dim].reshape(n_rows, dim)


@cache
def _learner(dim: int, negatives: int) -> Callable[..., None]:
    """Compile for one shape: with both loop lengths known, a step unrolls into a few vector instructions."""

    @compiled(nogil=True, fastmath={"contract", "nsz"}, error_model="numpy")
    def learn(
        inputs: NDArray,
        outputs: NDArray,
        sources: NDArray,
        targets: NDArray,
        noise: NDArray,
        first_rate: float,
        last_rate: float,
        state: np.uint64,
    ) -> None:
        source = np.empty(dim, np.float32)
        starts = np.empty((_BLOCK_PAIRS, negatives + 1), np.int64)
        steps = np.empty(negatives + 1, np.float32)
        slope = (last_rate - first_rate) / max(1, len(sources))
        for first in range(0, len(sources), _BLOCK_PAIRS):
            # Drawn ahead, so that the rows of a catalogue too large for the cache can be sent for early.
            n_pairs = min(_BLOCK_PAIRS, len(sources) - first)
            for place in range(n_pairs):
                starts[place, 0] = np.int64(targets[first + place]) * dim
                for slot in range(1, negatives + 1):
                    bits = random_bits(state, (first + place) * negatives + slot)
                    starts[place, slot] = np.int64(draw(noise, bits)) * dim
            for place in range(n_pairs):
                ahead = min(place + _PAIRS_AHEAD, n_pairs - 1)
                prefetch(dim, inputs, np.int64(sources[first + ahead]) * dim)
                for slot in range(negatives + 1):
                    prefetch(dim, outputs, starts[ahead, slot])
                rate = np.float32(first_rate + slope * (first + place))
                start, target = np.int64(sources[first + place]) * dim, starts[place, 0]
                copy(dim, source, 0, inputs, start)
                # All scores first and all updates after, so that the processor overlaps their waits.
                steps[0] = rate * (np.float32(1) - _sigmoid(dot(dim, source, 0, outputs, target)))
                for slot in range(1, negatives + 1):
                    other = starts[place, slot]
                    likely = _sigmoid(dot(dim, source, 0, outputs, other))
                    steps[slot] = -rate * np.float32(other != target) * likely
                for slot in range(negatives + 1):
                    other, step = starts[place, slot], steps[slot]
                    add_scaled(dim, inputs, start, outputs, other, step)
                    add_scaled(dim, outputs, other, source, 0, step)

    return learn


@compiled(inline="always")
def _sigmoid(score: np.float32) -> np.float32:
    place = score * np.float32(_SIGMOID_STEPS / (2 * _SIGMOID_RANGE)) + np.float32(_SIGMOID_STEPS / 2 + 0.5)
    # Written so that the NaN of a diverged run also lands inside the table.
    place = place if place > np.float32(0) else np.float32(0)
    place = place if place < np.float32(_SIGMOID_STEPS) else np.float32(_SIGMOID_STEPS)
    return _SIGMOID[np.uint32(place)]
