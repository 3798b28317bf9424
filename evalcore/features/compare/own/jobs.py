"""The job that retrains the user's own model, at any task."""

from typing import Any

from evalcore.domain import Embeddings, InputError, LabelSplit, LogSplit, Progress
from evalcore.jobs.job import job_kind
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.models.own import own_model
from evalcore.tasks.jobs import or_random
from evalcore.tasks.table import TASKS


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
        method, or_random(run, split), split, seed, progress=progress
    )
    return outcome
