"""The verb ``online``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress
from evalcore.domain.digest import digest_of
from evalcore.features.experiments.online.arms import read_arms
from evalcore.features.experiments.online.workflow import Online
from evalcore.features.experiments.result import Experiment
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of, record
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.settings import TESTING, remembered, require_applied


def online(
    results: Any,
    candidates: Any = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    control: str | None = None,
    metric: str | None = None,
    target: str | None = None,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Experiment:
    """Set each arm's lift in an online test beside its rank by the kernel score and by retrained wide-deep.

    Args:
        results: A path or a table with a row for each arm: visitors, and any of conversions, orders and gmv.
        candidates: The embeddings that the arms served, as for ``compare``. An arm may also name the study's.
        log: Events, as a path or a table. The offline rankings need them.
        catalogue: Items, as a path or a table.
        control: An arm's name. The default is the arm named control, or else the first.
        metric: ``conversions``, ``orders`` or ``gmv``. The default is the first that the results have.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        study: A folder that keeps the results, and supplies any input that is left out.
        scheduler: The address of a Dask scheduler, for the retraining.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    workflow = Online(arms := read_arms(results), control, metric)
    with working_in(study, scheduler) as study, shown_progress(progress) as report:
        if candidates is not None and log is None and study.log is None:
            raise InputError(
                "The offline rankings are of the next item, which needs a log. Give one (--log)."
            )
        require_applied(study, options, embeddings=candidates, log=log, catalogue=catalogue)
        report(0.0, "reading the inputs")
        store_inputs(
            study,
            candidates=candidates,
            log=log,
            catalogue=catalogue,
            protocol=changed_protocol(study, target=target),
            options=options,
            to_score=candidates is not None,
        )
        remembered(study, TESTING, events=log, target=target)
        given = record("online results", digest_of(*map(vars, arms)))
        inputs = given, *inputs_of(study, [arm.candidate for arm in arms])
        return replace(workflow.run(study, report), inputs=inputs)
