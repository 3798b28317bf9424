"""A plan's jobs at one moment, and the tables that follow. Those are stored, so that a study opens at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any

from evalcore.domain.digest import digest_of
from evalcore.domain.wording import listed
from evalcore.features.compare.own.models import known_models
from evalcore.features.compare.own.results import external_results
from evalcore.features.compare.plan import JobsByCandidate, Plan, all_jobs, random_name, random_width
from evalcore.features.health.leaks import leak_states
from evalcore.jobs import Job, Study
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.scores.errors import measured_error, measured_lift_error, measured_stray
from evalcore.store.memory import RESULTS
from evalcore.study.workflow import Work
from evalcore.tasks.jobs import RANDOM_DIM
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.table import TASKS, metrics_of
from evalcore.tasks.task import RANDOM, Conditions, is_random
from evalcore.verdict.evidence import Evidence
from evalcore.verdict.rows import ROWS_FORMAT, Contest, ResultRow, method_rows
from evalcore.verdict.scoreboard import Outcomes


class _Unreadable(Exception):
    """A result that counted as done could not be read."""


class Snapshot:
    """The state of a plan's jobs at one moment, and the tables of those that are done.

    ``seeds`` gives the retrained models to look at and the number of seeds of each; the default is all that
    the study was ever asked for. ``asked`` are those named just now. ``clip`` turns on the popularity correction.
    """

    def __init__(
        self,
        study: Study,
        plan: Plan,
        clip: float | None = None,
        seeds: Mapping[Method, int] | None = None,
        current: str | None = None,
        asked: Sequence[Method] = (),
    ) -> None:
        self.study, self.plan, self.external = study, plan, external_results(study, plan)
        models = {model.name: model for model in (*known_models(study), *(seeds or ()), *asked)}
        self.seeds = plan.seeds_asked_for(study, list(models.values())) if seeds is None else seeds
        self.models = MethodTable("model", [*models.values(), *self.external.methods])
        cases = {task: study.result(job) for task, job in plan.cases.items()}
        self.jobs = {
            method: self._jobs_of(method, self.seeds.get(method, 1))
            for task in cases
            if cases[task] is not None
            for method in (*plan.scores(task), *filter(self.seeds.get, self.models.of(task)))
        }
        self.jobs |= {method: each for method, each in self.external.jobs.items() if cases.get(method.task)}
        jobs = [*plan.cases.values(), *all_jobs(*self.jobs.values())]
        self.statuses = {status.key: status for status in study.status(jobs)}
        self.failures = {
            job.label: status.error or ""
            for job in jobs
            if (status := self.statuses[job.key]).state == "failed"
        }
        # A model of the user's own still has a say when new inputs have left it with no job.
        judges = [*self.jobs, *(model for model in self.seeds if model not in MODELS), *asked]
        self.evidence = Evidence(
            tuple(model.name for model in asked),
            {judge: self._unfinished(judge) for judge in judges},
            self.external.rankings.lacks,
        )

        self.conditions = self._conditions(cases, clip, current)

    @cached_property
    def key(self) -> str:
        """Return a digest that changes whenever anything that follows from this snapshot could."""
        done = [key for key, status in self.statuses.items() if status.state == "done"]
        terms = self.conditions.clip, self.conditions.current, self.conditions.leaked, self.conditions.unsure
        return digest_of(self.study.digest, terms, self.models.names(), self.external.key, done)

    def rows(self) -> list[ResultRow]:
        """Return the rows under the metrics that every comparison reports."""
        return [row for method in self.jobs for row in self._rows(method, metrics_of(method.task))]

    def rows_under(self, metric: str) -> list[ResultRow]:
        """Return the rows under a metric, in every task that has one of this name."""
        methods = [method for method in self.jobs if TASKS[method.task].metrics.find(metric)]
        return [row for method in methods for row in self._rows(method, (metric,))]

    def outcomes(self, method: Method) -> Outcomes:
        return _pruned(self._finished(method), self.study.result)

    def retraining(self) -> Work:
        """Return every retraining that was ever started, to follow or to try again."""
        by_method = [by_candidate for method, by_candidate in self.jobs.items() if method in self.seeds]
        jobs = {job.key: job for job in all_jobs(*by_method) if not job.quick}
        return Work(self.study, [job for key, job in jobs.items() if self.statuses[key].state != "new"])

    def contest(self, method: Method, metrics: Sequence[str]) -> Contest:
        """Return all that a method's table depends on besides its outcomes."""
        stands_in = method in SCORES and not method.exact
        # The benchmark weighs all cases alike, so it says nothing of a corrected metric.
        weighted = TASKS[method.task].can_weigh and self.conditions.clip is not None
        errors = {
            name: (None if weighted else measured_error(method, name)) if stands_in else 0.0
            for name in metrics
        }
        # The user's own model, like an exact score, is what will be served.
        ours = stands_in or method in MODELS
        strays = {name: None if weighted else measured_stray(method, name) for name in metrics if ours}
        finished = self._finished(method)
        random = {name: random_name(ref.dim) for name, ref in self.plan.candidates.items()}
        leaked = list(TASKS[method.task].leaks(self.conditions)[0])
        return Contest(
            errors,
            {name: own for name, own in random.items() if own in finished},
            leaked,
            self.conditions.current,
            strays,
            {name: measured_lift_error(method, name) for name in metrics if stands_in},
        )

    def _conditions(self, cases: Mapping[str, Any], clip: float | None, current: str | None) -> Conditions:
        study, plan = self.study, self.plan
        leaks = leak_states(study, plan.candidates)
        return Conditions(
            {name: tuple(run.origin for run in ref.runs) for name, ref in plan.candidates.items()},
            cases=cases,
            context={
                task: jobs.context(study) for task, jobs in plan.tasks.items() if cases[task] is not None
            },
            inputs=[kind for task in TASKS.values() for kind in task.readable if kind.is_in(study)],
            protocol=plan.protocol,
            clip=clip,
            current=current if current in plan.candidates else None,
            leaked={name: leak.reason for name, leak in leaks.items() if leak.state == "leaked"},
            unsure=[name for name, leak in leaks.items() if leak.state == "unknown"],
            declared=[name for name, leak in leaks.items() if leak.declared],
            with_users=[name for name, ref in plan.candidates.items() if ref.has("users")],
            notes={method.name: self._baseline_notes(method) for method in self.jobs if method in self.seeds}
            | {"": self.external.notes},
        )

    def _jobs_of(self, method: Method, seeds: int) -> JobsByCandidate:
        by_candidate = self.plan.jobs_of(method, seeds)
        if method not in SCORES and (name := random_name(RANDOM_DIM)) not in by_candidate:
            # Studies of version 0.1.0 hold retrained random vectors of this one width.
            by_candidate[name] = [
                [self.plan.job(method, name, seed=seed) for seed in range(seeds if method.seeded else 1)]
            ]
        return by_candidate

    def _unfinished(self, method: Method) -> list[str]:
        """Return the candidates with a run that has no result, or with a job that was started and is not done."""

        def finished(seeds: Sequence[Job[Any]]) -> bool:
            return {self.statuses[job.key].state for job in seeds} - {"new"} == {"done"}

        by_candidate = self.jobs.get(method, {})
        return [name for name in self.plan.candidates if not all(map(finished, by_candidate.get(name, [[]])))]

    def _done(self, method: Method) -> JobsByCandidate:
        return _pruned(
            self.jobs.get(method, {}), lambda job: job if self.statuses[job.key].state == "done" else None
        )

    def _finished(self, method: Method) -> JobsByCandidate:
        """Return the jobs that are done, with the widest random vectors under their plain name."""
        done = self._done(method)
        widest = max(filter(is_random, done), key=random_width, default=None)
        return {RANDOM if name == widest else name: runs for name, runs in done.items()}

    def _baseline_notes(self, method: Method) -> list[str]:
        done, candidates = self._done(method), self.plan.candidates
        if lacking := [
            name for name in done if name in candidates and random_name(candidates[name].dim) not in done
        ]:
            return [
                f"{listed(lacking)}: {method.phrase} has not scored random vectors of that width. Retrain to add it."
            ]
        return []

    def _rows(self, method: Method, metrics: Sequence[str]) -> list[ResultRow]:
        """Return a method's table from memory or from the study, or else grade its outcomes."""
        finished = self._finished(method)
        if not finished.keys() & self.plan.candidates.keys():
            return []
        contest, jobs = self.contest(method, metrics), _pruned(finished, lambda job: job.key)
        key = digest_of("rows", ROWS_FORMAT, method.name, vars(contest), self.conditions.clip, jobs)
        key += TASKS[method.task].grading_key(self.conditions)

        def graded() -> list[ResultRow]:
            grader = TASKS[method.task].grader(self.conditions)
            return method_rows(grader, method, contest, self.outcomes(method))

        def to_store() -> list[dict[str, Any]]:
            if any(self.study.result(job) is None for job in all_jobs(finished)):
                raise _Unreadable
            return [asdict(row) for row in graded()]

        def stored() -> list[ResultRow]:
            return [ResultRow.from_json(fields) for fields in self.study.remember(key, to_store)]

        # A table that is still growing is not worth a place on disk.
        growing = any(self.statuses[job.key].active for job in all_jobs(self.jobs[method]))
        with suppress(_Unreadable):
            return RESULTS.get((self.study.files.scope, key, growing), graded if growing else stored)
        return graded()


def _pruned(by_candidate: JobsByCandidate, value_of: Any) -> dict[str, list[list[Any]]]:
    """Return the jobs' values, less those that are None and the runs and candidates that this leaves empty."""
    pruned = {}
    for name, runs in by_candidate.items():
        values = [[value for job in seeds if (value := value_of(job)) is not None] for seeds in runs]
        if any(values):
            pruned[name] = [seeds for seeds in values if seeds]
    return pruned
