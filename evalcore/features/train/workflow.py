"""Training candidates in a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evalcore.domain import InputError, Progress, TrainingError, silent
from evalcore.domain.embeddings import require_candidate_name
from evalcore.features.train.plan import sweep, training_jobs
from evalcore.features.train.result import TrainedRuns
from evalcore.jobs import Job, Study
from evalcore.pretrain import PRETRAINERS, require_inputs
from evalcore.study.workflow import Work, Workflow

MOST_RUNS = 100
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Train(Workflow[TrainedRuns]):
    """Train ``runs`` runs of the pre-trainer ``method``, from ``seed`` on, for each combination of ``settings``."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    runs: int = 1
    seed: int = 0
    name: str | None = None

    def __post_init__(self) -> None:
        self.family  # noqa: B018 (working it out checks the method and the settings)
        _require_runs(self.method, self.runs, self.seed)
        if self.name is not None:
            require_candidate_name(self.name)

    @cached_property
    def family(self) -> list[dict[str, Any]]:
        """Return the complete settings of each candidate."""
        return sweep(self.method, self.settings)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)

    def require_data(self, has_log: bool, catalogue: Any) -> None:
        for member in self.family:
            require_inputs(self.method, member, has_log, catalogue)

    def names(self, study: Study) -> list[str]:
        """Return the names of the candidates that the runs join."""
        return list(dict.fromkeys(str(job.candidate) for job in self.jobs(study)))

    def jobs(self, study: Study) -> list[Job[Any]]:
        return training_jobs(study, self.method, self.family, self.seeds, self.name)

    def result(self, study: Study) -> TrainedRuns | None:
        jobs = self.jobs(study)
        return TrainedRuns(study, jobs) if Work(study, jobs).count("done") else None

    def run(self, study: Study, progress: Progress = silent) -> TrainedRuns:
        """A run that fails leaves the others standing; if all do, their cause is raised."""
        training = TrainedRuns(study, jobs := self.jobs(study))
        study.run(jobs, progress)
        if len(training.failures) == len(jobs):
            raise TrainingError(next(iter(training.failures.values())))
        return training


def _require_runs(method: str, runs: int, seed: int) -> None:
    for name, value, least, most in (("runs", runs, 1, MOST_RUNS), ("seed", seed, 0, _LARGEST_SEED)):
        if value != int(value) or not least <= value <= most:
            raise InputError(f"{name} is {value!r}. Use a whole number from {least} to {most:,}.")
    if runs > 1 and not PRETRAINERS[method].seeded:
        raise InputError(
            f"The method {method!r} has no randomness, so {runs} runs would be {runs} copies. Ask for one run."
        )
