"""The verb ``stability``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.features.stability.choices import swap_models, swap_models_named
from evalcore.features.stability.runs import RunStability
from evalcore.features.stability.sources import study_with
from evalcore.features.stability.workflow import MeasureRuns
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.settings import SPLITTING, TESTING, remembered


def stability(
    runs: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> RunStability:
    """Measure how far independent runs of one method agree, and how much of the difference is rotation.

    Args:
        runs: A folder, a list of files or tables, or the name of one of the study's candidates.
        catalogue: Items, as a path or a table: titles, and labels for the swap test.
        log: Events, as a path or a table: popularity, and the swap test of a recommender.
        swap: The models of the swap test, or ``"none"``. By default the first classifier if there are labels,
            and otherwise the first recommender if there is a log.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    named = None if swap is None else swap_models_named(swap)
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        with study_with(study, {"runs": runs}, log, catalogue, options) as (study, (name,)):
            models = swap_models(study)[:1] if named is None else named
            kept = remembered(study, TESTING if models else SPLITTING, events=log)
            return replace(
                MeasureRuns(name, models, strict=swap is not None).run(study, report), remembered=kept
            )
