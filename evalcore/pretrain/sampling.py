"""Random draws cheap enough for a training loop's every step."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.compiled import compiled


def new_state(rng: np.random.Generator) -> np.uint64:
    return rng.integers(2**63, dtype=np.uint64)


@compiled(inline="always")
def random_bits(state: np.uint64, counter: int) -> np.uint64:
    """Return the ``counter``-th output of the SplitMix64 generator that starts at ``state``."""
    bits = state + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled()
def alias_table(weights: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Build Walker's table for draws in constant time. A row holds a 32-bit bar, and what is drawn from it up."""
    shares = weights * (len(weights) / weights.sum())
    table = np.empty((len(weights), 2), np.uint32)
    table[:, 0], table[:, 1] = 0, np.arange(len(weights))
    small, large = list(np.flatnonzero(shares < 1)), list(np.flatnonzero(shares >= 1))
    while small and large:
        short, donor = small.pop(), large.pop()
        table[short, 0], table[short, 1] = shares[short] * (2**32 - 1), donor
        shares[donor] -= 1 - shares[short]
        (small if shares[donor] < 1 else large).append(donor)
    return table


@compiled(inline="always")
def draw(table: NDArray[np.uint32], bits: np.uint64) -> np.uint32:
    row = np.uint32(((bits >> np.uint64(32)) * np.uint64(len(table))) >> np.uint64(32))
    other = table[row, 1]
    return row if np.uint32(bits) < table[row, 0] else other
