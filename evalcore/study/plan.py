"""Which jobs make up a comparison: candidates × runs × methods × seeds, and the baselines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evalcore.compare.findings import MODELS, task_of
from evalcore.compare.scoreboard import RANDOM, TRIVIAL_BASELINE
from evalcore.domain import InputError
from evalcore.kernel import DEFAULT_ALPHA, KERNEL_METHODS
from evalcore.retrain import TOWERS
from evalcore.study.inputs import Inputs
from evalcore.study.job import Job
from evalcore.study.tasks import scoring

MOST_SEEDS = 100

Grid = dict[str, list[list[Job[Any]]]]
"""Under one method: each candidate's runs, and each run's job for every seed."""


class Plan:
    """The jobs for a study's inputs as they are now; ``names`` limits it to some of the candidates."""

    def __init__(
        self, study: Inputs, alpha: float = DEFAULT_ALPHA, names: Sequence[str] | None = None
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
        self.cases: dict[str, Job[Any]] = {}
        if self.log_split:
            self.cases["recommend"] = scoring.recommend_cases.job(self.log_split, self.catalogue)
        if self.label_split:
            self.cases["classify"] = scoring.classify_cases.job(self.label_split, self.catalogue)
        self._made: dict[tuple[str, str, str, int, int], Job[Any]] = {}

    @property
    def tasks(self) -> list[str]:
        return list(self.cases)

    def kernel_jobs(self, tasks: Iterable[str] | None = None) -> list[Job[Any]]:
        """All that runs without being asked for."""
        jobs = []
        for task in self.tasks if tasks is None else tasks:
            jobs += [
                self.cases[task],
                *(job for method in KERNEL_METHODS for job in flat(self.grid(task, method))),
            ]
        return list({job.key: job for job in jobs}.values())

    def retrain_jobs(
        self,
        models: Sequence[str],
        seeds: int = 1,
        names: Sequence[str] | None = None,
        runs: int | None = None,
    ) -> list[Job[Any]]:
        """For ``names`` (default: all) and the baselines, on the first ``runs`` runs of each (default: all)."""
        require_models(models, seeds)
        grids = [
            self.grid(task_of(model), model, seeds, names) for model in models if task_of(model) in self.tasks
        ]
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

    def grid(self, task: str, method: str, seeds: int = 1, names: Sequence[str] | None = None) -> Grid:
        runs = {
            name: len(ref.runs) for name, ref in self.candidates.items() if names is None or name in names
        }
        seeds = seeds if method in TOWERS else 1
        grid = {
            name: [
                [self._job(task, method, name, run, seed) for seed in range(seeds)] for run in range(count)
            ]
            for name, count in (runs | {RANDOM: 1}).items()
        }
        return grid | {TRIVIAL_BASELINE[task]: [[self._job(task, method, TRIVIAL_BASELINE[task], 0, 0)]]}

    def _job(self, task: str, method: str, name: str, run: int, seed: int) -> Job[Any]:
        place = task, method, name, run, seed
        if place not in self._made:
            label = [f"{method} ({task})" if method in KERNEL_METHODS else method, name]
            label += [f"run {run + 1}"] * (name in self.candidates and len(self.candidates[name].runs) > 1)
            label += [f"seed {seed + 1}"] * (seed > 0)
            words = name if name == TRIVIAL_BASELINE[task] else ", ".join(label)
            self._made[place] = self._unlabelled(*place).labelled(words)
        return self._made[place]

    def _unlabelled(self, task: str, method: str, name: str, run: int, seed: int) -> Job[Any]:
        vectors = self.candidates[name].runs[run] if name in self.candidates else None
        if task == "classify":
            if name == TRIVIAL_BASELINE[task]:
                return scoring.majority_baseline.job(self.label_split)
            scorer = scoring.kernel_classify if method in KERNEL_METHODS else scoring.retrain_classifier
            return scorer.job(method, vectors, self.label_split)
        catalogue, recall_set = (self.catalogue, self.recall_set) if method == "wide-deep" else (None, None)
        if name == TRIVIAL_BASELINE[task]:
            return scoring.popularity_baseline.job(self.log_split, recall_set)
        if method in KERNEL_METHODS:
            alpha = self.alpha if method == "kernel-paper" else DEFAULT_ALPHA
            return scoring.kernel_recommend.job(method, vectors, self.log_split, alpha)
        # Each run has seeds of its own: one seed shared by all would never average out, and its noise
        # would be missing from the spread between runs. Candidates share them, which steadies a gap.
        own_seed = run * MOST_SEEDS + seed
        return scoring.retrain_towers.job(method, vectors, self.log_split, own_seed, catalogue, recall_set)


def flat(grid: Grid) -> list[Job[Any]]:
    return [job for runs in grid.values() for seeds in runs for job in seeds]


def require_alpha(alpha: float) -> None:
    if not 0 < alpha < float("inf"):
        raise InputError(f"alpha is {alpha:g}. Use a number above 0, such as {DEFAULT_ALPHA:g}.")


def require_models(models: Sequence[str], seeds: int) -> None:
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"seeds is {seeds}. Use a whole number from 1 to {MOST_SEEDS}.")
    for model in models:
        if model not in (known := MODELS["classify"] + MODELS["recommend"]):
            raise InputError(f"There is no model {model!r} to retrain. Choose among {', '.join(known)}.")
