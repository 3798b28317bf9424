"""Which jobs make up a comparison: candidates × runs × methods × seeds, and the baselines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evalcore.features.compare.own.jobs import retrain_own
from evalcore.jobs.job import Job
from evalcore.jobs.study import Study
from evalcore.models.own import OwnFit
from evalcore.scores import DEFAULT_ALPHA, SCORES, require_alpha
from evalcore.tasks.jobs import RANDOM_DIM, Request
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS, baseline_title
from evalcore.tasks.task import RANDOM

MOST_SEEDS = 100

JobsByCandidate = dict[str, list[list[Job[Any]]]]
"""Each candidate or baseline has a list of runs, and each run has one job for every seed."""


class Plan:
    """The jobs for a study's inputs as they are now. ``names`` limits it to some of the candidates."""

    def __init__(
        self, study: Study, alpha: float = DEFAULT_ALPHA, names: Sequence[str] | None = None
    ) -> None:
        require_alpha(alpha)
        self.alpha = float(alpha)
        self.candidates = {
            name: ref for name, ref in study.candidates.items() if names is None or name in names
        }
        self.protocol, self.catalogue, self.recall_set = study.protocol, study.catalogue, study.recall_set
        origins = [run.origin for candidate in self.candidates.values() for run in candidate.runs]
        if any(origin and origin.label_key for origin in origins):
            # That run has read the labels of other splits' test items, so all meet its one split alone.
            self.protocol = replace(self.protocol, repeats=1)
        request = Request(self.candidates, self.protocol, self.alpha)
        self.tasks = {
            name: task.jobs(study, request) for name, task in TASKS.items() if task.is_possible(study)
        }
        self.cases = {task: jobs.cases() for task, jobs in self.tasks.items()}
        self._made: dict[tuple[Any, ...], Any] = {}

    def scores(self, task: str) -> list[Method]:
        """Return the task's scores that the study's data allows."""
        return [score for score in SCORES.of(task) if score.fused_with in (None, *self._baselines(score, 1))]

    def score_jobs(self, tasks: Iterable[str] | None = None, use: str | None = None) -> list[Job[Any]]:
        """Return the jobs of the cases, the baselines and the scores: all of them, or those of one ``use``."""
        jobs = []
        for task in self.tasks if tasks is None else tasks:
            scores = [score for score in self.scores(task) if use and score.use == use] or self.scores(task)
            by_method = [self.jobs_of(score) for score in scores]
            # Run by run, so that scores can share the decomposition of the run in hand.
            names = dict.fromkeys(name for by_candidate in by_method for name in by_candidate)
            runs = (
                run
                for name in names
                for run in zip(
                    *(by_candidate[name] for by_candidate in by_method if name in by_candidate), strict=True
                )
            )
            jobs += [self.cases[task], *(job for run in runs for seeds in run for job in seeds)]
        return list({job.key: job for job in jobs}.values())

    def retrain_jobs(
        self, models: Iterable[Method], seeds: int = 1, names: Sequence[str] | None = None
    ) -> list[Job[Any]]:
        """Return the models' jobs for the baselines, and for ``names`` (default: all)."""
        by_method = [self.jobs_of(model, seeds, names) for model in models if model.task in self.tasks]
        # Everyone's first run comes before anyone's second, so that a first answer is there early,
        # and the baselines before all, so that it is never without them.
        places = [
            ((run, seed, name in self.candidates), job)
            for by_candidate in by_method
            for name, candidate in by_candidate.items()
            for run, jobs in enumerate(candidate)
            for seed, job in enumerate(jobs)
        ]
        return [job for _, job in sorted(places, key=lambda place: place[0])]

    def jobs_of(self, method: Method, seeds: int = 1, names: Sequence[str] | None = None) -> JobsByCandidate:
        """Return a method's jobs for ``names`` (default: all), for random vectors as wide, and for the baselines."""
        runs = {
            name: len(ref.runs)
            for name, ref in self.candidates.items()
            if (names is None or name in names) and self.tasks[method.task].can_judge(method, ref)
        }
        if method in SCORES and self.candidates and not runs:
            return {}
        seeds = seeds if method.seeded else 1
        runs |= {random_name(self.candidates[name].dim): 1 for name in runs if not method.fused_with}
        by_candidate = {
            name: [[self.job(method, name, run, seed) for seed in range(seeds)] for run in range(count)]
            for name, count in runs.items()
        }
        return by_candidate | self._baselines(method, seeds)

    def _baselines(self, method: Method, seeds: int) -> JobsByCandidate:
        """Return the jobs of the baselines that need no vectors."""
        if (method, seeds) not in self._made:
            found = self.tasks[method.task].baselines(method, seeds).items()
            self._made[method, seeds] = {
                name: [[job.labelled(baseline_title(name) or name) for job in jobs]] for name, jobs in found
            }
        return dict(self._made[method, seeds])

    def job(self, method: Method, name: str, run: int = 0, seed: int = 0) -> Job[Any]:
        """Return one job, and keep it, since its key takes longer to work out than a click should."""
        place = method, name, run, seed
        # The job of a user's model carries that very object, so it is made afresh.
        if place not in self._made or isinstance(method.fit, OwnFit):
            label = [method.title + f" ({method.task})" * (method in SCORES), baseline_title(name) or name]
            if name in self.candidates and len(self.candidates[name].runs) > 1:
                label.append(f"run {run + 1}")
            if seed:
                label.append(f"seed {seed + 1}")
            self._made[place] = self._unlabelled(*place).labelled(", ".join(label))
        job: Job[Any] = self._made[place]
        return job

    def seeds_asked_for(self, study: Study, models: Sequence[Method]) -> dict[Method, int]:
        """Tell from the jobs of each candidate's first run how many seeds each model was ever asked for."""
        seeds = {model: 0 for model in models if model.task in self.tasks}
        for seed in range(MOST_SEEDS):
            asked = [model for model in seeds if seeds[model] == seed and (model.seeded or not seed)]
            probes = [
                (model, self.job(model, name, seed=seed)) for model in asked for name in self.candidates
            ]
            if not probes:
                break
            for (model, _), status in zip(probes, study.status(job for _, job in probes), strict=True):
                if status.state != "new":
                    seeds[model] = seed + 1
        return seeds

    def _unlabelled(self, method: Method, name: str, run: int, seed: int) -> Job[Any]:
        jobs = self.tasks[method.task]
        vectors = jobs.vectors(self.candidates[name], run) if name in self.candidates else random_width(name)
        if vectors == RANDOM_DIM:
            vectors = None
        # Each run has seeds of its own: one seed shared by all would never average out, and its noise
        # would be missing from the spread between runs. Candidates share them, which steadies a gap.
        own_seed = run * MOST_SEEDS + seed
        if isinstance(method.fit, OwnFit):
            return retrain_own.job(method.version, vectors, jobs.split, own_seed, model=method.fit.given)
        return jobs.judge(method, vectors, own_seed)


def plan_of(study: Study, alpha: float = DEFAULT_ALPHA, names: Sequence[str] | None = None) -> Plan:
    """Return the same plan, with the keys that it has worked out, until the study's inputs change."""
    key = "plan", alpha, None if names is None else tuple(names)
    return study.memo(key, lambda: Plan(study, alpha, names))


def random_name(width: int) -> str:
    """Wide noise works as an id, so a candidate is held against random vectors of its own width."""
    return f"{RANDOM}-{width}"


def random_width(name: str) -> int:
    return int(name.rpartition("-")[2])


def all_jobs(*by_method: JobsByCandidate) -> list[Job[Any]]:
    return [job for each in by_method for runs in each.values() for seeds in runs for job in seeds]
