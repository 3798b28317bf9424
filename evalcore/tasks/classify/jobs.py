"""The jobs of the classify task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from evalcore.domain import Catalogue, Embeddings, LabelSplit, LogSplit, Progress
from evalcore.jobs import Study
from evalcore.jobs.job import Arguments, Job, job_kind
from evalcore.metrics.baselines import majority_outcome
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.store.refs import LabelSplitRef, RunRef
from evalcore.tasks.classify.cases import ClassifyCases
from evalcore.tasks.classify.evaluation import evaluate
from evalcore.tasks.jobs import TaskJobs, or_random, run_width, version_in
from evalcore.tasks.method import Method

MAJORITY = "baseline:majority"

_CLASSIFIER_VALUES_A_SECOND = 1e5


def _classifier_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    values = split.catalogue.n_items * run_width(arguments) * split.protocol.repeats / 5
    return 0.3 + values / _CLASSIFIER_VALUES_A_SECOND


@job_kind(version=1, quick=True)
def classify_cases(split: LabelSplit, catalogue: Catalogue) -> ClassifyCases:
    return ClassifyCases.of(split, catalogue)


@job_kind(version=1, quick=True)
def majority_baseline(split: LabelSplit) -> ClassifyOutcome:
    return majority_outcome(split)


@job_kind(version=version_in(SCORES, "classify"), quick=True)
def kernel_classify(method: str, run: Embeddings | int | None, split: LabelSplit) -> ClassifyOutcome:
    return evaluate(SCORES.named(method, "classify"), or_random(run, split), split)


@job_kind(version=version_in(MODELS, "classify"), seconds=_classifier_seconds)
def retrain_classifier(
    method: str, run: Embeddings | int | None, split: LabelSplit, progress: Progress
) -> ClassifyOutcome:
    return evaluate(MODELS.named(method), or_random(run, split), split, progress=progress)


class ClassifyContext(NamedTuple):
    """The splits are loaded on demand, since few questions need them."""

    split: Callable[[], LabelSplit]
    log_split: Callable[[], LogSplit] | None


@dataclass(frozen=True)
class ClassifyJobs(TaskJobs):
    split: LabelSplitRef

    def cases(self) -> Job[Any]:
        return classify_cases.job(self.split, self.split.catalogue)

    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        return {MAJORITY: [majority_baseline.job(self.split)]}

    def judge(self, method: Method, run: RunRef | int | None, seed: int) -> Job[Any]:
        kind = kernel_classify if method in SCORES else retrain_classifier
        return kind.job(method.name, run, self.split)

    def context(self, study: Study) -> ClassifyContext:
        log_split = partial(study.load, ref) if (ref := study.log_split()) else None
        return ClassifyContext(partial(study.load, self.split), log_split)
