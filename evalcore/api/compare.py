"""The verb ``compare``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.jobs import Study
from evalcore.metrics.correction import DEFAULT_CLIP, require_clip
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.scores import DEFAULT_ALPHA
from evalcore.workflows.compare.comparison import Comparison
from evalcore.workflows.compare.own_models import models_named
from evalcore.workflows.compare.workflow import Compare, metrics_named
from evalcore.workflows.inputs import changed_protocol, opened, store_inputs
from evalcore.workflows.outputs import input_paths
from evalcore.workflows.progress import shown_progress


def compare(
    candidates: Any = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    retrain: str | Sequence[str] | Mapping[str, Any] = (),
    seeds: int = 1,
    shortlist: bool = False,
    metric: str | Sequence[str] = (),
    alpha: float = DEFAULT_ALPHA,
    popularity_correction: bool = False,
    clip: float = DEFAULT_CLIP,
    cutoff: str | None = None,
    exclude_seen: bool | None = None,
    max_users: int | None = None,
    recall_set: Any = None,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Comparison:
    """Score candidates without training and by any retrained models, and say which to use.

    Args:
        candidates: A list of files, folders of runs or tables, or a mapping from names to a run or a list of
            runs. Without any, all of the study's candidates and results.
        log: Events, as a path or a table. It turns on the recommend task.
        catalogue: Items, as a path or a table. Labels turn on the classify task.
        retrain: Names of models, such as ``"lr,dense"``; ``package.module:name`` for your own; or a mapping from
            names to scikit-learn classifiers and ``Recommender`` objects.
        seeds: How often to train a model that draws random numbers on each run.
        shortlist: Retrain only the candidates that could still win.
        metric: The verdict's metric, one for each task, such as ``ndcg``, ``recall@20`` or ``macro_f1``.
        alpha: α of the paper's score: the smaller, the less popular items count.
        popularity_correction: Weigh each test case by 1 / its target's popularity.
        clip: The percentile at which those weights are capped; 100 for none.
        cutoff: Hold out all events from this time on. An empty text drops the study's cutoff.
        exclude_seen: Do not rank items that the user has seen.
        max_users: Test on a seeded sample of this many users.
        recall_set: User and item pairs: all that a model with a recall stage ranks.
        study: A folder that keeps the results, and supplies any input or protocol setting that is left out.
        scheduler: The address of a Dask scheduler, for the retraining.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    require_clip(clip)
    weights, models = clip if popularity_correction else None, models_named(retrain)
    workflow = Compare(None, metrics_named(metric), alpha, weights, models, seeds, shortlist=shortlist)
    given = {"candidates": candidates, "log": log, "catalogue": catalogue, "recall_set": recall_set}
    study = opened(study, scheduler)
    workflow.require_candidates(study, candidates)
    protocol = changed_protocol(study, cutoff=cutoff, exclude_seen=exclude_seen, max_users=max_users)
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        stored = store_inputs(
            study, **given, protocol=protocol, options=options, to_score=True, check=workflow.require_data
        )
        found = replace(workflow, names=stored.names).run(study, report)
    return replace(found, inputs=tuple(input_paths([given, options])))
