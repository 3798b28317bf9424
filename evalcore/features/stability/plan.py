"""The jobs that stability, ship and explore ask of a study, for its candidates by name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.log_split import cutoff_ticks
from evalcore.features.compare.plan import plan_of
from evalcore.features.health.leaks import training_dates
from evalcore.features.stability import choices
from evalcore.features.stability import jobs as kinds
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.maps import ItemMap
from evalcore.features.stability.drift.summary import ONE_RUN, Stability
from evalcore.features.stability.drift.swap import Swap
from evalcore.jobs import Job, Study
from evalcore.store.refs import LogSplitRef, RunRef
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS


def stability_job(study: Study, name: str) -> Job[Stability]:
    runs = study.candidates[name].runs
    if len(runs) < 2:
        raise InputError(ONE_RUN)
    return kinds.run_stability.job(runs).labelled(f"Stability of {name}")


def versions(study: Study, old: str, new: str) -> tuple[Sequence[RunRef], Sequence[RunRef]]:
    """Return each side's runs. Against itself, a candidate's second run plays the new version."""
    old_runs, new_runs = study.candidates[old].runs, study.candidates[new].runs
    if old != new:
        return old_runs, new_runs
    if len(old_runs) < 2:
        raise InputError("That is one run on both sides. Choose two candidates, or one with several runs.")
    return (old_runs[0], *old_runs[2:]), old_runs[1:2]


def dates(study: Study, old: str, new: str) -> list[str | None]:
    """Return each version's date, where it is known and the log has times to set it against."""
    has_times = study.log and "timestamps" in study.log.columns
    known = training_dates(study, [old, new]) if has_times else {}
    return [known.get(old), known.get(new)]


def later_split(study: Study, old: str, new: str) -> LogSplitRef | None:
    """Return the split that tests only events after the versions' dates, or the study's if there are none."""
    split, known = study.log_split(), dates(study, old, new)
    if split and known[1]:
        with suppress(InputError):
            ticks = partial(cutoff_ticks, study.load(split.log))
            cutoff = max(filter(None, [split.protocol.cutoff, *known]), key=ticks)
            later = replace(split, protocol=replace(split.protocol, cutoff=cutoff))
            study.load(later).require_cases()
            return later
    return split


def ship_jobs(study: Study, old: str, new: str, for_index: bool = False) -> list[Job[Any]]:
    """Return the jobs that give a new version's ``Soundness``, ``Change`` and ``Match``, and then any index test."""
    old_runs, new_runs = versions(study, old, new)
    pair, compared = (old_runs[0], new_runs[0]), new_runs[:1] if len(old_runs) > 1 else new_runs
    jobs: list[Job[Any]] = [
        kinds.version_soundness.job(*pair, study.log, study.catalogue).labelled(f"Health of {new}"),
        kinds.version_change.job(old_runs, compared).labelled(f"From {old} to {new}"),
        kinds.version_match.job(*pair).labelled(f"Aligning {new} to {old}"),
    ]
    if not for_index:
        return jobs
    if not (split := later_split(study, old, new)):
        raise InputError("An index is tested on what shoppers chose, so it needs a log of events. Add one.")
    return [*jobs, kinds.index_test.job(*pair, split).labelled(f"Index of {old}, then {new}")]


def swap_job(study: Study, model: Method, name: str, new: str | None = None) -> Job[Swap]:
    """Fit on the first run of ``name``; serve its other runs, or else the version ``new``."""
    if model not in choices.swap_models(study):
        needs = TASKS[model.task].needs
        raise InputError(f"The swap test of {model.name} needs {needs}. Give one, or leave {model.name} out.")
    runs = study.candidates[name].runs if new is None else [side[0] for side in versions(study, name, new)]
    reruns = () if new is None else versions(study, name, new)[0][1:]
    split: Any = study.log_split() if new is None else later_split(study, name, new)
    if not choices.reads_log(model):
        split = plan_of(study, names=[name, new or name]).tasks[model.task].split
        job = kinds.swap_classifier.job(model.name, runs, split, reruns=reruns)
    elif "catalogue" in model.reads:
        job = kinds.swap_with_catalogue.job(model.name, runs, split, reruns=reruns, catalogue=study.catalogue)
    else:
        job = kinds.swap_towers.job(model.name, runs, split, reruns=reruns)
    return job.labelled(f"Swap test of {model.phrase} on {name}")


def mapped_runs(study: Study, left: str, right: str | None) -> list[RunRef]:
    """Return the run that each map draws. Without ``right`` there is one map."""
    return [runs[0] for runs in (versions(study, left, right) if right else [study.candidates[left].runs])]


def pair_job(study: Study, left: str, right: str) -> Job[Change]:
    return kinds.pair_change.job(*mapped_runs(study, left, right)).labelled(f"From {left} to {right}")


def umap_jobs(study: Study, left: str, right: str | None) -> list[Job[ItemMap]]:
    named = zip((left, right), mapped_runs(study, left, right), strict=False)
    return [kinds.umap_map.job(run).labelled(f"UMAP of {name}") for name, run in named]
