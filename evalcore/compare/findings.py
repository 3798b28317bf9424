"""All that is known of a study's candidates, and the decisions that follow from it."""

from dataclasses import dataclass, field
from functools import cached_property

from evalcore.compare.agreement import Agreement, agreement_of
from evalcore.compare.cases import ClassifyCases, RecommendCases
from evalcore.compare.graders import DEFAULT_METRIC, METRICS
from evalcore.compare.rows import Row
from evalcore.compare.scoreboard import is_baseline
from evalcore.compare.verdict import Verdict
from evalcore.domain import InputError, Origin, Protocol
from evalcore.kernel import KERNEL_METHODS
from evalcore.retrain import CLASSIFIERS, TOWERS

MODELS = {"recommend": TOWERS, "classify": CLASSIFIERS}


def task_of(name: str) -> str:
    """The task that a model or a metric belongs to."""
    for task in MODELS:
        if name in MODELS[task] + METRICS[task]:
            return task
    raise InputError(f"There is no metric {name!r}. Choose among {', '.join(sum(METRICS.values(), ()))}.")


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """``origins`` has one entry for each run of each candidate, and ``failures`` one for each failed job.

    ``clip`` is the popularity correction's percentile, or None without the correction. ``metrics`` holds
    the user's choice for a task, where there is one. ``serious`` has the health check's grave news, by candidate.
    """

    rows: tuple[Row, ...]
    origins: dict[str, tuple[Origin | None, ...]]
    recommend_cases: RecommendCases | None = None
    classify_cases: ClassifyCases | None = None
    protocol: Protocol = field(default_factory=Protocol)
    clip: float | None = None
    has_recall_set: bool = False
    failures: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    serious: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _tables(self) -> dict[tuple[str, str, str], tuple[Row, ...]]:
        tables: dict[tuple[str, str, str], list[Row]] = {}
        for row in self.rows:
            tables.setdefault((row.task, row.method, row.metric), []).append(row)
        return {key: tuple(rows) for key, rows in tables.items() if not is_baseline(rows[0].candidate)}

    @property
    def tasks(self) -> list[str]:
        """Those in which a candidate has a score."""
        return [task for task in MODELS if self.methods(task)]

    def metric_of(self, task: str, metric: str | None = None) -> str:
        if metric and task_of(metric) != task:
            raise InputError(f"{metric} is no metric of {task}. Choose among {', '.join(METRICS[task])}.")
        return metric or self.metrics.get(task, DEFAULT_METRIC[task])

    def table(self, task: str, method: str, metric: str | None = None) -> tuple[Row, ...]:
        """Best candidate first and baselines last; empty until a candidate has this score."""
        return self._tables.get((task, method, self.metric_of(task, metric)), ())

    def methods(self, task: str) -> list[str]:
        return [method for method in KERNEL_METHODS + MODELS[task] if self.table(task, method)]

    def models(self, task: str) -> list[str]:
        return [method for method in self.methods(task) if method in MODELS[task]]

    def shortlist(self, task: str, metric: str | None = None) -> list[str]:
        """The candidates that could still win, given the noise and the kernel score's own error."""
        ruled_out = {row.candidate for row in self.table(task, "kernel", metric) if not row.contender}
        return [name for name in self.origins if name not in ruled_out]

    def verdicts_for(self, task: str, metric: str | None = None) -> list[Verdict]:
        """One for each retrained model that all contenders have; failing that, the kernel score's."""
        screened = [row.candidate for row in self.table(task, "kernel", metric)]
        shortlist = set(screened).intersection(self.shortlist(task, metric))
        verdicts = []
        for model in self.models(task):
            rows = self.table(task, model, metric)
            retrained = {row.candidate for row in rows}
            if retrained >= shortlist:
                left_out = tuple(name for name in screened if name in self.origins and name not in retrained)
                verdicts.append(Verdict(rows, provisional=False, seeded=model in TOWERS, screened=left_out))
        kernel_tables = filter(None, (self.table(task, method, metric) for method in KERNEL_METHODS))
        return verdicts or [Verdict(rows, provisional=True) for rows in kernel_tables][:1]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for task in self.tasks for verdict in self.verdicts_for(task)]

    def verdict(self, task: str | None = None, metric: str | None = None) -> Verdict:
        task = self.task_for(task, metric)
        return self.verdicts_for(task, metric)[0]

    def agreement(
        self,
        task: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        kernel: str = "kernel",
    ) -> Agreement | None:
        """How well a kernel score predicted a retrained model (default: the first). None before retraining."""
        task = self.task_for(task, metric, model)
        model = model or next(iter(self.models(task)), "")
        return agreement_of(self.table(task, kernel, metric), self.table(task, model, metric))

    def task_for(self, task: str | None, *hints: str | None) -> str:
        """The task named, or else the one that a metric or model implies, or else the first."""
        implied = [task_of(hint) for hint in hints if hint and hint not in KERNEL_METHODS]
        task = task or next(iter(implied + self.tasks), None)
        if task not in self.tasks:
            raise InputError(
                f"There are no scores for the task {task!r}. There are for: {', '.join(self.tasks)}."
            )
        return task
