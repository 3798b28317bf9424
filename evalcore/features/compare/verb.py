"""The verb ``compare``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.own.inputs import store_external_results
from evalcore.features.compare.own.models import models_named
from evalcore.features.compare.periods import over_time, require_periods
from evalcore.features.compare.workflow import Compare, metrics_named
from evalcore.features.health.declarations import declare
from evalcore.features.health.leaks import training_dates
from evalcore.features.train.queries import attach_queries, encoding_notes
from evalcore.features.train.workflow import encode_sides
from evalcore.jobs import Study
from evalcore.metrics.correction import DEFAULT_CLIP, require_clip
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.scores import DEFAULT_ALPHA
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.outputs import input_paths
from evalcore.study.settings import TESTING, remembered, require_applied, warn, warn_idle
from evalcore.study.workflow import part_of
from evalcore.verdict.decision import DEFAULT_MARGIN


def compare(
    candidates: Any = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    judgements: Any = None,
    queries: Any = None,
    query_vectors: Mapping[str, Any] | None = None,
    user_vectors: Mapping[str, Any] | None = None,
    encoders: str | Sequence[str] = (),
    relevant: float | None = None,
    similarity: str | None = None,
    retrain: str | Sequence[str] | Mapping[str, Any] = (),
    seeds: int = 1,
    shortlist: bool = False,
    confirm: bool = False,
    metric: str | Sequence[str] = (),
    alpha: float = DEFAULT_ALPHA,
    popularity_correction: bool = False,
    clip: float = DEFAULT_CLIP,
    cutoff: str | None = None,
    target: str | None = None,
    exclude_seen: bool | None = None,
    max_users: int | None = None,
    recall_set: Any = None,
    use: str | None = None,
    trained_on: Mapping[str, str] | None = None,
    by: str | None = None,
    test: Any = None,
    scores: Any = None,
    rankings: Mapping[str, Any] | None = None,
    current: str | None = None,
    margin: float = DEFAULT_MARGIN,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Comparison:
    """Score candidates without training and by any retrained models, and say which to use.

    Args:
        candidates: A list of files, folders of runs, tables or names of the study's candidates, or a mapping from
            names to a run or a list of runs. Without any, all of the study's candidates and results.
        log: Events, as a path or a table. It turns on the recommend task.
        catalogue: Items, as a path or a table. Labels turn on the classify task.
        judgements: Query, item and grade, as a path or a table. They turn on the search task.
        queries: The queries' ids and texts, as a path or a table.
        query_vectors: By candidate, a vector for each query; for several runs, a folder or a list.
        user_vectors: By candidate, a vector for each user, in the same way. They add the use ``two-tower``.
        encoders: Text encoders' names or folders. Each encodes the catalogue and the queries, and is a candidate.
        relevant: The least grade that Recall and MRR count. By default, any above zero.
        similarity: ``cosine`` or ``dot``. By default queries meet items by cosine, and users by inner product.
        retrain: Names of models, such as ``"lr,dense"``; ``package.module:name`` for your own; or a mapping from
            names to scikit-learn classifiers and ``Recommender`` objects.
        seeds: How often to train a model that draws random numbers on each run.
        shortlist: Retrain only the candidates that could still win.
        confirm: Retrain the use's model, or those in ``retrain``, best first, until further fits could not improve
            the pick by the margin. With ``shortlist`` it goes on until the model decides, as a gate needs.
        metric: The verdict's metric, one for each task, such as ``ndcg``, ``recall@20`` or ``macro_f1``.
        alpha: α of the paper's score: the smaller, the less popular items count.
        popularity_correction: Weigh each test case by 1 / its target's popularity.
        clip: The percentile at which those weights are capped; 100 for none.
        cutoff: Hold out all events from this time on. An empty text drops the study's cutoff.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        exclude_seen: Do not rank items that the user has seen.
        max_users: Test on a seeded sample of this many users.
        recall_set: User and item pairs: all that a model with a recall stage ranks.
        use: How the vectors will be served: ``neighbours``, ``small-model`` (the default), ``transformer``,
            ``with-ids`` or ``two-tower``. It picks the score behind the verdict. A study remembers it.
        trained_on: What a candidate has seen, by name: ``content``, ``train``, ``all`` or a date. It overrules the
            check for leaks.
        by: ``month`` or ``week``. Also score each dated candidate on every such period after its date.
        test: Your own test events, as a path or a table. The log is then what came before.
        scores: What your own model scored with each candidate, as a mapping, a path or a table. Higher is better.
        rankings: By candidate, the items that your own model ranked for each test user, as a path or a table.
        current: The candidate in production, which the others are then held against. A study remembers it, and
            an empty text drops it.
        margin: The share of the current candidate's score that is too small to matter.
        study: A folder that keeps the results, and supplies any input or protocol setting that is left out.
        scheduler: The address of a Dask scheduler, for the retraining.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    require_clip(clip)
    weights, models = clip if popularity_correction else None, models_named(retrain)
    workflow = Compare(
        metrics=metrics_named(metric),
        alpha=alpha,
        clip=weights,
        models=models,
        seeds=seeds,
        shortlist=shortlist,
        confirm=confirm,
        use=use,
        current=current,
        margin=margin,
    )
    given = {
        "candidates": candidates,
        "log": log,
        "catalogue": catalogue,
        "recall_set": recall_set,
        "test": test,
        "judgements": judgements,
        "queries": queries,
        "query_vectors": query_vectors or None,
        "user_vectors": user_vectors or None,
    }
    if not popularity_correction:
        warn_idle("--popularity-correction", clip=clip != DEFAULT_CLIP)
    if not models and not confirm:
        warn_idle("--retrain", seeds=seeds != 1, shortlist=shortlist, scheduler=scheduler and not encoders)
    with working_in(study, scheduler) as study, shown_progress(progress) as report:
        workflow.require_candidates(study, encoders or candidates)
        logs, own = [log, test], [recall_set, scores, rankings or None]
        vectors = [candidates, query_vectors or None, user_vectors or None]
        files = {"catalogue": catalogue, "judgements": judgements, "queries": queries}
        require_applied(study, options, embeddings=vectors, log=logs, other=own, **files)
        meeting = {"relevant": relevant and float(relevant), "similarity": similarity}
        ranking = {"cutoff": cutoff, "target": target, "exclude_seen": exclude_seen, "max_users": max_users}
        report(0.0, "reading the inputs")
        names = store_inputs(
            study,
            **given,
            protocol=changed_protocol(study, **ranking, **meeting),
            options=options,
            to_score=True,
        ).names
        if encoders:
            names = list(
                dict.fromkeys([*(names or ()), *encode_sides(study, encoders, part_of(report, 0, 0.9))])
            )
            report = part_of(report, 0.9, 1)
        if names and current in study.candidates:
            names = list(dict.fromkeys([*names, current]))
        replace(workflow, names=names).require_data(study)
        if not study.log:
            warn_idle(
                "a log",
                alpha=alpha != DEFAULT_ALPHA,
                popularity_correction=popularity_correction,
                use=use,
                user_vectors=user_vectors,
                **(ranking | {"target": None}),
            )
        if not study.judgements:
            warn_idle(
                "judgements", relevant=relevant, queries=queries is not None, query_vectors=query_vectors
            )
            if not any(each.has("users") for each in study.candidates.values()):
                warn_idle("query or user vectors", similarity=similarity)
        has_current = current or (current is None and study.note("current") in (names or study.candidates))
        if not has_current and not confirm:
            warn_idle(
                "--current, or the study's current candidate among these", margin=margin != DEFAULT_MARGIN
            )
        used = (*TESTING, "use", "current") if has_current else (*TESTING, "use")
        remembered(study, used, **given, **ranking, **meeting, events=log, use=use, current=current)
        declare(study, trained_on or {})
        if by:
            require_periods(by, training_dates(study, names or study.candidates))
        store_external_results(study, scores, rankings or {}, options)
        if study.judgements and (left := attach_queries(study, names)):
            # A model that no longer loads must not stop the others.
            for failure in study.run(left.jobs, report):
                warn(f"{failure.label} failed. {failure.error}")
            attach_queries(study)
        for note in encoding_notes(study, names or study.candidates):
            warn(note)
        found = replace(workflow, names=names).run(study, part_of(report, 0, 0.7) if by else report)
        found = replace(found, periods=over_time(found, by, part_of(report, 0.7, 1))) if by else found
    return replace(found, paths=tuple(input_paths([given, scores, rankings, options])))
