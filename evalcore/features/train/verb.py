"""The verb ``train``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress
from evalcore.domain.protocol import TARGETS
from evalcore.domain.wording import comma_list
from evalcore.features.train.files import free_paths, write_runs
from evalcore.features.train.result import TrainedRuns
from evalcore.features.train.workflow import Train
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.pretrain import PRETRAINERS
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, folder_of, store_inputs
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def train(
    method: str = "item2vec",
    *,
    log: Any = None,
    catalogue: Any = None,
    runs: int = 1,
    seed: int = 0,
    name: str | None = None,
    cutoff: str | None = None,
    target: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
    **settings: Any,
) -> TrainedRuns:
    """Train independent runs on the log's training part and the catalogue.

    A run that fails leaves the others standing; if all do, their cause is raised.

    Args:
        method: The pre-trainer's name. ``evalcore train --help`` lists them, with their settings.
        log: All events, as a path or a table. Only the training part is read.
        catalogue: Items with their text, as a path or a table.
        runs: How many runs of each candidate.
        seed: The first run's seed; the others count on.
        name: The candidate's name. By default it follows from the settings.
        cutoff: Hold out all events from this time on. An empty text drops the study's cutoff.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
            ``supervised`` has a setting of this name too, and takes both at once, as in ``"visit,label"``.
        out: A folder for run-01.parquet and so on, with a folder in it for each candidate of a sweep.
        force: Replace other files than runs of the same pre-trainer, settings and seed.
        study: A folder that keeps the runs as candidates, and supplies any input that is left out.
        scheduler: The address of a Dask scheduler.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
        **settings: The pre-trainer's own, such as ``dim=2``. Lists, as in ``window=[2, 5], negatives=[3, 10]``,
            make a candidate of every combination.
    """
    held_out, labels = _target_words(method, target)
    workflow = Train(method, settings | ({"target": labels} if labels else {}), runs, seed, name)
    options = replace(options, fields=comma_list(settings.get("fields") or ()))
    given = {"log": log, "catalogue": catalogue, "options": options}
    paths = [] if out is None else free_paths(Path(out), workflow, [*given.values()], force, folder_of(study))
    if out is None:
        warn_idle("--out", force=force)
    with working_in(study, scheduler) as study, shown_progress(progress) as report:
        require_applied(study, options, log=log, catalogue=catalogue)
        protocol = changed_protocol(study, cutoff=cutoff, target=held_out)
        report(0.0, "reading the inputs")
        store_inputs(study, **given, protocol=protocol, check=workflow.require_data)
        remembered(study, SPLITTING, events=log, cutoff=cutoff, target=held_out)
        trained = replace(workflow.run(study, report), inputs=inputs_of(study))
    return replace(trained, _files=write_runs(study, trained._jobs, paths) if paths else {})


def _target_words(method: str, target: str | Sequence[str] | None) -> tuple[str | None, list[str]]:
    """Tell what is held out from the values of the pre-trainer's own setting of that name."""
    words = comma_list(target or ())
    has_own = method in PRETRAINERS and "target" in PRETRAINERS[method].defaults
    held_out = [word for word in words if word in TARGETS or not has_own]
    if len(held_out) > 1:
        raise InputError(f"A log is split in one way at a time. Choose {' or '.join(TARGETS)}.")
    return next(iter(held_out), None), [word for word in words if word not in held_out]
