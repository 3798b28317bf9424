"""The verbs that measure stability, check a new version and explore two candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalcore.domain import Candidate, InputError, Progress
from evalcore.drift.ship import DEFAULT_MAX_LOST, require_thresholds
from evalcore.jobs import Job, Study
from evalcore.readers import ReadOptions, read_catalogue, read_log, read_runs
from evalcore.readers.options import DEFAULTS
from evalcore.workflows.progress import shown_progress
from evalcore.workflows.stability.explore import Exploration
from evalcore.workflows.stability.plan import change_job, soundness_job, stability_job, swap_job, umap_jobs
from evalcore.workflows.stability.runs import RunStability
from evalcore.workflows.stability.ship import ShipCheck


def check_stability(
    runs: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> RunStability:
    """Measure how far independent runs of one method agree, and how much of the difference is rotation.

    ``runs`` is a folder, or a list of files or tables. ``swap`` names the models of the swap test: by default
    ``lr`` if the ``catalogue`` has labels, and otherwise ``dense`` if there is a ``log``.
    """
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        study = _study({"the runs": runs}, catalogue, log, options)
        swaps = [swap_job(study, model, "the runs") for model in _models(study, swap)]
        remarks = _finish(study, stability_job(study, "the runs"), swaps, swap is not None, report)
    found = RunStability.of(study, "the runs")
    return replace(found, remarks=remarks)  # type: ignore[type-var, return-value]


def check_version(
    old: Any,
    new: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    min_overlap: float | None = None,
    max_loss: float | None = None,
    max_lost: float = DEFAULT_MAX_LOST,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> ShipCheck:
    """Say whether ``new`` can replace ``old``. Each is one run or several; the first is the one that is served.

    The new version is held if it loses more than ``max_lost`` of the items (of their events, with a log), if its
    health is seriously wrong, if its neighbour overlap with the old is under ``min_overlap`` (by default, under what
    run noise explains), or if a stand-in model loses more than ``max_loss`` of its score on the aligned vectors
    (by default, 5% beyond what a rerun of the old version costs it).
    """
    require_thresholds(min_overlap, max_loss, max_lost)
    names = "the old version", "the new version"
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        study = _study(dict(zip(names, (old, new), strict=True)), catalogue, log, options)
        swaps = [swap_job(study, model, *names) for model in _models(study, swap)]
        study.compute(soundness_job(study, *names))
        # A gate must not pass because one of its checks could not run.
        _finish(study, change_job(study, *names), swaps, True, report)
    found = ShipCheck.of(study, *names)
    return replace(found, min_overlap=min_overlap, max_loss=max_loss, max_lost=max_lost)  # type: ignore[type-var, return-value]


def _study(sources: dict[str, Any], catalogue: Any, log: Any, options: ReadOptions) -> Study:
    study = Study.temporary()
    study.update(
        log=None if log is None else read_log(log, options),
        catalogue=None if catalogue is None else read_catalogue(catalogue, options),
        candidates=(_candidate(name, source, options) for name, source in sources.items()),
    )
    return study


def _candidate(name: str, source: Any, options: ReadOptions) -> Candidate:
    runs = read_runs(source, options)
    if len(dims := sorted({run.dim for run in runs})) > 1:
        raise InputError(
            f"Runs of one method have one dimension, and these have {', '.join(map(str, dims))}. To compare two "
            "versions of different dimensions, give them to the ship check as old and new."
        )
    return Candidate(name, tuple(runs))


def _models(study: Study, swap: str | Sequence[str] | None) -> list[str]:
    if swap is None:
        return ["lr"] if study.label_split() else ["dense"] if study.log else []
    words = (
        word.strip().lower()
        for part in ([swap] if isinstance(swap, str) else swap)
        for word in part.split(",")
    )
    return [word for word in dict.fromkeys(words) if word not in ("", "none")]


def _finish(
    study: Study, main: Job[Any], swaps: Sequence[Job[Any]], strict: bool, progress: Progress
) -> tuple[str, ...]:
    """Returns why a swap test could not be made, unless ``strict`` makes that an error."""
    middle = 0.3 if swaps else 1.0
    study.compute(main, lambda share, step: progress(share * middle, step))
    failures = study.run(swaps, lambda share, step: progress(middle + share * (1 - middle), step))
    remarks = tuple(f"The swap test could not be made. {failure.error}" for failure in failures)
    if strict and remarks:
        raise InputError(f"{remarks[0]} To go without the test, pass --swap none.")
    return remarks


def explore(
    left: Any,
    right: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    umap: bool = False,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Exploration:
    """Set two tables of vectors side by side, on PCA maps or, with ``umap``, on UMAP's (which take minutes)."""
    with shown_progress(progress) as report:
        study = _study({"left": left, "right": right}, catalogue, log, options)
        change = study.compute(change_job(study, "left", "right", with_noise=False), report)
        found = Exploration.of(study, "left", "right", change)
        if umap:
            found = found.with_maps(
                *(study.compute(job, report) for job in umap_jobs(study, "left", "right"))
            )
    return found
