"""The jobs of the classify task."""

from dataclasses import dataclass
from typing import Any

from evalcore.domain import Catalogue, Embeddings, LabelSplit, Progress
from evalcore.jobs.job import Arguments, Job, job_kind
from evalcore.jobs.spoiled import spoiled_by_0_1
from evalcore.metrics.baselines import majority_outcome
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.store.refs import LabelSplitRef, RunRef
from evalcore.tasks.classify.cases import ClassifyCases
from evalcore.tasks.classify.evaluation import evaluate
from evalcore.tasks.jobs import or_random, run_width, version_in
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


@job_kind(version=version_in(SCORES, "classify"), quick=True, audit=spoiled_by_0_1)
def kernel_classify(method: str, run: Embeddings | int | None, split: LabelSplit) -> ClassifyOutcome:
    return evaluate(SCORES.named(method, "classify"), or_random(run, split), split)


@job_kind(version=version_in(MODELS, "classify"), seconds=_classifier_seconds, audit=spoiled_by_0_1)
def retrain_classifier(
    method: str, run: Embeddings | int | None, split: LabelSplit, progress: Progress
) -> ClassifyOutcome:
    return evaluate(MODELS.named(method), or_random(run, split), split, progress=progress)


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
