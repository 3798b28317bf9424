"""The first two steps of a study's story, for the Overview and the report: runs differ; what of that matters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import plotly.graph_objects as go

from evalcore.domain import Progress, silent
from evalcore.domain.wording import quoted
from evalcore.drift import sentences
from evalcore.jobs import Study
from evalcore.workflows.stability.plan import (
    featured_candidate,
    stability_job,
    swap_job,
    swap_models,
    working_candidate,
)
from evalcore.workflows.stability.runs import RunStability


@dataclass(frozen=True, eq=False)
class RunStory:
    """The picture is of the candidate ``pictured``; what matters is told of ``measured``, one fit for a model."""

    pictured: str
    measured: str
    runs_differ: str
    runs: RunStability
    caption: str
    what_matters: str

    @cached_property
    def picture(self) -> go.Figure:
        return self.runs.plot()

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """From finished jobs alone. None if no candidate has several runs that have been measured."""
        pictured, measured = featured_candidate(study), working_candidate(study)
        shown = RunStability.of(study, pictured) if pictured else None
        if not (pictured and measured and shown):
            return None
        summary = study.result(stability_job(study, measured))
        if summary is None:
            measured, summary = pictured, shown.summary
        swaps = (study.result(swap_job(study, model, measured)) for model in swap_models(study))
        swap = next(filter(None, swaps), None)
        matters = [sentences.what_matters(summary), *([sentences.swap_sentence(swap)] if swap else [])]
        return cls(
            pictured,
            measured,
            sentences.runs_differ(shown.summary),
            shown,
            f"Each numbered dot is the same item in one run of {quoted(pictured)}; grey dots are other items. "
            + sentences.picture_note(shown.summary),
            f"For {quoted(measured)}: {' '.join(matters)}",
        )

    @classmethod
    def computed(cls, study: Study, progress: Progress = silent) -> Self | None:
        """Measure the runs first if need be. No model is fitted: swap tests appear only if already made."""
        names = {featured_candidate(study), working_candidate(study)}
        study.run([stability_job(study, name) for name in names if name], progress)
        return cls.of(study)
