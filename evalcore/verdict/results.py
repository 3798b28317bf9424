"""All the scores of a study's candidates, and the choice of the score or model that gives the verdict."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from evalcore.domain import InputError, Origin
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks.inputs import LOG
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.table import TASKS, metric_named, task_named, tasks_with_metric
from evalcore.tasks.task import Conditions, is_baseline
from evalcore.tasks.uses import DEFAULT_USE, USES, use_named
from evalcore.verdict.agreement import Agreement, agreement_of
from evalcore.verdict.brief import Brief
from evalcore.verdict.conclusion import worth_confirming
from evalcore.verdict.decision import DEFAULT_MARGIN, Decision
from evalcore.verdict.evidence import Evidence
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict


class TableKey(NamedTuple):
    """The three names that pick out one table of scores."""

    task: str
    metric: str
    method: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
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
    item_bytes: Mapping[str, int] = field(default_factory=dict)
    # A comparison has the figures.
    _draw: ClassVar[Any] = None
    plot_agreement: ClassVar[Any] = None

    @property
    def origins(self) -> Mapping[str, tuple[Origin | None, ...]]:
        return self.conditions.origins

    @property
    def leaks(self) -> list[str]:
        """The candidates that are set aside as having seen test events."""
        return list(self.conditions.leaked)

    @cached_property
    def tasks(self) -> list[str]:
        """The tasks in which at least one candidate has a score."""
        return [task for task in TASKS if any(not self.is_given_score(name) for name in self.methods(task))]

    def metric_of(self, task: str, metric: str | None = None) -> str:
        return metric_named(metric or self.metrics.get(task) or task_named(task).default_metric, task).name

    def table(self, task: str, method: str, metric: str | None = None) -> tuple[ResultRow, ...]:
        """Return the rows, best candidate first and baselines last. There are none until a candidate has a score."""
        if self.given and (task, method) == (self.given[0].task, self.given[0].method):
            return self.given
        metric = self.metric_of(task, metric)
        if metric not in self._by_metric:
            self._by_metric[metric] = _tables(self.grade(metric))
        return self._by_metric[metric].get(TableKey(task, metric, method), ())

    def table_key(self, task: str | None, metric: str | None, method: str | None) -> TableKey:
        """Fill in whatever is left out from the verdict, and refuse a method that has no scores."""
        verdict = self.verdict(task, metric)
        if method and method not in (known := self.methods(verdict.task)):
            raise InputError(
                f"There are no {method} scores for {verdict.task}. There are: {', '.join(known)}."
            )
        return TableKey(verdict.task, verdict.metric, method or verdict.method)

    def scores(self, task: str) -> list[str]:
        """Return the methods that need no training, as far as some candidate has them."""
        return [name for name in SCORES.names(task) if self.table(task, name)]

    def models(self, task: str) -> list[str]:
        """Return the models that some candidate has a result of, retrained here or given by the user."""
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
        """Return the uses that this task's scores tell apart."""
        scores = [each for each in SCORES.of(task) if not each.needs_users or self.table(task, each.name)]
        return [use for use in USES if any(score.use == use for score in scores)]

    def screening_score(self, task: str, use: str | None = None) -> str:
        """Return the score that draws up a use's shortlist, and decides until that is retrained."""
        use = use_named(use or self.use or DEFAULT_USE).name
        scores = [score for score in SCORES.of(task) if score.use in (use, None)]
        return TASKS[task].deciding(scores, self.conditions).name

    def confirming_model(self, task: str, use: str | None = None) -> Method | None:
        """Return the model that settles a use, or None where the score is the thing itself."""
        return next(
            (model for model in MODELS.of(task) if model.use in (use or self.use or DEFAULT_USE, None)), None
        )

    def shortlist(self, task: str, metric: str | None = None, use: str | None = None) -> list[str]:
        """Return the candidates that could still win, given the noise and the score's own error."""
        rows = self.table(task, self.screening_score(task, use), metric)
        ruled_out = {row.candidate for row in rows if not row.contender}
        return [name for name in self.origins if name not in ruled_out]

    def to_confirm(self, model: Method) -> list[str]:
        """Return the candidates that confirming by this model takes as things stand, retrained or not."""
        task = model.task
        if not self.table(task, score := self.screening_score(task, model.use)):
            return []
        fits = self.verdict_by(task, model.name) if self.table(task, model.name) else None
        verdict = replace(self.verdict_by(task, score), partly_retrained=fits)
        return worth_confirming(verdict, verdict.conclusion.pick)

    def verdicts_for(self, task: str, metric: str | None = None) -> list[Verdict]:
        """Return the task's verdict, and then those of the other models that have judged all their contenders.

        Once a use is chosen, its own verdict comes first, even if only other uses' models were retrained.
        """
        complete = list(filter(self._is_complete, self._model_verdicts(task, metric)))
        first = self.use_verdict(task, metric, self.use or DEFAULT_USE)
        asked = [verdict.method for verdict in complete if verdict.method in self.evidence.asked]
        if complete and not self.use and (first.provisional or (asked and first.method not in asked)):
            first = complete[0]
        found = {verdict.method: verdict for verdict in (first, *complete)}
        chosen = next((verdict for verdict in complete if verdict.method == self.model), None)
        first = found.pop((chosen or first).method)
        use = self.use or (chosen.judge.use if chosen else None)
        leaders = {} if chosen and not use else self._use_leaders(task, metric)
        return [replace(first, use_leaders=leaders, chosen_use=use), *found.values()]

    def use_verdict(self, task: str, metric: str | None, use: str, own: bool = True) -> Verdict:
        """Go by the user's ``own`` model or one of that use, if all contenders have it, or else by the use's score."""
        models = [
            verdict
            for verdict in self._model_verdicts(task, metric)
            if verdict.judge.use == use or (verdict.judge.use is None and (own or verdict.judge in MODELS))
        ]
        if complete := next(filter(self._is_complete, models), None):
            return complete
        names = (self.screening_score(task, use), *self.scores(task), *self.models(task))
        name = next(name for name in names if self.table(task, name) and not self.is_given_score(name))
        verdict = self.verdict_by(task, name, metric)
        begun = (each for each in models if verdict.provisional and len(each.fair) > 1)
        return replace(verdict, partly_retrained=next(begun, None))

    def use_verdicts(self, task: str, metric: str | None = None) -> dict[str, Verdict]:
        key = task, self.metric_of(task, metric)
        if key not in self._by_use:
            scored = [use for use in self.uses(task) if self.table(task, self.screening_score(task, use))]
            self._by_use[key] = {use: self.use_verdict(task, metric, use, own=False) for use in scored}
        return self._by_use[key]

    def verdict_by(self, task: str, name: str, metric: str | None = None) -> Verdict:
        """Return what one score or model says, whoever it has judged."""
        judge, rows, conditions = self.method(task, name), self.table(task, name, metric), self.conditions
        present, (leaked, unsure) = {row.candidate for row in rows}, TASKS[task].leaks(conditions)
        absent = [each for each in self.origins if each not in present and each not in leaked]
        shortlist = self.shortlist(task, metric, judge.use) if absent else []
        checked = set(leaked).intersection(conditions.leaked).difference(conditions.declared)
        confirming = self.confirming_model(task, judge.use)
        return Verdict(
            rows=rows,
            plain_rows=self.table(task, name, TASKS[task].plain_metric),
            judge=judge,
            provisional=judge in SCORES and not judge.exact,
            confirming_model=confirming.name if confirming else "",
            screened=tuple(each for each in absent if each not in shortlist),
            untested=tuple(each for each in absent if each in shortlist),
            leaked=tuple(leaked),
            leak_is_inferred=any(not all(self.origins[each]) for each in checked),
            unsure=tuple(unsure),
            objection=TASKS[task].objection(conditions),
            by_visit=conditions.protocol.by_visit and LOG in TASKS[task].inputs,
            item_bytes=self.item_bytes,
            current=conditions.current,
            current_margin=self.margin,
            lacking=partial(self.evidence.lacks, self),
            draw=self._draw,
        )

    def fused(self, verdict: Verdict) -> Verdict | None:
        """Return what the same candidates do when they are fused with a baseline, where that was tested."""
        task, metric = verdict.task, verdict.metric
        names = [score.name for score in SCORES.of(task) if score.fused_with and self.table(task, score.name)]
        return self.verdict_by(task, names[0], metric) if names and not verdict.given else None

    def verdict_on(self, key: TableKey) -> Verdict:
        return self.verdict_by(key.task, key.method, key.metric)

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for task in self.tasks for verdict in self.verdicts_for(task)]

    def verdict(self, task: str | None = None, metric: str | None = None) -> Verdict:
        return self.verdicts_for(self.task_for(task, metric), metric)[0]

    def brief(self, task: str | None = None, metric: str | None = None) -> Brief:
        """Return the verdict in plain words."""
        return Brief(self, self.verdict(task, metric))

    def decision(self, task: str | None = None, metric: str | None = None) -> Decision | None:
        """Say whether to switch or stay. There is no decision without a current candidate.

        The default task is the only one whose metric the user chose, or whose models they named, or else the first.
        """
        return self.verdict(task or (None if metric else self._deciding_task), metric).decision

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
        """Say how well the score ``kernel`` predicted a model, or return None before retraining.

        The defaults are the first model, and the score of its use.
        """
        task = self.task_for(task, metric, model)
        if not (model := model or next(iter(self.models(task)), None)):
            return None
        score = SCORES.named(kernel or self.screening_score(task, self.method(task, model).use), task).name
        if found := agreement_of(self.table(task, score, metric), self.table(task, model, metric)):
            # It is no field, since the fields are the JSON.
            vars(found)["plot"] = lambda: self.plot_agreement(task, metric, model, score)
        return found

    def task_for(self, task: str | None, metric: str | None = None, method: str | None = None) -> str:
        """Return the task named, or else the one that a metric or model implies, or else the first."""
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

    def _use_leaders(self, task: str, metric: str | None) -> dict[str, str]:
        """Return each use's leader if no candidate could be the best for every use, and otherwise nothing."""
        # A use that has scored only some of the candidates has no leader yet.
        best = {
            use: each.contenders for use, each in self.use_verdicts(task, metric).items() if not each.untested
        }
        if not best or set.intersection(*map(set, best.values())):
            return {}
        return {use: names[0] for use, names in best.items() if names}

    def _model_verdicts(self, task: str, metric: str | None) -> list[Verdict]:
        """Return every model's verdict, the one with the first claim to decide first."""
        key = task, self.metric_of(task, metric)
        if key not in self._by_model:
            names = [name for name in self.models(task) if not self.is_given_score(name)]
            verdicts = [self.verdict_by(task, name, metric) for name in names]
            self._by_model[key] = sorted(
                verdicts, key=lambda verdict: self.evidence.precedence(verdict.judge)
            )
        return self._by_model[key]

    def _is_complete(self, verdict: Verdict) -> bool:
        """Say whether a model has judged enough of the candidates to decide."""
        has_current = verdict.row(verdict.current or "") is not None
        if verdict.given:  # The user cannot be asked to rank more: two candidates make a comparison.
            return len(verdict.candidates) > 1 or not verdict.untested or has_current
        score = self.screening_score(verdict.task, verdict.judge.use)
        scored = {row.candidate for row in self.table(verdict.task, score)}
        return not scored.intersection(verdict.untested) and (has_current or verdict.current not in scored)

    @cached_property
    def _by_model(self) -> dict[tuple[str, str], list[Verdict]]:
        return {}

    @cached_property
    def _by_use(self) -> dict[tuple[str, str], dict[str, Verdict]]:
        return {}

    @cached_property
    def _by_metric(self) -> dict[str, dict[TableKey, tuple[ResultRow, ...]]]:
        metrics = {row.metric for row in self.rows}
        return {metric: _tables(row for row in self.rows if row.metric == metric) for metric in metrics}


def _tables(rows: Iterable[ResultRow]) -> dict[TableKey, tuple[ResultRow, ...]]:
    tables: dict[TableKey, list[ResultRow]] = {}
    for row in rows:
        tables.setdefault(TableKey(row.task, row.metric, row.method), []).append(row)
    return {key: tuple(table) for key, table in tables.items() if not is_baseline(table[0].candidate)}
