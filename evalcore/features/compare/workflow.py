"""Comparing candidates: score all without training, then retrain some or all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.domain.wording import comma_list, counted, listed
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.own.models import remember_models
from evalcore.features.compare.own.results import external_results
from evalcore.features.compare.plan import MOST_SEEDS, Plan, all_jobs, plan_of
from evalcore.features.compare.snapshot import Snapshot
from evalcore.features.health.checkup import health_checks
from evalcore.jobs import Job, JobStatus, Study
from evalcore.metrics.correction import require_clip
from evalcore.scores import DEFAULT_ALPHA, require_alpha
from evalcore.study.settings import warn
from evalcore.study.workflow import Work, Workflow, part_of
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS, tasks_with_metric
from evalcore.tasks.uses import TWO_TOWER, use_named
from evalcore.verdict.caveats import failure_notes
from evalcore.verdict.decision import DEFAULT_MARGIN, require_margin


@dataclass(frozen=True, kw_only=True)
class Compare(Workflow[Comparison]):
    """``names`` are the candidates; without them it is the whole study, with all that was ever retrained.

    ``metrics`` holds the verdict's metric by task, and ``clip`` turns on the popularity correction. ``models`` are
    retrained ``seeds`` times on each run of every candidate, or of the ``shortlist``. Without a
    ``use`` or a ``current`` candidate, the study's are taken; an empty ``current`` is none.
    ``model`` picks the verdict among those of several models. To ``confirm`` is to retrain best first, and only
    while that could improve the pick by the ``margin``; without ``models`` it takes the use's.
    """

    names: Sequence[str] | None = None
    metrics: Mapping[str, str] = field(default_factory=dict)
    alpha: float = DEFAULT_ALPHA
    clip: float | None = None
    models: Sequence[Method] = ()
    seeds: int = 1
    shortlist: bool = False
    confirm: bool = False
    use: str | None = None
    current: str | None = None
    margin: float = DEFAULT_MARGIN
    model: str | None = None

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        require_margin(self.margin)
        if self.use:
            use_named(self.use)
        if self.clip is not None:
            require_clip(self.clip)
        if not 1 <= self.seeds <= MOST_SEEDS:
            raise InputError(f"seeds is {self.seeds}. Use a whole number from 1 to {MOST_SEEDS}.")

    def require_candidates(self, study: Study, given: Any) -> None:
        if given is None and not study.candidates:
            raise InputError(
                "There is nothing to compare. Give one file, or one folder of runs, for each candidate."
            )

    def require_data(self, study: Study) -> None:
        """Refuse data that allows no task, or no task of a model or metric that was asked for."""
        possible = {name for name, task in TASKS.items() if task.is_possible(study)}
        if not possible:
            needs = ", or ".join(f"{task.needs} to {task.title.lower()}" for task in TASKS.values())
            raise InputError(f"There is no task to compare on. Give {needs}.")
        use = self.use or study.note("use")
        if use == TWO_TOWER and study.log and not self._has_users(study):
            raise InputError(
                f"The use {use} needs user vectors, and no candidate has any. Give them with --user-vectors "
                "NAME=FILE, or choose another use (--use)."
            )
        asked = {model.name: [model.task] for model in self.models}
        for name, tasks in (
            asked | {name: tasks_with_metric(name) for name in self.metrics.values()}
        ).items():
            if possible.isdisjoint(tasks):
                needs = " or ".join(TASKS[task].needs for task in tasks)
                raise InputError(f"{name} needs {needs}. Give one, or leave {name} out.")

    def tasks(self, study: Study) -> list[str]:
        """Return the tasks that the study's data allows."""
        return list(self._plan(study).tasks)

    def scoring(self, study: Study, tasks: Iterable[str] | None = None, use: str | None = None) -> Work:
        """Return the scores, which need no training."""
        plan = self._plan(study)
        external = all_jobs(*external_results(study, plan).jobs.values())
        return Work(study, [*plan.score_jobs(tasks, use), *external])

    def checking(self, study: Study) -> Work:
        """Return the health checks, whose serious findings a verdict passes on."""
        return Work(study, health_checks(study, self._plan(study).candidates))

    def retraining(self, study: Study, scored: Comparison | None = None) -> Work:
        """Return the fits. The shortlist is that of ``scored``, or else of the scores so far."""
        return Work(study, self._retrain_jobs(study, scored))

    def retrain(self, study: Study, scored: Comparison | None = None) -> None:
        """Start the retraining in the background."""
        remember_models(study, self.models)
        self.retraining(study, scored).start(retry=True)

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [*self._score_jobs(study), *self._retrain_jobs(study)]

    def result(self, study: Study) -> Comparison:
        seeds = None if self.names is None else dict.fromkeys(self.models, self.seeds)
        use, current = self.remembered(study)
        current = current if self.current is None else self.current
        snapshot = Snapshot(study, self._plan(study), self.clip, seeds, current, self.models)
        metrics = {task: name for task, name in self.metrics.items() if task in snapshot.plan.tasks}
        use = use if self.use is None else self.use or None
        use = None if use == TWO_TOWER and not self._has_users(study) else use
        return Comparison.of(snapshot, metrics=metrics, use=use, margin=self.margin, model=self.model)

    @staticmethod
    def remembered(study: Study) -> tuple[str | None, str | None]:
        """Return the study's use and current candidate."""
        return study.note("use"), study.note("current")

    def remember(self, study: Study) -> None:
        """Keep the use and the current candidate with the study."""
        if self.current and self.current not in (names := list(study.candidates)):
            raise InputError(
                f"The current candidate {self.current!r} is not among {listed(names, 9)}. Name one of them."
            )
        for name, value in (("use", self.use), ("current", self.current)):
            if value is not None and not study.read_only and study.note(name) != (value or None):
                study.set_note(name, value or None)

    def run(self, study: Study, progress: Progress = silent) -> Comparison:
        """A job that fails leaves the others standing, and is among the result's ``failures``."""
        self.remember(study)
        middle = 0.2 if self.models or self.confirm else 1.0
        study.run(self._score_jobs(study), part_of(progress, 0, middle))
        scored = replace(self, models=()).result(study)
        if not scored.tasks:
            raise InputError(" ".join(failure_notes(scored.failures)))
        if self.confirm and not self.models:
            return self._confirm_usual(study, scored, part_of(progress, middle, 1))
        if not self.models:
            return scored
        if self.confirm:
            return self.confirm_rounds(study, part_of(progress, middle, 1), study.run)
        remember_models(study, self.models)
        study.run(self._retrain_jobs(study, scored), part_of(progress, middle, 1))
        return self.result(study)

    def confirming(self, comparison: Comparison) -> list[Work]:
        """Return the rounds of fits that confirming takes as things stand: one a candidate, and the baselines last."""
        study, plan = comparison.snapshot.study, comparison.snapshot.plan
        rounds: list[list[Job[Any]]] = []
        baselines: list[Job[Any]] = []
        for model in self.models:
            names = comparison.to_confirm(model)
            if self.shortlist:
                names = list(dict.fromkeys([*names, *comparison.shortlist(model.task, use=model.use)]))
            names += [row.candidate for row in comparison.table(model.task, model.name) if row.contender]
            jobs = plan.jobs_of(model, self.seeds, names)
            own = [jobs.pop(name) for name in dict.fromkeys(names) if name in plan.candidates]
            rounds += [[job for seeds in runs for job in seeds] for runs in own]
            baselines += all_jobs(jobs) if own else []
        return [Work(study, jobs) for jobs in (*rounds, baselines)]

    def confirm_rounds(
        self,
        study: Study,
        progress: Progress,
        finish: Callable[[Sequence[Job[Any]], Progress], Sequence[JobStatus]],
    ) -> Comparison:
        """Have ``finish`` run one round after another, until none is left or a fit is cancelled.

        A fit is tried once. If it fails, its candidate stays unconfirmed, and the others go on.
        """
        remember_models(study, self.models)
        tried: set[str] = set()
        share = 0.0
        while True:
            found = self.result(study)
            rounds = [
                [job for job in work.unfinished if job.key not in tried] for work in self.confirming(found)
            ]
            if not (left := [job for jobs in rounds for job in jobs]):
                return found
            jobs = next(filter(None, rounds))
            tried |= {job.key for job in jobs}
            start, share = share, share + (1 - share) * len(jobs) / len(left)
            note = ", ".join(
                filter(None, [f"{counted(len(left), 'fit')} left", Work(study, left).time_left()])
            )
            ended = finish(jobs, _noting(part_of(progress, start, share), note))
            if any(status.state == "cancelled" for status in ended):
                return self.result(study)

    def _confirm_usual(self, study: Study, scored: Comparison, progress: Progress) -> Comparison:
        """Confirm each task by the model of the use."""
        models = {task: scored.confirming_model(task) for task in scored.tasks}
        for task in (task for task, model in models.items() if not model):
            warn(f"There is nothing to confirm for {task}: {scored.screening_score(task)} is the use itself.")
        usual = replace(self, models=list(filter(None, models.values())))
        return usual.confirm_rounds(study, progress, study.run)

    def _has_users(self, study: Study) -> bool:
        return any(candidate.has("users") for candidate in self._plan(study).candidates.values())

    def _plan(self, study: Study) -> Plan:
        return plan_of(study, self.alpha, self.names)

    def _score_jobs(self, study: Study) -> list[Job[Any]]:
        return [*self.scoring(study).jobs, *self.checking(study).jobs]

    def _retrain_jobs(self, study: Study, scored: Comparison | None = None) -> list[Job[Any]]:
        plan = self._plan(study)
        if not self.shortlist:
            return plan.retrain_jobs(self.models, self.seeds)
        scored, jobs = scored or self.result(study), []
        for model in self.models:
            # The current candidate is the yardstick, so it is retrained even if it cannot win.
            names = [*scored.shortlist(model.task, use=model.use), scored.conditions.current or ""]
            jobs += plan.retrain_jobs([model], self.seeds, names)
        return jobs


def _noting(progress: Progress, note: str) -> Progress:
    return lambda share, step: progress(share, f"{step} ({note})")


def metrics_named(names: str | Sequence[str]) -> dict[str, str]:
    """Return the chosen metric of each task. A name counts for every task that has it."""
    chosen: dict[str, str] = {}
    for name in comma_list(names):
        for task in tasks_with_metric(metric := name.lower()):
            if (other := chosen.setdefault(task, metric)) != metric:
                raise InputError(
                    f"A verdict goes by one metric, not by both {other} and {metric}. Name one for each task."
                )
    return chosen
