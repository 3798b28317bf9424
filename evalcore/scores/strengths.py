"""How much each term of a score should count, by the validation events.

A closed form that is fitted on the events which trained the vectors trusts them too much. Validation does not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.metrics.item_lists import entries
from evalcore.tasks.events import TrainingEvents

_RANDOM_RIVALS, _LIKELY_RIVALS = 48, 16
# The ridge keeps a small log near the prior, and hardly moves a large one.
_RIDGE, _MOST_STEPS, _SETTLED = 1.0, 25, 1e-3


class Rivals(NamedTuple):
    """For each validation case: its target, then rival ``items``. The ``offsets`` undo how they were drawn."""

    items: NDArray[np.int64]
    offsets: NDArray[np.float64]


def draw_rivals(events: TrainingEvents, likely: sparse.csr_array | None = None) -> Rivals:
    """Draw rivals half by popularity and half evenly, and more by each case's row of ``likely``, which none lacks.

    Every candidate meets the same ones.
    """
    rng, targets = np.random.default_rng(0), events.validation_targets
    chances = ((events.counts + 1) / (events.counts + 1).sum() + 1 / events.n_items) / 2
    items = np.column_stack([targets, rng.choice(events.n_items, (len(targets), _RANDOM_RIVALS), p=chances)])
    if likely is None:
        return Rivals(items, -np.log(chances[items]))
    running = np.append(0, np.cumsum(likely.data, dtype=float))
    starts, totals = running[likely.indptr[:-1], None], np.diff(running[likely.indptr])[:, None]
    marks = starts + totals * rng.random((len(targets), _LIKELY_RIVALS))
    items = np.hstack([items, likely.indices[np.searchsorted(running[1:-1], marks, "right")]])
    expected = _RANDOM_RIVALS * chances[items] + _LIKELY_RIVALS * entries(likely, items) / totals
    return Rivals(items, -np.log(expected))


def likeliest_strengths(
    terms: list[NDArray[np.floating]], offsets: NDArray[np.floating], prior: tuple[float, ...]
) -> NDArray[np.float32]:
    """Find the weights under which each case's first item is likeliest, by Newton's method on a conditional logit.

    Each of ``terms`` is cases × items, as is ``offsets``, which is added to their weighted sum.
    """
    gaps = np.stack([term - term[:, :1] for term in terms], axis=-1, dtype=np.float64)
    flat, start = gaps.reshape(-1, len(prior)), np.array(prior)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = (flat @ weights).reshape(offsets.shape) + offsets
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        totals = odds.sum(axis=1, keepdims=True)
        penalty = _RIDGE * np.square(weights - start).sum() / 2
        return (np.log(totals) - logits[:, :1]).sum() + penalty, odds / totals

    weights = start
    least, chances = loss(weights)
    for _ in range(_MOST_STEPS):
        means = (chances[:, None] @ gaps)[:, 0]
        slope = means.sum(axis=0) + _RIDGE * (weights - start)
        curvature = (flat * chances.reshape(-1, 1)).T @ flat - means.T @ means + _RIDGE * np.eye(len(prior))
        step = np.linalg.solve(curvature, slope)
        if slope @ step < _SETTLED:
            break
        while (tried := loss(weights - step))[0] > least:
            step /= 2
        weights, (least, chances) = weights - step, tried
    return weights.astype(np.float32)
