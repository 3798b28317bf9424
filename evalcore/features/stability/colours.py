"""What the Explore page's maps can be coloured by."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalcore.features.compare.plan import plan_of
from evalcore.features.stability.plan import stability_job
from evalcore.jobs import Job, Study
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.study.workflow import Work, Workflow
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS


@dataclass(frozen=True, eq=False)
class Colouring:
    """``name`` is a column of the exploration's table, or else names ``values``, one series a side."""

    name: str | None
    note: str = ""
    values: list[pd.Series | None] | None = None


@dataclass(frozen=True)
class ItemInstability(Workflow[Colouring]):
    sides: tuple[str, ...]

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [stability_job(study, name) for name in self._repeated(study)]

    def result(self, study: Study) -> Colouring | None:
        values = {name: pd.Series(dtype=float) for name in self.sides}
        for name in self._repeated(study):
            if (summary := study.result(stability_job(study, name))) is None:
                return None
            values[name] = pd.Series(summary.instability, summary.item_ids)
        note = "Colour is how far the item moves between that candidate's own aligned runs; grey if it has one run."
        return Colouring("instability", note, [values[name] for name in self.sides])

    def _repeated(self, study: Study) -> list[str]:
        return [name for name in dict.fromkeys(self.sides) if len(study.candidates[name].runs) > 1]


@dataclass(frozen=True)
class ItemErrors(Workflow[Colouring]):
    """Errors come from the task's first model if both sides have been retrained, and otherwise from its first score."""

    sides: tuple[str, ...]
    task: str

    def jobs(self, study: Study) -> list[Job[Any]]:
        return self._jobs_of(study, self._judge(study))

    def result(self, study: Study) -> Colouring | None:
        judge = self._judge(study)
        outcomes = [study.result(job) for job in self._jobs_of(study, judge)]
        if any(outcome is None for outcome in outcomes):
            return None
        split: Any = plan_of(study).tasks[self.task].split
        error = TASKS[self.task].item_error
        assert error
        who = f"the {judge.title.lower()}" if judge in SCORES else f"the retrained {judge.title.lower()}"
        values = [error.by_item(outcome, study.load(split)) for outcome in outcomes]
        note = f"Colour is {error.meaning.format(who)}; grey items were not tested."
        return Colouring("error", note, [*values])

    def _judge(self, study: Study) -> Method:
        model = MODELS.of(self.task)[0]
        return model if Work(study, self._jobs_of(study, model)).done else SCORES.of(self.task)[0]

    def _jobs_of(self, study: Study, method: Method) -> list[Job[Any]]:
        plan = plan_of(study)
        # A candidate on both sides shows its second run on the right.
        return [plan.job(method, name, self.sides[:side].count(name)) for side, name in enumerate(self.sides)]
