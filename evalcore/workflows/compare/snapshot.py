"""A plan's jobs at one moment, and the tables that follow. Those are stored, so that a study opens at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

from evalcore.domain.digest import digest_of
from evalcore.jobs import Study
from evalcore.metrics.table import metric_named, metrics_of
from evalcore.scores import SCORES
from evalcore.store.memory import RESULTS
from evalcore.tasks import TASKS
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.task import RANDOM, Conditions
from evalcore.verdict.rows import ROWS_FORMAT, ResultRow, method_rows
from evalcore.verdict.scoreboard import Outcomes
from evalcore.workflows.compare.own_models import known_models
from evalcore.workflows.compare.plan import MOST_SEEDS, Grid, Plan, flat
from evalcore.workflows.workflow import Work


class _Unreadable(Exception):
    """A result that counted as done could not be read."""


class Snapshot:
    """``seeds`` gives the retrained models to look at and the number of seeds of each; the default is all that
    the study was ever asked for. ``clip`` turns on the popularity correction.
    """

    def __init__(
        self, study: Study, plan: Plan, clip: float | None = None, seeds: Mapping[Method, int] | None = None
    ) -> None:
        self.study, self.plan = study, plan
        self.models = MethodTable(
            "model", list({m.name: m for m in (*known_models(study), *(seeds or ()))}.values())
        )
        self.seeds = self._seeds_asked_for() if seeds is None else seeds
        self.conditions = Conditions(
            {name: tuple(run.origin for run in ref.runs) for name, ref in plan.candidates.items()},
            {task: study.result(job) for task, job in plan.cases.items()},
            plan.protocol,
            clip,
            plan.recall_set is not None,
            partial(study.load, plan.log_split) if plan.log_split else None,
            partial(study.load, plan.label_split) if plan.label_split else None,
        )
        self.grids = {
            method: plan.grid(method, self.seeds.get(method, 1))
            for task, cases in self.conditions.cases.items()
            if cases is not None
            for method in (*SCORES.of(task), *filter(self.seeds.get, self.models.of(task)))
        }
        jobs = [*plan.cases.values(), *(job for grid in self.grids.values() for job in flat(grid))]
        self.statuses = {status.key: status for status in study.status(jobs)}
        self.failures = {
            job.label: status.error or ""
            for job in jobs
            if (status := self.statuses[job.key]).state == "failed"
        }

    @cached_property
    def key(self) -> str:
        """Changes whenever anything that follows from this snapshot could."""
        done = [key for key, status in self.statuses.items() if status.state == "done"]
        return digest_of(self.study.digest, self.conditions.clip, self.models.names(), done)

    def rows(self) -> list[ResultRow]:
        """Under the metrics that every comparison reports."""
        return [row for method in self.grids for row in self._rows(method, metrics_of(method.task))]

    def rows_under(self, metric: str) -> list[ResultRow]:
        task = metric_named(metric).task
        return [row for method in self.grids if method.task == task for row in self._rows(method, (metric,))]

    def outcomes(self, method: Method) -> Outcomes:
        return _pruned(self._finished(method), self.study.result)

    def retraining(self) -> Work:
        """Every retraining that was ever started, to follow or to try again."""
        grids = [grid for method, grid in self.grids.items() if method not in SCORES]
        jobs = {job.key: job for grid in grids for job in flat(grid) if not job.quick}
        return Work(self.study, [job for key, job in jobs.items() if self.statuses[key].state != "new"])

    def _finished(self, method: Method) -> Grid:
        grid = self.grids.get(method, {})
        return _pruned(grid, lambda job: job if self.statuses[job.key].state == "done" else None)

    def _rows(self, method: Method, metrics: Sequence[str]) -> list[ResultRow]:
        finished = self._finished(method)
        if not finished.keys() & self.plan.candidates.keys():
            return []
        jobs = _pruned(finished, lambda job: job.key)
        key = digest_of("rows", ROWS_FORMAT, metrics, method.name, method.error, self.conditions.clip, jobs)

        def graded() -> list[ResultRow]:
            grader = TASKS[method.task].grader(self.conditions)
            return method_rows(grader, method, metrics, self.outcomes(method))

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

    def _seeds_asked_for(self) -> dict[Method, int]:
        """The random baseline is retrained whenever anything is, so its jobs tell what was asked for."""
        seeds = {model: 0 for model in self.models if model.task in self.plan.tasks}
        for seed in range(MOST_SEEDS):
            asked = [model for model in seeds if seeds[model] == seed and (model.seeded or not seed)]
            if not asked:
                break
            probes = [self.plan.job(model, RANDOM, seed=seed) for model in asked]
            for model, status in zip(asked, self.study.status(probes), strict=True):
                seeds[model] += status.state != "new"
        return seeds


def _pruned(grid: Grid, value_of: Any) -> dict[str, list[list[Any]]]:
    """The grid's values, less those that are None and the runs and candidates that this leaves empty."""
    pruned = {}
    for name, runs in grid.items():
        values = [[value for job in seeds if (value := value_of(job)) is not None] for seeds in runs]
        if any(values):
            pruned[name] = [seeds for seeds in values if seeds]
    return pruned
