"""Measuring one candidate's runs, checking a new version, and exploring two candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.domain.wording import quoted
from evalcore.features.health.leaks import leak_checks, leak_states
from evalcore.features.stability import plan
from evalcore.features.stability.choices import first_swap_models, reads_log, swap_models
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.maps import ItemMap
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.explore import Exploration
from evalcore.features.stability.items import Items
from evalcore.features.stability.jobs import growing_items
from evalcore.features.stability.pairs import Unmatched
from evalcore.features.stability.runs import RunStability
from evalcore.features.stability.ship.checks import Thresholds
from evalcore.features.stability.ship.result import ShipCheck
from evalcore.geometry.shared import FEWEST_ITEMS, SharedItems
from evalcore.jobs import Job, Study
from evalcore.study.digests import inputs_of
from evalcore.study.workflow import Work, Workflow, part_of
from evalcore.tasks.method import Method

_UNASKED_SECONDS = 20


@dataclass(frozen=True)
class SwapTests(Workflow[tuple[Swap, ...]]):
    """Fit ``models`` (default: all) on the first run of ``name``; serve its other runs, or the version ``new``."""

    name: str
    new: str | None = None
    models: Sequence[Method] | None = None

    def jobs(self, study: Study) -> list[Job[Any]]:
        models = swap_models(study) if self.models is None else self.models
        return [plan.swap_job(study, model, self.name, self.new) for model in models]

    def result(self, study: Study) -> tuple[Swap, ...]:
        """Return the tests that have been made."""
        return tuple(filter(None, map(study.result, self.jobs(study))))

    def starts_unasked(self, study: Study) -> bool:
        """Only the default classifier starts unasked, and only where it is quick."""
        default = [model for model in swap_models(study)[:1] if not reads_log(model)]
        return self.models == default and (study.estimate(self.jobs(study)) or 0) < _UNASKED_SECONDS


@dataclass(frozen=True)
class MeasureRuns(Workflow[RunStability]):
    """Measure how far a candidate's runs agree. Unless ``strict``, a swap test that fails is only a remark."""

    name: str
    models: Sequence[Method] = ()
    strict: bool = False

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [plan.stability_job(study, self.name), *self._swaps.jobs(study)]

    def result(self, study: Study) -> RunStability | None:
        summary = study.result(plan.stability_job(study, self.name))
        if summary is None:
            return None
        shared = SharedItems.at(study.load_candidate(self.name).runs, summary.item_ids)
        return RunStability(summary, shared, Items.of(study, summary.item_ids), self._swaps.result(study))

    def run(self, study: Study, progress: Progress = silent) -> RunStability:
        remarks = _finish(study, self.jobs(study), len(self.models), progress, strict=self.strict)
        found = Workflow.run(MeasureRuns(self.name), study)
        return replace(found, swaps=self._swaps.result(study), remarks=remarks)

    @property
    def _swaps(self) -> SwapTests:
        return SwapTests(self.name, None, self.models)


@dataclass(frozen=True)
class CheckVersion(Workflow[ShipCheck]):
    """Check whether ``new`` can replace ``old``.

    Without ``models``, it starts no swap test and goes by every one that has been started. A yes still needs the
    first model of each task. ``for_index`` tests an index of similar items too.
    """

    old: str
    new: str
    models: Sequence[Method] | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    for_index: bool = False

    @property
    def swaps(self) -> SwapTests:
        return SwapTests(self.old, self.new, self.models)

    def jobs(self, study: Study) -> list[Job[Any]]:
        models = swap_models(study) if self.models is None else self.models
        split = plan.later_split(study, self.old, self.new)
        leaks = leak_checks(study, [self.new], split) if self.for_index or any(map(reads_log, models)) else []
        swaps = self.swaps.jobs(study) if self.models else []
        return [*plan.ship_jobs(study, self.old, self.new, self.for_index), *leaks, *swaps]

    def result(self, study: Study) -> ShipCheck | None:
        measures: list[Any] = [*map(study.result, plan.ship_jobs(study, self.old, self.new, self.for_index))]
        if None in measures:
            return None
        soundness, change, match, *index = measures
        dates, split = plan.dates(study, self.old, self.new), plan.later_split(study, self.old, self.new)
        growing = study.compute(growing_items.job(study.log, *dates)) if all(dates) else []
        old, new = (study.load_run(side[0]) for side in plan.versions(study, self.old, self.new))
        swaps = self.swaps.result(study)
        tested = {swap.model for swap in swaps}
        items = Items.of(study, change.item_ids)
        leaks = leak_states(study, [self.old, self.new], split)
        return ShipCheck(
            old=old,
            new=new,
            change=change.among_peers(items.events) if index else change,
            match=match,
            inputs=inputs_of(study, [self.old, self.new]),
            soundness=soundness,
            items=items,
            others=Items.of(study, change.added.append(change.removed)),
            growing=change.item_ids.isin(growing),
            tested_from=split.protocol.cutoff if split else None,
            index=index[0] if index else None,
            swaps=swaps,
            thresholds=self.thresholds,
            has_log=study.log is not None,
            can_swap=bool(swap_models(study)),
            untested=tuple(model.title for model in self._due(study) if model.name not in tested),
            leak=leaks[self.new].state,
            old_leaked=leaks[self.old].state == "leaked",
        )

    def _due(self, study: Study) -> Sequence[Method]:
        if self.models is not None:
            return self.models
        statuses = zip(swap_models(study), self.swaps.on(study).statuses, strict=True)
        first = first_swap_models(study)
        return [model for model, job in statuses if model in first or job.active or job.state == "failed"]

    def run(self, study: Study, progress: Progress = silent) -> ShipCheck:
        # A gate must not pass because one of its checks could not run.
        _finish(study, self.jobs(study), len(self.models or ()), progress, strict=True)
        return super().run(study)


