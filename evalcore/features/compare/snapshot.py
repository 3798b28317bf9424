"""A plan's jobs at one moment, and the tables that follow. Those are stored, so that a study opens at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any

from evalcore.domain.digest import digest_of
from evalcore.domain.wording import listed
from evalcore.features.compare.own.models import known_models
from evalcore.features.compare.own.results import given_results
from evalcore.features.compare.plan import MOST_SEEDS, Grid, Plan, flat, random_name, random_width
from evalcore.features.health.leaks import leak_states
from evalcore.jobs import Job, Study
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.scores.errors import measured_error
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
    """``seeds`` gives the retrained models to look at and the number of seeds of each; the default is all that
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
        self.study, self.plan, self.given = study, plan, given_results(study, plan)
        models = {model.name: model for model in (*known_models(study), *(seeds or ()), *asked)}
        self.seeds = self._seeds_asked_for(list(models.values())) if seeds is None else seeds
        self.models = MethodTable("model", [*models.values(), *self.given.methods])
        cases = {task: study.result(job) for task, job in plan.cases.items()}
        self.grids = {
            method: self._grid(method, self.seeds.get(method, 1))
            for task in cases
            if cases[task] is not None
            for method in (*SCORES.of(task), *filter(self.seeds.get, self.models.of(task)))
        }
        self.grids |= {method: grid for method, grid in self.given.grids.items() if cases.get(method.task)}
        jobs = [*plan.cases.values(), *(job for grid in self.grids.values() for job in flat(grid))]
        self.statuses = {status.key: status for status in study.status(jobs)}
        self.failures = {
            job.label: status.error or ""
            for job in jobs
            if (status := self.statuses[job.key]).state == "failed"
        }
        # A model of the user's own still has a say when new inputs have left it with no job.
        judges = [*self.grids, *(model for model in self.seeds if model not in MODELS), *asked]
        self.evidence = Evidence(
            tuple(model.name for model in asked),
            {judge: self._unfinished(judge) for judge in judges},
            self.given.rankings.lacks,
        )

        leaks = leak_states(study, plan.candidates)
        self.conditions = Conditions(
            {name: tuple(run.origin for run in ref.runs) for name, ref in plan.candidates.items()},
            cases=cases,
            context={
                task: jobs.context(study) for task, jobs in plan.tasks.items() if cases[task] is not None
            },
            inputs=[kind for task in TASKS.values() for kind in task.inputs if kind.is_in(study)],
            protocol=plan.protocol,
            clip=clip,
            current=current if current in plan.candidates else None,
            leaked={name: leak.reason for name, leak in leaks.items() if leak.state == "leaked"},
            unsure=[name for name, leak in leaks.items() if leak.state == "unknown"],
            declared=[name for name, leak in leaks.items() if leak.declared],
            notes={method.name: self._notes(method) for method in self.grids if method in self.seeds}
            | {"": self.given.notes},
        )

    @cached_property
    def key(self) -> str:
        """Return a digest that changes whenever anything that follows from this snapshot could."""
        done = [key for key, status in self.statuses.items() if status.state == "done"]
        terms = self.conditions.clip, self.conditions.current, self.conditions.leaked, self.conditions.unsure
        return digest_of(self.study.digest, terms, self.models.names(), self.given.key, done)

    def rows(self) -> list[ResultRow]:
        """Return the rows under the metrics that every comparison reports."""
        return [row for method in self.grids for row in self._rows(method, metrics_of(method.task))]

    def rows_under(self, metric: str) -> list[ResultRow]:
        """Return the rows under a metric, in every task that has one of this name."""
        methods = [method for method in self.grids if TASKS[method.task].metrics.find(metric)]
        return [row for method in methods for row in self._rows(method, (metric,))]

    def outcomes(self, method: Method) -> Outcomes:
        return _pruned(self._finished(method), self.study.result)

    def retraining(self) -> Work:
        """Return every retraining that was ever started, to follow or to try again."""
        grids = [grid for method, grid in self.grids.items() if method in self.seeds]
        jobs = {job.key: job for grid in grids for job in flat(grid) if not job.quick}
        return Work(self.study, [job for key, job in jobs.items() if self.statuses[key].state != "new"])

    def contest(self, method: Method, metrics: Sequence[str]) -> Contest:
        stands_in = method in SCORES and not method.exact
        # The benchmark weighs all cases alike, so it says nothing of a corrected metric.
        weighted = TASKS[method.task].can_weigh and self.conditions.clip is not None
        errors = {
            name: (None if weighted else measured_error(method, name)) if stands_in else 0.0
            for name in metrics
        }
        finished = self._finished(method)
        random = {name: random_name(ref.dim) for name, ref in self.plan.candidates.items()}
        leaked = list(TASKS[method.task].leaks(self.conditions)[0])
        return Contest(
            errors,
            {name: own for name, own in random.items() if own in finished},
            leaked,
            self.conditions.current,
        )

    def _grid(self, method: Method, seeds: int) -> Grid:
        grid = self.plan.grid(method, seeds)
        if method not in SCORES and (name := random_name(RANDOM_DIM)) not in grid:
            # Version 0.1.0 retrained random vectors of this one width.
            grid[name] = [
                [self.plan.job(method, name, seed=seed) for seed in range(seeds if method.seeded else 1)]
            ]
        return grid

    def _unfinished(self, method: Method) -> list[str]:
        """Return the candidates with a run that has no result, or with a job that was started and is not done."""

        def finished(seeds: Sequence[Job[Any]]) -> bool:
            return {self.statuses[job.key].state for job in seeds} - {"new"} == {"done"}

        grid = self.grids.get(method, {})
        return [name for name in self.plan.candidates if not all(map(finished, grid.get(name, [[]])))]

    def _done(self, method: Method) -> Grid:
        return _pruned(
            self.grids.get(method, {}), lambda job: job if self.statuses[job.key].state == "done" else None
        )

    def _finished(self, method: Method) -> Grid:
        """Return the jobs that are done, with the widest random vectors under their plain name."""
        done = self._done(method)
        widest = max(filter(is_random, done), key=random_width, default=None)
        return {RANDOM if name == widest else name: runs for name, runs in done.items()}

    def _notes(self, method: Method) -> list[str]:
        done, candidates = self._done(method), self.plan.candidates
        if lacking := [
            name for name in done if name in candidates and random_name(candidates[name].dim) not in done
        ]:
            return [
                f"{listed(lacking)}: random vectors of the same width have no {method.name} score. Retrain to add it."
            ]
        return []

    def _rows(self, method: Method, metrics: Sequence[str]) -> list[ResultRow]:
        finished = self._finished(method)
        if not finished.keys() & self.plan.candidates.keys():
            return []
        contest, jobs = self.contest(method, metrics), _pruned(finished, lambda job: job.key)
        key = digest_of("rows", ROWS_FORMAT, method.name, vars(contest), self.conditions.clip, jobs)
        key += TASKS[method.task].grading_key(self.conditions)

        def graded() -> list[ResultRow]:
            grader = TASKS[method.task].grader(self.conditions)
            return method_rows(grader, method, contest, self.outcomes(method))

        def whole() -> list[dict[str, Any]]:
            if any(self.study.result(job) is None for job in flat(finished)):
                raise _Unreadable
            return [asdict(row) for row in graded()]

        def stored() -> list[ResultRow]:
            return [ResultRow.from_json(fields) for fields in self.study.remember(key, whole)]

        # A table that is still growing is not worth a place on disk.
        growing = any(self.statuses[job.key].active for job in flat(self.grids[method]))
        with suppress(_Unreadable):
            return RESULTS.get((self.study.files.scope, key, growing), graded if growing else stored)
        return graded()

    def _seeds_asked_for(self, models: Sequence[Method]) -> dict[Method, int]:
        """Tell from the jobs of each candidate's first run how many seeds each model was ever asked for."""
        seeds = {model: 0 for model in models if model.task in self.plan.tasks}
        for seed in range(MOST_SEEDS):
            asked = [model for model in seeds if seeds[model] == seed and (model.seeded or not seed)]
            probes = [
                (model, self.plan.job(model, name, seed=seed))
                for model in asked
                for name in self.plan.candidates
            ]
            if not probes:
                break
            for (model, _), status in zip(probes, self.study.status(job for _, job in probes), strict=True):
                if status.state != "new":
                    seeds[model] = seed + 1
        return seeds


def _pruned(grid: Grid, value_of: Any) -> dict[str, list[list[Any]]]:
    """Return the grid's values, less those that are None and the runs and candidates that this leaves empty."""
    pruned = {}
    for name, runs in grid.items():
        values = [[value for job in seeds if (value := value_of(job)) is not None] for seeds in runs]
        if any(values):
            pruned[name] = [seeds for seeds in values if seeds]
    return pruned
