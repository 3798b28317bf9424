"""The verb ``experiments``: the paper's experiments on one data set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.domain import InputError, Progress
from evalcore.jobs import Study
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.workflows.compare.plan import Plan
from evalcore.workflows.experiments import four_models
from evalcore.workflows.experiments.recommenders import sweep_experiment, towers_experiment
from evalcore.workflows.experiments.result import Experiment
from evalcore.workflows.experiments.structure import (
    RUNS,
    require_structure_runs,
    stored_structure,
    structure_jobs,
)
from evalcore.workflows.inputs import opened, store_data
from evalcore.workflows.progress import shown_progress
from evalcore.workflows.steps import finish, part_of

PARTS = ("models", "towers", "sweep", "structure")


@dataclass(frozen=True, eq=False, repr=False)
class Experiments:
    """Index it by a part's name. ``skipped`` says why a part that was asked for is missing."""

    parts: dict[str, Experiment]
    skipped: dict[str, str]

    def __getitem__(self, name: str) -> Experiment:
        return self.parts[name]

    def __repr__(self) -> str:
        sections = [f"### {part.title}\n\n{part}" for part in self.parts.values()]
        return "\n\n".join(sections + self._skipped_notes())

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._skipped_notes())
        return "".join(part._repr_html_() for part in self.parts.values()) + notes

    def to_frame(self) -> pd.DataFrame:
        frames = {name: part.to_frame() for name, part in self.parts.items()}
        return pd.concat(frames, names=["experiment"]).reset_index(level=0).reset_index(drop=True)

    def to_json(self) -> dict[str, Any]:
        return {
            "experiments": {name: part.to_json() for name, part in self.parts.items()},
            "skipped": self.skipped,
        }

    def plot(self, name: str | None = None) -> Any:
        """One part's figure; by default the first's."""
        return self[name or next(iter(self.parts))].plot()

    def _skipped_notes(self) -> list[str]:
        return [f"Skipped {name}. {cause}" for name, cause in self.skipped.items()]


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
    """Run the paper's experiments on a ``folder`` that holds log.* and catalogue.*, or on those given apart.

    ``only`` picks among ``models`` (CL-LR, CL-IP, BERT-LR, BERT-IP), ``towers``, ``sweep`` and ``structure``,
    which takes ``runs``. A part that the data does not allow is skipped with its cause. With a ``study``,
    a second call goes on where the first stopped.
    """
    names = list(dict.fromkeys(word.strip() for word in (only.split(",") if isinstance(only, str) else only)))
    if not names or set(names) - set(PARTS):
        raise InputError(f"Cannot run the experiments {', '.join(names)!r}. Choose among {', '.join(PARTS)}.")
    require_structure_runs(runs)
    if folder is not None:
        log = _named(Path(folder), "log") if log is None else log
        catalogue = _named(Path(folder), "catalogue") if catalogue is None else catalogue
    study = opened(study, scheduler)
    store_data(study, log, catalogue, None, options, _require_data)
    steps: dict[str, Callable[[Study, Progress], Experiment]] = {
        "models": _four_models,
        "towers": towers_experiment,
        "sweep": sweep_experiment,
        "structure": lambda study, report: _structure(study, runs, report),
    }
    parts, skipped = {}, {}
    with shown_progress(progress) as report:
        for number, name in enumerate(names):
            try:
                parts[name] = steps[name](study, part_of(report, number, len(names)))
            except InputError as error:
                skipped[name] = str(error)
    if not parts:
        raise InputError(" ".join(dict.fromkeys(skipped.values())))
    return Experiments(parts, skipped)


def _named(folder: Path, stem: str) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name one that holds log.parquet and catalogue.parquet.")
    found = sorted(folder.glob(f"{stem}.*"))
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Name one with --{stem}.")
    return found[0] if found else None


def _require_data(has_log: bool, catalogue: Any) -> None:
    if not has_log and catalogue is None:
        raise InputError(
            "There is no data. Give a folder that holds log.parquet and catalogue.parquet, or --log and --catalogue."
        )


def _four_models(study: Study, progress: Progress) -> Experiment:
    """A family that cannot be trained, such as BERT without its extra, leaves the other standing."""
    four_models.require_labels(study)
    lacking = {}
    for number, family in enumerate(four_models.FAMILIES):
        try:
            jobs = four_models.family_jobs(study, family)
            held = four_models.family_candidates(study).get(family)
            if held in (None, jobs[0].candidate):
                finish(study, jobs, part_of(progress, number, 3))
        except InputError as error:
            lacking[family] = str(error)
    if not (chosen := four_models.family_candidates(study)):
        raise InputError(lacking["CL"])
    plan = Plan(study)
    finish(study, four_models.four_models_jobs(plan, chosen), part_of(progress, 2, 3))
    result = _readable(four_models.stored_four_models(study, plan, chosen))
    result.notes.extend(
        f"There are no {family} rows. {cause}" for family, cause in lacking.items() if family not in chosen
    )
    return result


def _structure(study: Study, runs: int, progress: Progress) -> Experiment:
    finish(study, structure_jobs(study, runs), progress)
    # Both are stored, so that the page opens on either at once.
    stored_structure(study, runs, "micro_f1")
    return _readable(stored_structure(study, runs))


def _readable(result: Experiment | None) -> Experiment:
    if result is None:
        raise InputError("A finished result cannot be read back. Check the study's disk, and run it again.")
    return result
