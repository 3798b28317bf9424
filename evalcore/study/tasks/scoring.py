"""The jobs that score one run under one method. A run of None stands for the random baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalcore import kernel, retrain
from evalcore.compare.cases import ClassifyCases, RecommendCases
from evalcore.domain import Catalogue, Embeddings, Interactions, LabelSplit, LogSplit, Progress
from evalcore.metrics.baselines import majority_outcome, popularity_outcome
from evalcore.metrics.item_lists import recalled_items
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.pretrain.baselines import random_vectors
from evalcore.study.job import Arguments, task

RANDOM_DIM = 32

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PRODUCTS_A_SECOND = 2e10
_TOWER_SECONDS = {"dense": 8.0, "wide-deep": 9.0, "gru": 40.0, "attention": 30.0}
_TOWER_EPOCH = 100_000
_CLASSIFIER_VALUES_A_SECOND = 1e5


def _version(arguments: Arguments) -> int:
    return (kernel.VERSIONS | retrain.VERSIONS)[arguments["method"]]


def _dim(arguments: Arguments) -> int:
    return arguments["run"].dim if arguments["run"] else RANDOM_DIM


def _ranking_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    users = min(split.log.n_users, split.protocol.max_users)
    return 0.1 + users * split.log.n_items * _dim(arguments) / _PRODUCTS_A_SECOND


def _tower_seconds(arguments: Arguments) -> float:
    share = min(1.0, 0.2 + arguments["split"].log.n_events / _TOWER_EPOCH)
    return _TOWER_SECONDS[arguments["method"]] * share + 2 * _ranking_seconds(arguments)


def _classifier_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    return (
        0.3
        + split.catalogue.n_items * _dim(arguments) * split.protocol.repeats / 5 / _CLASSIFIER_VALUES_A_SECOND
    )


def _or_random(run: Embeddings | None, item_ids: pd.Index) -> Embeddings:
    return random_vectors(item_ids, RANDOM_DIM, seed=0) if run is None else run


@task(version=1, quick=True)
def recommend_cases(split: LogSplit, catalogue: Catalogue | None) -> RecommendCases:
    return RecommendCases.of(split, catalogue)


@task(version=1, quick=True)
def classify_cases(split: LabelSplit, catalogue: Catalogue) -> ClassifyCases:
    return ClassifyCases.of(split, catalogue)


@task(version=1, quick=True)
def popularity_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    """A model that ranks a recall set is held against popularity within that same set."""
    outcome = popularity_outcome(split)
    if recall_set is None:
        return outcome
    from evalcore.metrics.ranks import rank_cases

    cases, everyone = split.test, np.ones(split.n_items, bool)
    lists = recalled_items(recall_set, split, cases)
    counts = split.train_counts[:, None].astype(np.float32)
    above, tied = rank_cases(np.ones((len(cases), 1), np.float32), counts, everyone, split, cases, lists)
    return replace(outcome, above=above, tied=tied)


@task(version=1, quick=True)
def majority_baseline(split: LabelSplit) -> ClassifyOutcome:
    return majority_outcome(split)


# Kernel scores use every core by themselves, so one after another in the caller's process is as fast
# as a pool, and holds one run in memory at a time.
@task(version=_version, quick=True, seconds=_ranking_seconds)
def kernel_recommend(method: str, run: Embeddings | None, split: LogSplit, alpha: float) -> RecommendOutcome:
    return kernel.score_recommend(method, _or_random(run, split.item_ids), split, alpha)


@task(version=_version, quick=True)
def kernel_classify(method: str, run: Embeddings | None, split: LabelSplit) -> ClassifyOutcome:
    return kernel.score_classify(method, _or_random(run, split.item_ids), split)


@task(version=_version, seconds=_tower_seconds)
def retrain_towers(
    method: str,
    run: Embeddings | None,
    split: LogSplit,
    seed: int,
    catalogue: Catalogue | None,
    recall_set: Interactions | None,
    progress: Progress,
) -> RecommendOutcome:
    vectors = _or_random(run, split.item_ids)
    return retrain.retrain_recommend(method, vectors, split, seed, catalogue, recall_set, progress)


@task(version=_version, seconds=_classifier_seconds)
def retrain_classifier(
    method: str, run: Embeddings | None, split: LabelSplit, progress: Progress
) -> ClassifyOutcome:
    return retrain.retrain_classify(method, _or_random(run, split.item_ids), split, progress)
