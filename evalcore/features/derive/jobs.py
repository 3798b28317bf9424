"""The jobs that tune and fit a recipe. The study keeps its transform, even after the parents have been removed."""

from typing import Any

from evalcore.domain import Embeddings, LogSplit
from evalcore.domain.embeddings import Derived
from evalcore.features.derive.recipe import Recipe
from evalcore.features.derive.transform import Transform, fit_transform
from evalcore.features.derive.weights import tuned_weights
from evalcore.jobs.job import Job, job_kind
from evalcore.scores import SCORES
from evalcore.store.refs import RunRef
from evalcore.tasks.events import TrainingEvents


@job_kind(version=1, quick=True)
def fit_recipe(runs: tuple[Embeddings, ...], settings: dict[str, Any]) -> Transform:
    return fit_transform(runs, Recipe(**settings))


@job_kind(version=lambda arguments: [1, SCORES.named(arguments["method"], "recommend").version], quick=True)
def tune_join(method: str, runs: tuple[Embeddings, ...], split: LogSplit) -> list[float]:
    return tuned_weights(runs, TrainingEvents.of(split), SCORES.named(method, "recommend"))


def transform_job(origin: Derived) -> Job[Transform]:
    """Its key holds the parents' vectors and the steps, and nothing of what the parents are called or saw."""
    runs = tuple(RunRef(parent.digest, parent.n_items, parent.dim) for parent in origin.parents)
    return fit_recipe.job(runs, origin.settings)
