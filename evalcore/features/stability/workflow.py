"""Measuring one candidate's runs, checking a new version, and exploring two candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.features.health.leaks import leak_checks, leak_states
from evalcore.features.stability.choices import first_swap_models, swap_models
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.drift.tracks import Sketch
from evalcore.features.stability.explore import Exploration
from evalcore.features.stability.items import Items
from evalcore.features.stability.plan import (
    change_job,
    match_job,
    soundness_job,
    stability_job,
    swap_job,
    umap_jobs,
    versions,
)
from evalcore.features.stability.runs import Picture, RunStability
from evalcore.features.stability.ship.checks import DEFAULT_MAX_LOST, require_thresholds
from evalcore.features.stability.ship.decision import Setting
from evalcore.features.stability.ship.result import ShipCheck
from evalcore.geometry.shared import SharedItems
from evalcore.jobs import Job, Study
from evalcore.study.workflow import Work, Workflow, part_of
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.task import RECOMMEND

_UNASKED_SECONDS = 20


@dataclass(frozen=True)
class SwapTests(Workflow[tuple[Swap, ...]]):
    """Fit ``models`` (default: all) on the first run of ``name``; serve its other runs, or the version ``new``."""

    name: str
    new: str | None = None
    models: Sequence[Method] | None = None

    def jobs(self, study: Study) -> list[Job[Any]]:
        models = swap_models(study) if self.models is None else self.models
        return [swap_job(study, model, self.name, self.new) for model in models]

    def result(self, study: Study) -> tuple[Swap, ...]:
        """Those that have been made."""
        return tuple(filter(None, map(study.result, self.jobs(study))))

    def starts_unasked(self, study: Study) -> bool:
        """Only the default classifier does, and only where it is quick."""
        default = [model for model in swap_models(study)[:1] if model.task == CLASSIFY.name]
        return self.models == default and (study.estimate(self.jobs(study)) or 0) < _UNASKED_SECONDS


@dataclass(frozen=True)
class MeasureRuns(Workflow[RunStability]):
    """How far a candidate's runs agree. Unless ``strict``, a swap test that fails is only a remark."""

    name: str
    models: Sequence[Method] = ()
    strict: bool = False

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [stability_job(study, self.name), *self._swaps.jobs(study)]

    def result(self, study: Study) -> RunStability | None:
        summary = study.result(stability_job(study, self.name))
        if summary is None:
            return None
        shared = SharedItems.at(study.load_candidate(self.name).runs, summary.item_ids)
        return RunStability(summary, shared, Items.of(study, summary.item_ids), self._swaps.result(study))

    def preview(self, study: Study) -> Picture:
        """A sketch of the picture, which needs no job."""
        shared = SharedItems.of(study.load_candidate(self.name).runs)
        return Picture(Sketch.of(shared), shared, Items.of(study, shared.item_ids))

    def run(self, study: Study, progress: Progress = silent) -> RunStability:
        remarks = _finish(study, self.jobs(study), len(self.models), self.strict, progress)
        return replace(
            Workflow.run(replace(self, models=()), study), swaps=self._swaps.result(study), remarks=remarks
        )

    @property
    def _swaps(self) -> SwapTests:
        return SwapTests(self.name, None, self.models)


