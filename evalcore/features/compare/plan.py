"""Which jobs make up a comparison: candidates × runs × methods × seeds, and the baselines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evalcore.features.compare.distractors import uneven_note, uneven_pair
from evalcore.features.compare.own.jobs import retrain_own
from evalcore.jobs.job import Job
from evalcore.jobs.study import Study
from evalcore.models import MODELS
from evalcore.models.own import OwnFit
from evalcore.scores import DEFAULT_ALPHA, SCORES, require_alpha
from evalcore.tasks.classify.jobs import ClassifyJobs
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.jobs import RANDOM_DIM
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.jobs import RecommendJobs
from evalcore.tasks.recommend.task import RECOMMEND
from evalcore.tasks.task import RANDOM

MOST_SEEDS = 100

Grid = dict[str, list[list[Job[Any]]]]
"""Under one method: each candidate's runs, and each run's job for every seed."""


class Plan:
    """The jobs for a study's inputs as they are now; ``names`` limits it to some of the candidates."""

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
        self.log_split, self.label_split = study.log_split(), study.label_split(self.protocol)
        self._set_tasks()
        self.uneven = ""
        if self.log_split and (pair := uneven_pair(study, self.candidates)):
            # Hours of retraining must not drop out of sight, so a study that has them keeps its split.
            evened = not all(self._was_retrained(study, name) for name in pair)
            self.uneven = uneven_note(pair, evened)
            if evened:
                self.log_split = replace(self.log_split, catalogue=None)
                self._set_tasks()

    def _set_tasks(self) -> None:
        self.tasks: dict[str, RecommendJobs | ClassifyJobs] = {}
        if self.log_split:
            self.tasks[RECOMMEND.name] = RecommendJobs(
                self.log_split, self.catalogue, self.recall_set, self.alpha
            )
        if self.label_split:
            self.tasks[CLASSIFY.name] = ClassifyJobs(self.label_split)
        self.cases = {task: jobs.cases() for task, jobs in self.tasks.items()}
        self._made: dict[tuple[Any, ...], Any] = {}

    def _was_retrained(self, study: Study, name: str) -> bool:
        jobs = [self.job(model, name) for model in MODELS.of(RECOMMEND.name)]
        return any(status.state == "done" for status in study.status(jobs))

    def score_jobs(self, tasks: Iterable[str] | None = None) -> list[Job[Any]]:
        """All that runs without being asked for."""
        jobs = []
        for task in self.tasks if tasks is None else tasks:
            grids = [self.grid(score) for score in SCORES.of(task)]
            # Run by run, so that scores can share the decomposition of the run in hand.
            names = dict.fromkeys(name for grid in grids for name in grid)
            runs = (
                run
                for name in names
                for run in zip(*(grid[name] for grid in grids if name in grid), strict=True)
            )
            jobs += [self.cases[task], *(job for run in runs for seeds in run for job in seeds)]
        return list({job.key: job for job in jobs}.values())

    def retrain_jobs(
        self,
        models: Iterable[Method],
        seeds: int = 1,
        names: Sequence[str] | None = None,
        runs: int | None = None,
    ) -> list[Job[Any]]:
        """For ``names`` (default: all) and the baselines, on the first ``runs`` runs of each (default: all)."""
        grids = [self.grid(model, seeds, names) for model in models if model.task in self.tasks]
        # Everyone's first run comes before anyone's second, so that a first answer is there early,
        # and the baselines before all, so that it is never without them.
        places = [
            ((run, seed, name in self.candidates), job)
            for grid in grids
            for name, candidate in grid.items()
            for run, jobs in enumerate(candidate[:runs])
            for seed, job in enumerate(jobs)
        ]
        return [job for _, job in sorted(places, key=lambda place: place[0])]

    def grid(self, method: Method, seeds: int = 1, names: Sequence[str] | None = None) -> Grid:
        runs = {
            name: len(ref.runs) for name, ref in self.candidates.items() if names is None or name in names
        }
        seeds = seeds if method.seeded else 1
        runs |= {random_name(self.candidates[name].dim): 1 for name in runs}
        grid = {
            name: [[self.job(method, name, run, seed) for seed in range(seeds)] for run in range(count)]
            for name, count in runs.items()
        }
        return grid | self.baselines(method, seeds)

    def baselines(self, method: Method, seeds: int = 1) -> Grid:
        """Those that need no vectors."""
        if (method, seeds) not in self._made:
            found = self.tasks[method.task].baselines(method, seeds).items()
            self._made[method, seeds] = {name: [[job.labelled(name) for job in jobs]] for name, jobs in found}
        return dict(self._made[method, seeds])

    def job(self, method: Method, name: str, run: int = 0, seed: int = 0) -> Job[Any]:
        """Kept, since a job's key takes longer to work out than a click should."""
        place = method, name, run, seed
        # The job of a user's model carries that very object, so it is made afresh.
        if place not in self._made or isinstance(method.fit, OwnFit):
            label = [f"{method.name} ({method.task})" if method in SCORES else method.name, name]
            if name in self.candidates and len(self.candidates[name].runs) > 1:
                label.append(f"run {run + 1}")
            if seed:
                label.append(f"seed {seed + 1}")
            self._made[place] = self._unlabelled(*place).labelled(", ".join(label))
        job: Job[Any] = self._made[place]
        return job

    def _unlabelled(self, method: Method, name: str, run: int, seed: int) -> Job[Any]:
        jobs = self.tasks[method.task]
        vectors: Any = self.candidates[name].runs[run] if name in self.candidates else random_width(name)
        if vectors == RANDOM_DIM:
            vectors = None
        if method in SCORES:
            return jobs.score(method, vectors)
        # Each run has seeds of its own: one seed shared by all would never average out, and its noise
        # would be missing from the spread between runs. Candidates share them, which steadies a gap.
        own_seed = run * MOST_SEEDS + seed
        if isinstance(method.fit, OwnFit):
            return retrain_own.job(method.version, vectors, jobs.split, own_seed, model=method.fit.given)
        return jobs.retrain(method, vectors, own_seed)


def plan_of(study: Study, alpha: float = DEFAULT_ALPHA, names: Sequence[str] | None = None) -> Plan:
    """The same plan, with the keys that it has worked out, until the study's inputs change."""
    key = "plan", alpha, None if names is None else tuple(names)
    return study.memo(key, lambda: Plan(study, alpha, names))


def random_name(width: int) -> str:
    """Wide noise works as an id, so a candidate is held against random vectors of its own width."""
    return f"{RANDOM}-{width}"


def random_width(name: str) -> int:
    return int(name.rpartition("-")[2])


def flat(grid: Grid) -> list[Job[Any]]:
    return [job for runs in grid.values() for seeds in runs for job in seeds]
