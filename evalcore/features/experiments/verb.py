"""The verb ``experiments``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.domain.wording import comma_list
from evalcore.features.experiments.result import Experiments
from evalcore.features.experiments.structure import RUNS
from evalcore.features.experiments.workflow import PARTS, PaperExperiments, file_named
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.draft import working_in
from evalcore.study.inputs import store_inputs
from evalcore.study.settings import TESTING, remembered, require_applied, warn_idle


def experiments(
    folder: str | Path | None = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    only: str | Sequence[str] = PARTS,
    runs: int = RUNS,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Experiments:
    """Run the paper's experiments on a data set. One that the data does not allow is skipped with its cause.

    Args:
        folder: A data set: a folder that holds log.* and catalogue.*.
        log: Events, as a path or a table, instead of the folder's.
        catalogue: Items, as a path or a table, instead of the folder's.
        only: Which to run, of ``models`` (CL-LR, CL-IP, BERT-LR, BERT-IP), ``towers``, ``sweep`` and ``structure``.
        runs: Runs of each pre-training in the structure test.
        study: A folder that keeps the results, so that a second call goes on where the first stopped.
        scheduler: The address of a Dask scheduler.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    workflow = PaperExperiments(comma_list(only), runs)
    if folder is not None:
        log = file_named(Path(folder), "log") if log is None else log
        catalogue = file_named(Path(folder), "catalogue") if catalogue is None else catalogue
    if "structure" not in workflow.names:
        warn_idle("the structure test", runs=runs != RUNS)
    with working_in(study, scheduler) as study, shown_progress(progress) as report:
        require_applied(study, options, log=log, catalogue=catalogue)
        store_inputs(study, log=log, catalogue=catalogue, options=options, check=workflow.require_data)
        kept = remembered(study, TESTING, events=log)
        return replace(workflow.run(study, report), remembered=kept)
