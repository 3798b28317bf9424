"""The weights of a join's parts, tuned on validation. Nothing here is handed a test event."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from evalcore.domain import Embeddings
from evalcore.domain.coverage import covering_vectors
from evalcore.features.derive.recipe import Recipe
from evalcore.features.derive.transform import fit_transform
from evalcore.tasks.events import ItemVectors, TrainingEvents
from evalcore.tasks.method import Method

_STEPS = (2.0, 2**0.5)
_LEAST_WEIGHT = 0.1


def tuned_weights(runs: Sequence[Embeddings], events: TrainingEvents, score: Method) -> list[float]:
    """Start from equal weights, and move one at a time for as long as the score's validation NDCG rises."""

    @cache
    def ndcg(recipe: Recipe) -> float:
        joined = Embeddings(*fit_transform(runs, recipe).of_runs(runs))
        ranker = score.fitter()(events, ItemVectors(*covering_vectors(joined, events.item_ids)), 0)
        return float(events.validation_scores("ndcg", ranker.validation_ranks(events)).mean())

    best = [1.0] * len(runs)
    for step in _STEPS:
        while True:
            moves = [best * factor**row for row in np.eye(len(runs)) for factor in (step, 1 / step)]
            near = [(move / move.max()).round(2).tolist() for move in moves]
            allowed = [best, *(weights for weights in near if min(weights) >= _LEAST_WEIGHT)]
            if (found := max(allowed, key=lambda weights: ndcg(Recipe().weighted(weights)))) is best:
                break
            best = found
    return best