@dataclass(frozen=True)
class Explore(Workflow[Exploration]):
    """Map two candidates side by side, or ``left`` alone. A candidate against itself shows its first two runs."""

    left: str
    right: str | None
    umap: bool = False

    def jobs(self, study: Study) -> list[Job[Any]]:
        change = [plan.pair_job(study, self.left, self.right)] if self.right else []
        return [*change, *(self.umap_work(study).jobs if self.umap else [])]

    def umap_work(self, study: Study) -> Work:
        return Work(study, plan.umap_jobs(study, self.left, self.right))

    def result(self, study: Study) -> Exploration | None:
        results: list[Any] = [study.result(job) for job in self.jobs(study)]
        if None in results:
            return None
        return self.preview(study, results.pop(0) if self.right else None, results)

    def preview(
        self, study: Study, change: Change | None = None, maps: Sequence[ItemMap] = ()
    ) -> Exploration:
        """Return what can be shown with these results. PCA's maps need no job, and stand in for others."""
        left, right = self.left, self.right
        runs = [study.load(run) for run in plan.mapped_runs(study, left, right)]
        if right is None and len(runs[0]) < FEWEST_ITEMS:
            raise InputError(f"A map needs {FEWEST_ITEMS} items, and {quoted(left)} has {len(runs[0])}.")
        shared = SharedItems.of(runs)
        names = (f"{left}, run 1", f"{left}, run 2") if left == right else (left, right) if right else (left,)
        return Exploration(names, shared, Items.of(study, shared.item_ids), tuple(maps), change)


@dataclass(frozen=True)
class Pair(Workflow[Exploration | Unmatched]):
    """Explore two candidates, or say that they share too few items for that."""

    left: str
    right: str

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [] if self._unmatched(study) else Explore(self.left, self.right).jobs(study)

    def result(self, study: Study) -> Exploration | Unmatched | None:
        return self._unmatched(study) or Explore(self.left, self.right).result(study)

    def _unmatched(self, study: Study) -> Unmatched | None:
        left, right = (study.load(run).item_ids for run in plan.mapped_runs(study, self.left, self.right))
        found = Unmatched((self.left, self.right), left, right)
        return found if found.n_common < FEWEST_ITEMS else None


def _finish(
    study: Study, jobs: Sequence[Job[Any]], n_swaps: int, progress: Progress, *, strict: bool
) -> tuple[str, ...]:
    """Run the jobs, of which the last are swap tests. Return why any of those failed, or raise it if ``strict``."""
    n_main, share = len(jobs) - n_swaps, 0.3 if n_swaps else 1.0
    for number, job in enumerate(jobs[:n_main]):
        study.compute(job, part_of(progress, share * number / n_main, share * (number + 1) / n_main))
    failures = study.run(jobs[n_main:], part_of(progress, share, 1))
    remarks = tuple(f"The swap test could not be made. {failure.error}" for failure in failures)
    if strict and remarks:
        raise InputError(f"{remarks[0]} To go without the test, pass --swap none.")
    return remarks
