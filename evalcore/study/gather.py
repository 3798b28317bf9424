"""From the finished jobs of a plan to findings. The tables are stored, so that a study opens without grading."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from evalcore.compare.findings import MODELS
from evalcore.compare.graders import ClassifyGrader, Grader, Outcomes, RecommendGrader
from evalcore.compare.rows import Row, method_rows, rows_format
from evalcore.compare.scoreboard import RANDOM
from evalcore.domain.digest import digest_of
from evalcore.kernel import BENCHMARKED_ERROR, KERNEL_METHODS
from evalcore.metrics.correction import popularity_weights
from evalcore.retrain import TOWERS
from evalcore.study.job import Job
from evalcore.study.memory import RESULTS
from evalcore.study.plan import Grid, Plan, flat
from evalcore.study.study import Study


class _Unreadable(Exception):
    """A result that counted as done could not be read."""


class Gathering:
    """The state of a plan's jobs at one moment.

    ``seeds`` gives the retrained models to look at and the number of seeds of each; the default is all that
    the study was ever asked for. ``clip`` turns on the popularity correction.
    """

    def __init__(
        self, study: Study, plan: Plan, clip: float | None, seeds: Mapping[str, int] | None = None
    ) -> None:
        self.study, self.plan, self.clip = study, plan, clip
        self.cases: dict[str, Any] = {task: study.result(job) for task, job in plan.cases.items()}
        self.seeds = self._seeds_asked_for() if seeds is None else seeds
        self.grids = {
            (task, method): plan.grid(task, method, self.seeds.get(method, 1))
            for task in plan.tasks
            if self.cases[task] is not None
            for method in (*KERNEL_METHODS, *(model for model in MODELS[task] if self.seeds.get(model)))
        }
        jobs = [*plan.cases.values(), *(job for grid in self.grids.values() for job in flat(grid))]
        self.statuses = {status.key: status for status in study.status(jobs)}
        self.failures = {
            job.label: status.error or ""
            for job in jobs
            if (status := self.statuses[job.key]).state == "failed"
        }

    def rows(self) -> tuple[Row, ...]:
        return tuple(row for task, method in self.grids for row in self._method_rows(task, method))

    @cached_property
    def key(self) -> str:
        """Changes whenever anything that follows from this gathering could."""
        done = [key for key, status in self.statuses.items() if status.state == "done"]
        return digest_of(self.study.digest, self.clip, done)

    def has_done(self, jobs: Iterable[Job[Any]]) -> bool:
        return all(job.key in self.statuses and self.statuses[job.key].state == "done" for job in jobs)

    def retrains_started(self) -> list[Job[Any]]:
        grids = [grid for (_, method), grid in self.grids.items() if method not in KERNEL_METHODS]
        jobs = {job.key: job for grid in grids for job in flat(grid) if not job.quick}
        return [job for key, job in jobs.items() if self.statuses[key].state != "new"]

    def grader(self, task: str) -> Grader:
        if task == "classify" and self.plan.label_split:
            split = self.study.load(self.plan.label_split)
            return ClassifyGrader(np.ones(split.test.shape, bool), split)
        counts = self.cases[task].target_counts
        weights = None if self.clip is None else popularity_weights(counts, self.clip)
        return RecommendGrader(np.ones(len(counts), bool), weights)

    def outcomes(self, task: str, method: str) -> Outcomes:
        return _pruned(self._finished(task, method), self.study.result)

    def _finished(self, task: str, method: str) -> Grid:
        grid = self.grids.get((task, method), {})
        return _pruned(grid, lambda job: job if self.statuses[job.key].state == "done" else None)

    def _method_rows(self, task: str, method: str) -> list[Row]:
        finished = self._finished(task, method)
        if not finished.keys() & self.plan.candidates.keys():
            return []
        error, clip = BENCHMARKED_ERROR.get((task, method), 0.0), self.clip if task == "recommend" else None
        jobs = _pruned(finished, lambda job: job.key)
        key = digest_of("rows", rows_format(task), method, error, clip, jobs)

        def graded() -> list[Row]:
            return method_rows(self.grader(task), method, self.outcomes(task, method), error)

        def whole() -> list[dict[str, Any]]:
            if any(self.study.result(job) is None for job in flat(finished)):
                raise _Unreadable
            return [asdict(row) for row in graded()]

        def stored() -> list[Row]:
            return [Row.from_json(fields) for fields in self.study.remember(key, whole)]

        # A table that is still growing is not worth a place on disk.
        growing = any(self.statuses[job.key].active for job in flat(self.grids[task, method]))
        with suppress(_Unreadable):
            return RESULTS.get((self.study.files.scope, key, growing), graded if growing else stored)
        return graded()

    def _seeds_asked_for(self) -> dict[str, int]:
        """The random baseline is retrained whenever anything is, so its jobs tell what was asked for."""
        seeds = {model: 0 for task in self.plan.tasks for model in MODELS[task]}
        for seed in count():
            open_ = [
                (task, model) for task in self.plan.tasks for model in MODELS[task] if seeds[model] == seed
            ]
            asked = [(task, model) for task, model in open_ if model in TOWERS or not seed]
            if not asked:
                break
            probes = [
                self.plan.grid(task, model, seed + 1, names=())[RANDOM][0][seed] for task, model in asked
            ]
            for (_, model), status in zip(asked, self.study.status(probes), strict=True):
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
