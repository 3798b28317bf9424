"""The verb ``experiments``."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress
from evalcore.domain.wording import comma_list
from evalcore.features.experiments.four_models import FourModels
from evalcore.features.experiments.recommenders import sweep, towers
from evalcore.features.experiments.result import Experiments
from evalcore.features.experiments.structure import RUNS, Structure
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.settings import TESTING, remembered, require_applied, warn_idle
from evalcore.study.workflow import part_of

PARTS = ("models", "towers", "sweep", "structure")


def experiments(
    folder: str | Path | None = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    only: str | Sequence[str] = PARTS,
    runs: int = RUNS,
    target: str | None = None,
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
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        study: A folder that keeps the results, so that a second call goes on where the first stopped.
        scheduler: The address of a Dask scheduler.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    names = comma_list(only)
    if not names or set(names) - set(PARTS):
        raise InputError(f"Cannot run the experiments {', '.join(names)!r}. Choose among {', '.join(PARTS)}.")
    parts = dict(zip(PARTS, (FourModels().run, towers, sweep, Structure(runs).run), strict=True))
    if folder is not None:
        log = _file_named(Path(folder), "log") if log is None else log
        catalogue = _file_named(Path(folder), "catalogue") if catalogue is None else catalogue
    if "structure" not in names:
        warn_idle("the structure test", runs=runs != RUNS)
    with working_in(study, scheduler) as study, shown_progress(progress) as report:
        require_applied(study, options, log=log, catalogue=catalogue)
        protocol = changed_protocol(study, target=target)
        store_inputs(
            study, log=log, catalogue=catalogue, protocol=protocol, options=options, check=_require_data
        )
        remembered(study, TESTING, events=log, target=target)
        found = Experiments({}, {}, inputs=inputs_of(study))
        for number, name in enumerate(names):
            try:
                step = part_of(report, number / len(names), (number + 1) / len(names))
                found.parts[name] = parts[name](study, step)
            except InputError as error:
                found.skipped[name] = str(error)
        if not found.parts:
            raise InputError(" ".join(dict.fromkeys(found.skipped.values())))
        return found


def _require_data(has_log: bool, catalogue: Any) -> None:
    if not has_log and catalogue is None:
        raise InputError(
            "There is no data. Give a folder that holds log.parquet and catalogue.parquet, or --log and --catalogue."
        )


def _file_named(folder: Path, stem: str) -> Path | None:
    """Return the data set's one ``stem.*``, if it has one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name one that holds log.parquet and catalogue.parquet.")
    found = sorted(folder.glob(f"{stem}.*"))
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Name one with --{stem}.")
    return found[0] if found else None