@dataclass(frozen=True)
class CheckVersion(Workflow[ShipCheck]):
    """Whether ``new`` can replace ``old``.

    Without ``models``, it starts no swap test and goes by every one that has been started. A yes still needs the
    first model of each task.
    """

    old: str
    new: str
    models: Sequence[Method] | None = None
    min_overlap: float | None = None
    max_loss: float | None = None
    max_lost: float = DEFAULT_MAX_LOST

    def __post_init__(self) -> None:
        require_thresholds(self.min_overlap, self.max_loss, self.max_lost)

    @property
    def swaps(self) -> SwapTests:
        return SwapTests(self.old, self.new, self.models)

    def jobs(self, study: Study) -> list[Job[Any]]:
        models = swap_models(study) if self.models is None else self.models
        leaks = (
            leak_checks(study, [self.new]) if any(model.task == RECOMMEND.name for model in models) else []
        )
        return [*self._measures(study), *leaks, *(self.swaps.jobs(study) if self.models else [])]

    def result(self, study: Study) -> ShipCheck | None:
        measures: list[Any] = [study.result(job) for job in self._measures(study)]
        if None in measures:
            return None
        soundness, change, match = measures
        old, new = (study.load(side[0]) for side in versions(study, self.old, self.new))
        items, limits = Items.of(study, change.item_ids), (self.min_overlap, self.max_loss, self.max_lost)
        swaps = self.swaps.result(study)
        setting = self._setting(study, [swap.model for swap in swaps])
        return ShipCheck(
            change, old, new, items, swaps, *limits, soundness=soundness, match=match, setting=setting
        )

    def _measures(self, study: Study) -> list[Job[Any]]:
        return [job(study, self.old, self.new) for job in (soundness_job, change_job, match_job)]

    def _setting(self, study: Study, tested: Sequence[str]) -> Setting:
        due = self.models
        if due is None:
            statuses, first = self.swaps.on(study).statuses, first_swap_models(study)
            models = zip(swap_models(study), statuses, strict=True)
            due = [
                model
                for model, status in models
                if model in first or status.active or status.state == "failed"
            ]
        return Setting(
            has_labels=CLASSIFY.is_possible(study.log is not None, study.catalogue),
            has_log=study.log is not None,
            untested=tuple(model.title for model in due if model.name not in tested),
            leak=leak_states(study, [self.new])[self.new].state,
        )

    def run(self, study: Study, progress: Progress = silent) -> ShipCheck:
        # A gate must not pass because one of its checks could not run.
        _finish(study, self.jobs(study), len(self.models or ()), True, progress)
        return super().run(study)


@dataclass(frozen=True)
class Explore(Workflow[Exploration]):
    """Two candidates side by side, or ``left`` alone, on PCA maps or UMAP's."""

    left: str
    right: str | None
    umap: bool = False

    def jobs(self, study: Study) -> list[Job[Any]]:
        maps = umap_jobs(study, self.left, self.right) if self.umap else []
        if self.right is None:
            return [*maps]
        return [change_job(study, self.left, self.right, with_noise=False), *maps]

    def mapping(self, study: Study) -> Work:
        """The UMAP maps alone."""
        return Work(study, umap_jobs(study, self.left, self.right))

    def result(self, study: Study) -> Exploration | None:
        results: list[Any] = [study.result(job) for job in self.jobs(study)]
        if None in results:
            return None
        change = None if self.right is None else results.pop(0)
        return Exploration.of(study, self.left, self.right, change, results)

    def preview(self, study: Study) -> Exploration:
        """The PCA maps, which need no job."""
        return Exploration.of(study, self.left, self.right, None)

    def run(self, study: Study, progress: Progress = silent) -> Exploration:
        _finish(study, self.jobs(study), 0, True, progress)
        return super().run(study)


def _finish(
    study: Study, jobs: Sequence[Job[Any]], n_swaps: int, strict: bool, progress: Progress
) -> tuple[str, ...]:
    """The swap tests come last. Returns why any could not be made, unless ``strict`` makes that an error."""
    n_main = len(jobs) - n_swaps
    step = (0.3 if n_swaps else 1.0) / max(1, n_main)
    for number, job in enumerate(jobs[:n_main]):
        study.compute(job, part_of(progress, number * step, (number + 1) * step))
    failures = study.run(jobs[n_main:], part_of(progress, n_main * step, 1))
    remarks = tuple(f"The swap test could not be made. {failure.error}" for failure in failures)
    if strict and remarks:
        raise InputError(f"{remarks[0]} To go without the test, pass --swap none.")
    return remarks
