"""All the scores of a study's candidates, and the decisions that follow from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from evalcore.domain import InputError, Origin
from evalcore.domain.wording import listed
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.table import TASKS, metric_named, task_named, tasks_with_metric
from evalcore.tasks.task import Conditions, is_baseline
from evalcore.tasks.uses import DEFAULT_USE, USES, use_named
from evalcore.verdict.agreement import Agreement, agreement_of
from evalcore.verdict.decision import DEFAULT_MARGIN, Decision
from evalcore.verdict.evidence import Evidence
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict

Tables = dict[tuple[str, str], tuple[ResultRow, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """``metrics`` holds the user's choice for a task, ``use`` their use and ``model`` their judge, if made.

    ``failures`` has the cause of each failed job, and ``serious`` the health check's grave news by candidate.
    ``grade`` gives the rows of a metric that ``rows`` lacks, such as one at another cutoff. ``given`` are the rows
    of scores that the user's own model got elsewhere: they have no cases, so they order candidates but decide nothing.
    """

    rows: tuple[ResultRow, ...]
    conditions: Conditions
    metrics: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    serious: dict[str, str] = field(default_factory=dict)
    known_models: MethodTable = field(default_factory=lambda: MODELS)
    grade: Callable[[str], Iterable[ResultRow]] = lambda metric: ()
    use: str | None = None
    margin: float = DEFAULT_MARGIN
    given: tuple[ResultRow, ...] = ()
    model: str | None = None
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def origins(self) -> Mapping[str, tuple[Origin | None, ...]]:
        return self.conditions.origins

    @property
    def leaks(self) -> list[str]:
        """The candidates that are set aside as having seen test events."""
        return list(self.conditions.leaked)

    @cached_property
    def tasks(self) -> list[str]:
        """Those in which a candidate has a score."""
        return [task for task in TASKS if any(not self.is_given_score(name) for name in self.methods(task))]

    def metric_of(self, task: str, metric: str | None = None) -> str:
        return metric_named(metric or self.metrics.get(task) or task_named(task).default_metric, task).name

    def table(self, task: str, method: str, metric: str | None = None) -> tuple[ResultRow, ...]:
        """Best candidate first and baselines last; empty until a candidate has this score."""
        if self.given and (task, method) == (self.given[0].task, self.given[0].method):
            return self.given
        metric = self.metric_of(task, metric)
        if metric not in self._by_metric:
            self._by_metric[metric] = _tables(self.grade(metric))
        return self._by_metric[metric].get((task, method), ())

    def scores(self, task: str) -> list[str]:
        """The methods that need no training, as far as some candidate has them."""
        return [name for name in SCORES.names(task) if self.table(task, name)]

    def models(self, task: str) -> list[str]:
        """The models that some candidate has a result of, retrained here or given by the user."""
        return [name for name in self.known_models.names(task) if self.table(task, name)]

    def methods(self, task: str) -> list[str]:
        return self.scores(task) + self.models(task)

    def method(self, task: str, name: str) -> Method:
        return MethodTable("score or model", [*SCORES, *self.known_models]).named(name, task)

    def is_builtin(self, name: str) -> bool:
        return name in MODELS.names() or name in SCORES.names()

    def is_given_score(self, name: str) -> bool:
        return bool(self.given) and self.given[0].method == name

    def uses(self, task: str) -> list[str]:
        """Those that this task's scores tell apart."""
        return [use for use in USES if any(score.use == use for score in SCORES.of(task))]

    def screening_score(self, task: str, use: str | None = None) -> str:
        """The score that draws up a use's shortlist, and decides until that is retrained."""
        use = use_named(use or self.use or DEFAULT_USE).name
        return next(score.name for score in SCORES.of(task) if score.use in (use, None))

    def confirming_model(self, task: str, use: str | None = None) -> Method | None:
        """The model that settles a use; None where the score is the thing itself."""
        return next(
            (model for model in MODELS.of(task) if model.use in (use or self.use or DEFAULT_USE, None)), None
        )

    def shortlist(self, task: str, metric: str | None = None, use: str | None = None) -> list[str]:
        """The candidates that could still win, given the noise and the score's own error."""
        rows = self.table(task, self.screening_score(task, use), metric)
        ruled_out = {row.candidate for row in rows if not row.contender}
        return [name for name in self.origins if name not in ruled_out]

    def verdicts_for(self, task: str, metric: str | None = None) -> list[Verdict]:
        """One for each model that all its contenders have, the first being the verdict; failing that, a score's.

        Once a use is chosen, its own verdict comes first, even if only other uses' models were retrained.
        """
        firm = self._firm_verdicts(task, metric)
        first = self.use_verdict(task, metric, self.use or DEFAULT_USE)
        asked = [verdict.method for verdict in firm if verdict.method in self.evidence.asked]
        if firm and not self.use and (first.provisional or (asked and first.method not in asked)):
            first = firm[0]
        if chosen := [verdict for verdict in firm if verdict.method == self.model]:
            first, firm = chosen[0], [first, *(verdict for verdict in firm if verdict.method != first.method)]
        elif not self.use and (aside := self.disagreement(task, metric)):
            first = replace(first, aside=f"{aside} Say which is yours (--use).")
        return [first, *(verdict for verdict in firm if verdict.method != first.method)]

    def use_verdict(self, task: str, metric: str | None, use: str, own: bool = True) -> Verdict:
        """By the user's ``own`` model, or by one of that use, if all contenders have it; or else by the use's score."""
        for verdict in self._firm_verdicts(task, metric):
            method = self.method(task, verdict.method)
            if method.use == use or (method.use is None and (own or method in MODELS)):
                return verdict
        scores = [
            name for name in (self.screening_score(task, use), *self.scores(task)) if self.table(task, name)
        ]
        return self.verdict_by(
            task, (scores or [name for name in self.models(task) if not self.is_given_score(name)])[0], metric
        )

    def use_verdicts(self, task: str, metric: str | None = None) -> dict[str, Verdict]:
        key = task, self.metric_of(task, metric)
        if key not in self._by_use:
            scored = [use for use in self.uses(task) if self.table(task, self.screening_score(task, use))]
            self._by_use[key] = {use: self.use_verdict(task, metric, use, own=False) for use in scored}
        return self._by_use[key]

    def disagreement(self, task: str, metric: str | None = None) -> str:
        """Says so if no candidate could be the best for every use; otherwise empty."""
        best = {use: verdict.contenders for use, verdict in self.use_verdicts(task, metric).items()}
        if not any(best.values()) or set.intersection(*map(set, best.values())):
            return ""
        leaders = "; ".join(f"{listed(names[:1])} leads for {use}" for use, names in best.items() if names)
        return f"The best depends on the use: {leaders}."

    def verdict_by(self, task: str, name: str, metric: str | None = None) -> Verdict:
        """What one score or model says, whoever it has judged."""
        method, rows = self.method(task, name), self.table(task, name, metric)
        present, leaked = {row.candidate for row in rows}, TASKS[task].leaks(self.conditions)[0]
        absent = [each for each in self.origins if each not in present and each not in leaked]
        shortlist = self.shortlist(task, metric, method.use) if absent else []
        provisional = method in SCORES and not method.exact
        if method in SCORES:
            how = name if method.exact else f"the {name} score alone"
        else:
            how = f"retraining {name}" if method.fit else method.title
        verdict = Verdict(
            rows,
            provisional,
            method.seeded,
            how,
            screened=tuple(each for each in absent if each not in shortlist),
            untested=tuple(each for each in absent if each in shortlist),
            leaked=tuple(leaked),
            objection=TASKS[task].objection(self.conditions),
            current=self.conditions.current,
            current_margin=self.margin,
            given=not method.fit,
            unsure=tuple(TASKS[task].leaks(self.conditions)[1]),
        )
        return replace(verdict, lacking=partial(self.evidence.lacks, self, verdict))

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for task in self.tasks for verdict in self.verdicts_for(task)]

    def verdict(self, task: str | None = None, metric: str | None = None) -> Verdict:
        return self.verdicts_for(self.task_for(task, metric), metric)[0]

    def decision(self, task: str | None = None, metric: str | None = None) -> Decision | None:
        """Switch, stay or cannot tell. None without a current candidate.

        The default task is the only one whose metric the user chose, or whose models they named, or else the first.
        """
        verdict = self.verdict(task or (None if metric else self._deciding_task), metric)
        if verdict.current and not verdict.decision:
            return Decision(verdict.current, (), self.margin, lacking=verdict.lacking)
        return verdict.decision

    @property
    def _deciding_task(self) -> str | None:
        asked = {judge.task for judge in self.evidence.unfinished if self.evidence.was_asked(judge)}
        tasks = set(self.metrics) or asked.intersection(self.tasks)
        return tasks.pop() if len(tasks) == 1 else None

    def agreement(
        self,
        task: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        kernel: str | None = None,
    ) -> Agreement | None:
        """How well the score ``kernel`` (default: that of the model's use) predicted a model (default: the first).

        None before retraining.
        """
        task = self.task_for(task, metric, model)
        if not (model := model or next(iter(self.models(task)), None)):
            return None
        score = SCORES.named(kernel or self.screening_score(task, self.method(task, model).use), task).name
        return agreement_of(self.table(task, score, metric), self.table(task, model, metric))

    def task_for(self, task: str | None, metric: str | None = None, method: str | None = None) -> str:
        """The task named, or else the one that a metric or model implies, or else the first."""
        implied = (
            sorted(tasks_with_metric(metric), key=lambda name: name not in self.tasks)[:1] if metric else []
        )
        if method and method not in SCORES.names():
            implied.append(self.known_models.named(method).task)
        task = task or next(iter(implied + self.tasks), None)
        if task not in self.tasks:
            raise InputError(
                f"There are no scores for the task {task!r}. There are for: {', '.join(self.tasks)}."
            )
        return task

    def _firm_verdicts(self, task: str, metric: str | None) -> list[Verdict]:
        key = task, self.metric_of(task, metric)
        if key not in self._firm:
            names = [name for name in self.models(task) if not self.is_given_score(name)]
            names.sort(key=lambda name: self.evidence.precedence(self.method(task, name)))
            verdicts = [self.verdict_by(task, name, metric) for name in names]
            self._firm[key] = [verdict for verdict in verdicts if self._is_firm(verdict)]
        return self._firm[key]

    def _is_firm(self, verdict: Verdict) -> bool:
        method = self.method(verdict.task, verdict.method)
        if not method.fit:  # The user cannot be asked to rank more: two candidates make a comparison.
            return len(verdict.candidates) > 1 or not verdict.untested or bool(verdict.decision)
        scored = {
            row.candidate for row in self.table(verdict.task, self.screening_score(verdict.task, method.use))
        }
        lacks_current = verdict.current in scored and not verdict.row(verdict.current or "")
        return not scored.intersection(verdict.untested) and not lacks_current

    @cached_property
    def _firm(self) -> dict[tuple[str, str], list[Verdict]]:
        return {}

    @cached_property
    def _by_use(self) -> dict[tuple[str, str], dict[str, Verdict]]:
        return {}

    @cached_property
    def _by_metric(self) -> dict[str, Tables]:
        metrics = {row.metric for row in self.rows}
        return {metric: _tables(row for row in self.rows if row.metric == metric) for metric in metrics}


def _tables(rows: Iterable[ResultRow]) -> Tables:
    tables: dict[tuple[str, str], list[ResultRow]] = {}
    for row in rows:
        tables.setdefault((row.task, row.method), []).append(row)
    return {key: tuple(table) for key, table in tables.items() if not is_baseline(table[0].candidate)}
