"""The first two steps of a study's story, for the Overview and the report: runs differ; what of that matters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from evalcore.domain import Progress, silent
from evalcore.domain.wording import percent, quoted
from evalcore.features.report.figures import landing_figures
from evalcore.features.stability import wording
from evalcore.features.stability.choices import featured_candidate, working_candidate
from evalcore.features.stability.drift import tracks
from evalcore.features.stability.drift.summary import RunEstimate
from evalcore.features.stability.plan import stability_job
from evalcore.features.stability.runs import RunStability
from evalcore.features.stability.workflow import MeasureRuns, SwapTests
from evalcore.jobs import Job, Study
from evalcore.present.section import Section
from evalcore.study.workflow import Workflow

TITLE = "One item in every run"


@dataclass(frozen=True, eq=False)
class RunStory:
    """The picture is of the candidate ``pictured``; what matters is told of ``measured``, one fit for a model."""

    pictured: str
    measured: str
    runs_differ: str
    runs: RunStability
    caption: str
    what_matters: str
    overlap: RunEstimate

    @cached_property
    def picture(self) -> go.Figure:
        return self.runs.plot()

    @cached_property
    def landings(self) -> tuple[go.Figure, go.Figure]:
        """The small pictures of the two steps."""
        shared, found = self.runs.shared, self.runs.summary
        item = tracks.positions(shared, found, np.array([found.typical_place]))
        return landing_figures(item, tracks.backdrop(shared, found))

    def section(self) -> Section:
        return Section(
            TITLE,
            self.runs_differ,
            paragraphs=[self.what_matters],
            figure=lambda: self.picture,
            caption=self.caption,
        )

    @property
    def first_step(self) -> str:
        found = self.runs.summary
        if found.identical:
            return self.runs_differ
        return f"Train {quoted(self.pictured)} {found.n_runs} times, and one item lands in {found.n_runs} places."

    @property
    def second_step(self) -> str:
        if self.runs.summary.identical:
            return wording.what_matters(self.runs.summary)
        return (
            f"Turn the runs to match, and {percent(self.runs.summary.rotation_share.value)} of the scatter goes. "
            f"Two runs of {quoted(self.measured)} share {percent(self.overlap.value)} of an item's nearest "
            f"neighbours (chance: {percent(self.overlap.chance)})."
        )

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """From finished jobs alone. None if no candidate has several runs that have been measured."""
        pictured, measured = featured_candidate(study), working_candidate(study)
        shown = MeasureRuns(pictured).result(study) if pictured else None
        if not (pictured and measured and shown):
            return None
        summary = study.result(stability_job(study, measured))
        if summary is None:
            measured, summary = pictured, shown.summary
        swaps = SwapTests(measured).result(study)
        matters = [wording.what_matters(summary), *map(wording.swap_sentence, swaps[:1])]
        return cls(
            pictured,
            measured,
            wording.runs_differ(shown.summary),
            shown,
            f"Each numbered dot is the same item in one run of {quoted(pictured)}; grey dots are other items. "
            + wording.picture_note(shown.summary),
            f"For {quoted(measured)}: {' '.join(matters)}",
            summary.neighbour_overlap,
        )

    @classmethod
    def computed(cls, study: Study, progress: Progress = silent) -> Self | None:
        """Measure the runs first if need be. No model is fitted: swap tests appear only if already made."""
        study.run(TellStory().jobs(study), progress)
        return cls.of(study)


class TellStory(Workflow[RunStory]):
    def jobs(self, study: Study) -> list[Job[Any]]:
        return [stability_job(study, name) for name in self._names(study)]

    def jobs_read(self, study: Study) -> list[Job[Any]]:
        """With the swap tests, which the story tells of but never starts."""
        return self.jobs(study) + [job for name in self._names(study) for job in SwapTests(name).jobs(study)]

    def result(self, study: Study) -> RunStory | None:
        return RunStory.of(study)

    def _names(self, study: Study) -> list[str]:
        return [name for name in dict.fromkeys((featured_candidate(study), working_candidate(study))) if name]
