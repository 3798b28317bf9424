"""The jobs that judge one run by one method. In place of a run, a number asks for random vectors that wide."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.domain import Catalogue, Embeddings, InputError, Interactions, LabelSplit, LogSplit, Progress
from evalcore.jobs.job import Arguments, Job, job_kind
from evalcore.jobs.spoiled import spoiled_by_0_1
from evalcore.metrics.baselines import majority_outcome, popularity_outcome
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.models import MODELS
from evalcore.models.own import own_model
from evalcore.pretrain.baselines import random_vectors
from evalcore.scores import COUNTING, DEFAULT_ALPHA, SCORES
from evalcore.store.refs import CatalogueRef, LabelSplitRef, LogRef, LogSplitRef, RunRef
from evalcore.tasks import CLASSIFY, RECOMMEND, TASKS
from evalcore.tasks.classify import MAJORITY, ClassifyCases
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.ranker import Ranker
from evalcore.tasks.recommend import POPULARITY, RecommendCases
from evalcore.tasks.task import COUNTS, NO_VECTORS

RANDOM_DIM = 32
"""Studies know random vectors of this width as a run of None."""

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PRODUCTS_A_SECOND = 2e10
_EVENTS_AN_EPOCH = 100_000
_CLASSIFIER_VALUES_A_SECOND = 1e5


def _version_in(table: MethodTable, task: str) -> Callable[[Arguments], object]:
    return lambda arguments: table.named(arguments["method"], task).version


def _dim(arguments: Arguments) -> int:
    run = arguments.get("run")
    return run.dim if isinstance(run, RunRef) else run or RANDOM_DIM


def _ranking_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    users = min(split.log.n_users, split.protocol.max_users)
    return 0.1 + users * split.log.n_items * _dim(arguments) / _PRODUCTS_A_SECOND


def _recommender_seconds(arguments: Arguments) -> float:
    share = min(1.0, 0.2 + arguments["split"].log.n_events / _EVENTS_AN_EPOCH)
    return MODELS.named(arguments["method"]).seconds * share + 2 * _ranking_seconds(arguments)


def _classifier_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    values = split.catalogue.n_items * _dim(arguments) * split.protocol.repeats / 5
    return 0.3 + values / _CLASSIFIER_VALUES_A_SECOND


def _or_random(run: Embeddings | int | None, split: LogSplit | LabelSplit) -> Embeddings:
    return run if isinstance(run, Embeddings) else random_vectors(split.item_ids, run or RANDOM_DIM, seed=0)


@job_kind(version=2, quick=True)
def recommend_cases(split: LogSplit, catalogue: Catalogue | None) -> RecommendCases:
    return RecommendCases.of(split, catalogue)


@job_kind(version=1, quick=True)
def classify_cases(split: LabelSplit, catalogue: Catalogue) -> ClassifyCases:
    return ClassifyCases.of(split, catalogue)


@job_kind(version=1, quick=True)
def popularity_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    """A model that ranks a recall set is held against popularity within that same set."""
    outcome = popularity_outcome(split)
    if recall_set is None:
        return outcome
    counts, everyone = split.train_counts[:, None].astype(np.float32), np.ones(split.n_items, bool)
    ranker = Ranker(lambda histories: np.ones((len(histories), 1), np.float32), counts, everyone)
    return replace(RECOMMEND.test(ranker, split, recall_set), seconds=outcome.seconds)


@job_kind(version=lambda arguments: COUNTING.version, quick=True)
def counts_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    return RECOMMEND.evaluate(COUNTING, None, split, recall_set=recall_set)


def _recommend_method(arguments: Arguments) -> Method:
    return MethodTable("score or model", [*SCORES, *MODELS]).named(arguments["method"], RECOMMEND.name)


@job_kind(
    version=lambda arguments: _recommend_method(arguments).version,
    quick=lambda arguments: _recommend_method(arguments) in SCORES,
    seconds=lambda arguments: (
        _recommender_seconds(arguments) if _recommend_method(arguments) in MODELS else 1.0
    ),
)
def without_vectors(method: str, split: LogSplit, seed: int, progress: Progress) -> RecommendOutcome:
    return RECOMMEND.evaluate(_recommend_method({"method": method}), None, split, seed, progress=progress)


@job_kind(version=1, quick=True)
def majority_baseline(split: LabelSplit) -> ClassifyOutcome:
    return majority_outcome(split)


# Scores use every core by themselves, so one after another in the caller's process is as fast as a pool, and
# holds one run in memory at a time.
@job_kind(
    version=_version_in(SCORES, RECOMMEND.name), quick=True, seconds=_ranking_seconds, audit=spoiled_by_0_1
)
def kernel_recommend(
    method: str, run: Embeddings | int | None, split: LogSplit, alpha: float
) -> RecommendOutcome:
    return RECOMMEND.evaluate(
        SCORES.named(method, RECOMMEND.name), _or_random(run, split), split, alpha=alpha
    )


@job_kind(version=_version_in(SCORES, CLASSIFY.name), quick=True, audit=spoiled_by_0_1)
def kernel_classify(method: str, run: Embeddings | int | None, split: LabelSplit) -> ClassifyOutcome:
    return CLASSIFY.evaluate(SCORES.named(method, CLASSIFY.name), _or_random(run, split), split)


@job_kind(version=_version_in(MODELS, RECOMMEND.name), seconds=_recommender_seconds, audit=spoiled_by_0_1)
def retrain_towers(
    method: str,
    run: Embeddings | int | None,
    split: LogSplit,
    seed: int,
    catalogue: Catalogue | None,
    recall_set: Interactions | None,
    progress: Progress,
) -> RecommendOutcome:
    """Any recommend model of the table. Studies know the job by this name."""
    available = {"catalogue": catalogue, "recall_set": recall_set, "progress": progress}
    return RECOMMEND.evaluate(MODELS.named(method), _or_random(run, split), split, seed, **available)


@job_kind(version=_version_in(MODELS, CLASSIFY.name), seconds=_classifier_seconds, audit=spoiled_by_0_1)
def retrain_classifier(
    method: str, run: Embeddings | int | None, split: LabelSplit, progress: Progress
) -> ClassifyOutcome:
    return CLASSIFY.evaluate(MODELS.named(method), _or_random(run, split), split, progress=progress)


@job_kind(version=1, unstored=("model",))
def retrain_own(
    fingerprint: str,
    run: Embeddings | int | None,
    split: LogSplit | LabelSplit,
    seed: int,
    progress: Progress,
    model: Any,
) -> RecommendOutcome | ClassifyOutcome:
    """``model`` is the user's object or its import path. Only the caller supplies it, never the study.

    ``fingerprint`` is the key of its results. Stored jobs know it by this name.
    """
    if model is None:
        raise InputError("A study does not hold your own model. Name the model again to retrain it.")
    method = own_model("your model", model, fingerprint)
    outcome: RecommendOutcome | ClassifyOutcome = TASKS[method.task].evaluate(
        method, _or_random(run, split), split, seed, progress=progress
    )
    return outcome


@dataclass(frozen=True)
class RecommendJobs:
    """Which job gives each of a task's outcomes, on a study's inputs."""

    split: LogSplitRef
    catalogue: CatalogueRef | None
    recall_set: LogRef | None
    alpha: float

    def cases(self) -> Job[Any]:
        return recommend_cases.job(self.split, self.catalogue)

    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        """Those that need no vectors, each with a job for every seed."""
        recall_set = self._read(method, "recall_set")
        jobs: dict[str, list[Job[Any]]] = {
            POPULARITY: [popularity_baseline.job(self.split, recall_set)],
            COUNTS: [counts_baseline.job(self.split, recall_set)],
        }
        if method.without_vectors:
            jobs[NO_VECTORS] = [
                without_vectors.job(method.without_vectors, self.split, seed) for seed in range(seeds)
            ]
        return jobs

    def score(self, method: Method, run: RunRef | int | None) -> Job[Any]:
        return kernel_recommend.job(
            method.name, run, self.split, self._read(method, "alpha") or DEFAULT_ALPHA
        )

    def retrain(self, method: Method, run: RunRef | int | None, seed: int) -> Job[Any]:
        read = self._read(method, "catalogue"), self._read(method, "recall_set")
        return retrain_towers.job(method.name, run, self.split, seed, *read)

    def _read(self, method: Method, name: str) -> Any:
        """A key holds only what the method reads, so that changing anything else repeats nothing."""
        return getattr(self, name) if name in method.reads else None


@dataclass(frozen=True)
class ClassifyJobs:
    split: LabelSplitRef

    def cases(self) -> Job[Any]:
        return classify_cases.job(self.split, self.split.catalogue)

    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        return {MAJORITY: [majority_baseline.job(self.split)]}

    def score(self, method: Method, run: RunRef | int | None) -> Job[Any]:
        return kernel_classify.job(method.name, run, self.split)

    def retrain(self, method: Method, run: RunRef | int | None, seed: int) -> Job[Any]:
        return retrain_classifier.job(method.name, run, self.split)
