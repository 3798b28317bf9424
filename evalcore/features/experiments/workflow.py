"""The paper's experiments on one data set, one after another."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress, silent
from evalcore.features.experiments.four_models import FourModels
from evalcore.features.experiments.recommenders import Sweep, Towers
from evalcore.features.experiments.result import Experiment, Experiments
from evalcore.features.experiments.structure import RUNS, Structure
from evalcore.jobs import Job, Study
from evalcore.study.workflow import Workflow, part_of

PARTS = ("models", "towers", "sweep", "structure")


@dataclass(frozen=True)
class PaperExperiments(Workflow[Experiments]):
    """``names`` are among ``PARTS``, and ``runs`` is the structure test's. What the data does not allow is skipped."""

    names: Sequence[str] = PARTS
    runs: int = RUNS

    def __post_init__(self) -> None:
        if not self.names or set(self.names) - set(PARTS):
            raise InputError(
                f"Cannot run the experiments {', '.join(self.names)!r}. Choose among {', '.join(PARTS)}."
            )
        self._parts()  # Each checks its own settings.

    def require_data(self, has_log: bool, catalogue: Any) -> None:
        if not has_log and catalogue is None:
            raise InputError(
                "There is no data. Give a folder that holds log.parquet and catalogue.parquet, "
                "or --log and --catalogue."
            )

    def jobs(self, study: Study) -> list[Job[Any]]:
        jobs = []
        for part in self._parts().values():
            with suppress(InputError):
                jobs += part.jobs(study)
        return jobs

    def result(self, study: Study) -> Experiments | None:
        found = self._gathered(lambda part, number: part.result(study))
        return found if found.parts else None

    def run(self, study: Study, progress: Progress = silent) -> Experiments:
        count = len(self.names)
        found = self._gathered(
            lambda part, number: part.run(study, part_of(progress, number / count, (number + 1) / count))
        )
        if not found.parts:
            raise InputError(" ".join(dict.fromkeys(found.skipped.values())))
        return found

    def _parts(self) -> dict[str, Workflow[Experiment]]:
        parts = dict(zip(PARTS, (FourModels(), Towers(), Sweep(), Structure(self.runs)), strict=True))
        return {name: parts[name] for name in self.names}

    def _gathered(self, answer: Callable[[Workflow[Experiment], int], Experiment | None]) -> Experiments:
        found = Experiments({}, {})
        for number, (name, part) in enumerate(self._parts().items()):
            try:
                if experiment := answer(part, number):
                    found.parts[name] = experiment
            except InputError as error:
                found.skipped[name] = str(error)
        return found


def file_named(folder: Path, stem: str) -> Path | None:
    """The data set's one ``stem.*``, if it has one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name one that holds log.parquet and catalogue.parquet.")
    found = sorted(folder.glob(f"{stem}.*"))
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Name one with --{stem}.")
    return found[0] if found else None
