"""All the scores of a study's candidates, and the decisions that follow from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evalcore.domain import InputError, Origin
from evalcore.metrics.table import metric_named
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks import TASKS, task_named
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.task import Conditions, is_baseline
from evalcore.verdict.agreement import Agreement, agreement_of
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict

Tables = dict[tuple[str, str], tuple[ResultRow, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """``metrics`` holds the user's choice for a task, where there is one, and ``failures`` the cause of each
    failed job. ``serious`` has the health check's grave news, by candidate. ``grade`` gives the rows of a metric
    that ``rows`` lacks, such as one at another cutoff.
    """

    rows: tuple[ResultRow, ...]
    conditions: Conditions
    metrics: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    serious: dict[str, str] = field(default_factory=dict)
    known_models: MethodTable = field(default_factory=lambda: MODELS)
    grade: Callable[[str], Iterable[ResultRow]] = lambda metric: ()

    @property
    def origins(self) -> Mapping[str, tuple[Origin | None, ...]]:
        return self.conditions.origins

    @cached_property
    def tasks(self) -> list[str]:
        """Those in which a candidate has a score."""
        return [task for task in TASKS if self.methods(task)]

    def metric_of(self, task: str, metric: str | None = None) -> str:
        return metric_named(metric or self.metrics.get(task) or task_named(task).default_metric, task).name

    def table(self, task: str, method: str, metric: str | None = None) -> tuple[ResultRow, ...]:
        """Best candidate first and baselines last; empty until a candidate has this score."""
        metric = self.metric_of(task, metric)
        if metric not in self._by_metric:
            self._by_metric[metric] = _tables(self.grade(metric))
        return self._by_metric[metric].get((task, method), ())

    def scores(self, task: str) -> list[str]:
        """The methods that need no training, as far as some candidate has them."""
        return [name for name in SCORES.names(task) if self.table(task, name)]

    def models(self, task: str) -> list[str]:
        """The models that some candidate was retrained with."""
        return [name for name in self.known_models.names(task) if self.table(task, name)]

    def methods(self, task: str) -> list[str]:
        return self.scores(task) + self.models(task)

    def method(self, task: str, name: str) -> Method:
        return MethodTable("score or model", [*SCORES, *self.known_models]).named(name, task)

    def screening_score(self, task: str) -> str:
        """The score that draws up the shortlist, and decides until that is retrained."""
        return SCORES.names(task)[0]

    def shortlist(self, task: str, metric: str | None = None) -> list[str]:
        """The candidates that could still win, given the noise and the score's own error."""
        rows = self.table(task, self.screening_score(task), metric)
        ruled_out = {row.candidate for row in rows if not row.contender}
        return [name for name in self.origins if name not in ruled_out]

    def verdicts_for(self, task: str, metric: str | None = None) -> list[Verdict]:
        """One for each retrained model that all contenders have; failing that, the screening score's."""
        screened = [row.candidate for row in self.table(task, self.screening_score(task), metric)]
        shortlist = set(screened).intersection(self.shortlist(task, metric))
        verdicts = []
        for model in self.models(task):
            rows = self.table(task, model, metric)
            retrained = {row.candidate for row in rows}
            if retrained >= shortlist:
                left_out = tuple(name for name in screened if name in self.origins and name not in retrained)
                verdicts.append(Verdict(rows, False, self.method(task, model).seeded, left_out))
        return verdicts or [Verdict(self.table(task, name, metric), True) for name in self.scores(task)[:1]]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for task in self.tasks for verdict in self.verdicts_for(task)]

    def verdict(self, task: str | None = None, metric: str | None = None) -> Verdict:
        return self.verdicts_for(self.task_for(task, metric), metric)[0]

    def agreement(
        self,
        task: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        kernel: str | None = None,
    ) -> Agreement | None:
        """How well the score ``kernel`` predicted a retrained model (default: the first). None before retraining."""
        task = self.task_for(task, metric, model)
        score = SCORES.named(kernel or self.screening_score(task), task).name
        model = model or next(iter(self.models(task)), None)
        return (
            agreement_of(self.table(task, score, metric), self.table(task, model, metric)) if model else None
        )

    def task_for(self, task: str | None, metric: str | None = None, method: str | None = None) -> str:
        """The task named, or else the one that a metric or model implies, or else the first."""
        implied = [metric_named(metric).task] if metric else []
        if method and method not in SCORES.names():
            implied.append(self.known_models.named(method).task)
        task = task or next(iter(implied + self.tasks), None)
        if task not in self.tasks:
            raise InputError(
                f"There are no scores for the task {task!r}. There are for: {', '.join(self.tasks)}."
            )
        return task

    @cached_property
    def _by_metric(self) -> dict[str, Tables]:
        metrics = {row.metric for row in self.rows}
        return {metric: _tables(row for row in self.rows if row.metric == metric) for metric in metrics}


def _tables(rows: Iterable[ResultRow]) -> Tables:
    tables: dict[tuple[str, str], list[ResultRow]] = {}
    for row in rows:
        tables.setdefault((row.task, row.method), []).append(row)
    return {key: tuple(table) for key, table in tables.items() if not is_baseline(table[0].candidate)}
