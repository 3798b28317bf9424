"""Which jobs the Stability and Explore pages ask of a study."""

from collections.abc import Sequence
from typing import Any

from evalcore.domain import InputError
from evalcore.drift.change import Change
from evalcore.drift.maps import ItemMap
from evalcore.drift.soundness import Soundness
from evalcore.drift.summary import ONE_RUN, Stability
from evalcore.drift.swap import SWAP_CLASSIFIERS, SWAP_TOWERS, Swap
from evalcore.jobs.job import Job
from evalcore.store.inputs import Inputs
from evalcore.store.refs import RunRef
from evalcore.workflows.compare.plan import Plan
from evalcore.workflows.stability import jobs as tasks


def featured_candidate(study: Inputs) -> str | None:
    """The candidate whose runs make the best picture: 2-D if there is one, then the one with most runs."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim == 2, len(each.runs))).name if repeated else None


def working_candidate(study: Inputs) -> str | None:
    """The repeated candidate that a model would be built on: two dimensions make a picture, not a model."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim > 2, len(each.runs))).name if repeated else None


def stability_job(study: Inputs, name: str) -> Job[Stability]:
    runs = study.candidates[name].runs
    if len(runs) < 2:
        raise InputError(ONE_RUN)
    return tasks.run_stability.job(runs).labelled(f"Stability of {name}")


def versions(study: Inputs, old: str, new: str) -> tuple[Sequence[RunRef], Sequence[RunRef]]:
    """Each side's runs. Against itself, a candidate's second run plays the new version."""
    old_runs, new_runs = study.candidates[old].runs, study.candidates[new].runs
    if old != new:
        return old_runs, new_runs
    if len(old_runs) < 2:
        raise InputError("That is one run on both sides. Choose two candidates, or one with several runs.")
    return (old_runs[0], *old_runs[2:]), old_runs[1:2]


def change_job(study: Inputs, old: str, new: str, *, with_noise: bool = True) -> Job[Change]:
    old_runs, new_runs = versions(study, old, new)
    if not with_noise:
        old_runs = old_runs[:1]
    if not with_noise or len(old_runs) > 1:
        new_runs = new_runs[:1]
    return tasks.version_change.job(old_runs, new_runs).labelled(f"From {old} to {new}")


def soundness_job(study: Inputs, old: str, new: str) -> Job[Soundness]:
    old_runs, new_runs = versions(study, old, new)
    job = tasks.version_soundness.job(old_runs[0], new_runs[0], study.log, study.catalogue)
    return job.labelled(f"Lost items and health of {new}")


def swap_models(study: Inputs) -> list[str]:
    return [*(SWAP_CLASSIFIERS if study.label_split() else ()), *(SWAP_TOWERS if study.log else ())]


def swap_job(study: Inputs, model: str, name: str, new: str | None = None) -> Job[Swap]:
    """Fit on the first run of ``name``; serve its other runs, or else the version ``new``."""
    if model not in SWAP_CLASSIFIERS + SWAP_TOWERS:
        raise InputError(
            f"There is no swap test for {model!r}. Choose among {', '.join(SWAP_CLASSIFIERS + SWAP_TOWERS)}."
        )
    if model not in swap_models(study):
        needs = "a log (--log)" if model in SWAP_TOWERS else "a catalogue with a label column (--catalogue)"
        raise InputError(f"The swap test of {model} needs {needs}. Give one, or leave {model} out.")
    runs = study.candidates[name].runs if new is None else [side[0] for side in versions(study, name, new)]
    reruns = () if new is None else versions(study, name, new)[0][1:]
    if model in SWAP_TOWERS:
        job = tasks.swap_towers.job(model, runs, study.log_split(), reruns=reruns)
    else:
        job = tasks.swap_classifier.job(
            model, runs, Plan(study, names=[name, new or name]).label_split, reruns=reruns
        )
    return job.labelled(f"Swap test of {model} on {name}")


def umap_jobs(study: Inputs, left: str, right: str) -> list[Job[ItemMap]]:
    sides = zip((left, right), versions(study, left, right), strict=True)
    return [tasks.umap_map.job(runs[0]).labelled(f"UMAP of {name}") for name, runs in sides]


def opening_pair(study: Inputs) -> tuple[str, str] | None:
    """The two versions that the pages compare first, or None when the study holds a single run."""
    names = sorted(study.candidates, key=lambda name: study.candidates[name].dim <= 2)
    first = working_candidate(study) or next(iter(names), None)
    if first is None or (len(names) == 1 and len(study.candidates[first].runs) == 1):
        return None
    return first, next((name for name in names if name != first), first)


def opening_jobs(study: Inputs) -> list[Job[Any]]:
    """All that the Overview, Stability and Explore pages show before anyone changes a control."""
    models = [model for model in swap_models(study) if model in ("lr", "dense")]
    jobs: list[Job[Any]] = [tasks.item_popularity.job(study.log_split())] if study.log else []
    for name, candidate in study.candidates.items():
        if len(candidate.runs) > 1:
            shown = name in (featured_candidate(study), working_candidate(study))
            jobs.append(stability_job(study, name))
            jobs += [swap_job(study, model, name) for model in models if shown or model == "lr"]
    if pair := opening_pair(study):
        jobs += [
            change_job(study, *pair),
            change_job(study, *pair, with_noise=False),
            soundness_job(study, *pair),
        ]
        jobs += [swap_job(study, model, *pair) for model in models[:1]]
    return list({job.key: job for job in jobs}.values())
