"""The verb ``explore``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.features.stability.explore.result import Exploration
from evalcore.features.stability.sources import study_with
from evalcore.features.stability.workflow import Explore
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.settings import SPLITTING, remembered


def explore(
    left: Any,
    right: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    umap: bool = False,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Exploration:
    """Set two tables of vectors side by side.

    Args:
        left: A file, a table, or the name of one of the study's candidates. Of several runs, the first is drawn.
        right: The other side, in any of the same forms.
        catalogue: Items, as a path or a table, for titles and labels.
        log: Events, as a path or a table, for popularity.
        umap: Draw UMAP's maps, which take minutes, and not PCA's.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        with study_with(study, {"left": left, "right": right}, log, catalogue, options) as (
            study,
            (left, right),
        ):
            kept = remembered(study, SPLITTING, events=log)
            return replace(Explore(left, right, umap).run(study, report), remembered=kept)
