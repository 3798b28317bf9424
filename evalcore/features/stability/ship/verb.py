"""The verb ``ship``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.features.health.declarations import declare
from evalcore.features.stability.choices import first_swap_models, swap_models_named
from evalcore.features.stability.ship.checks import DEFAULT_MAX_LOST, require_thresholds
from evalcore.features.stability.ship.result import ShipCheck
from evalcore.features.stability.sources import study_with
from evalcore.features.stability.workflow import CheckVersion
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.settings import SPLITTING, TESTING, remembered, warn_idle
from evalcore.tasks import RECOMMEND


def ship(
    old: Any,
    new: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    trained_on: str | None = None,
    min_overlap: float | None = None,
    max_loss: float | None = None,
    max_lost: float = DEFAULT_MAX_LOST,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> ShipCheck:
    """Say whether a new version of the vectors, once aligned, can replace the old one.

    Args:
        old: The vectors in use: a run, several with the served one first, or the name of a study's candidate.
        new: Their replacement, in any of the same forms.
        catalogue: Items, as a path or a table: titles, and labels for the swap test.
        log: Events, as a path or a table: to weigh lost and moved items, and for the swap test of a recommender.
        swap: The models of the swap test, or ``"none"``. By default the first classifier if there are labels,
            and the first recommender if there is a log.
        trained_on: What the new version has seen: ``content``, ``train``, ``all`` or a date. It overrules the check
            for leaks. A recommender passes only a version that is known not to have seen the test events.
        min_overlap: The least neighbour overlap to accept. By default, what run noise explains.
        max_loss: The share of its score that a stand-in model may lose. By default, 5% beyond what a rerun costs.
        max_lost: The share of the items, or with a log of their events, that may be lost.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    require_thresholds(min_overlap, max_loss, max_lost)
    named = None if swap is None else swap_models_named(swap)
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        sides = {"old version": old, "new version": new}
        with study_with(study, sides, log, catalogue, options) as (study, (old, new)):
            models = first_swap_models(study) if named is None else named
            if not models:
                warn_idle("a swap test", max_loss=max_loss is not None)
            if trained_on is not None:
                declare(study, {new: trained_on})
            if all(model.task != RECOMMEND.name for model in models):
                warn_idle("a recommender's swap test", trained_on=trained_on is not None)
            kept = remembered(study, TESTING if models else SPLITTING, events=log)
            return replace(
                CheckVersion(old, new, models, min_overlap, max_loss, max_lost).run(study, report),
                remembered=kept,
            )
