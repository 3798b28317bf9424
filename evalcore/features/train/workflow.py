"""Training candidates: the workflow, and its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import Candidate, Embeddings, InputError, Progress, TrainingError, silent
from evalcore.domain.embeddings import require_candidate_name
from evalcore.domain.wording import counted, listed
from evalcore.features.train.files import is_run, run_files, run_folders
from evalcore.features.train.plan import sweep, training_jobs
from evalcore.jobs import Job, Study
from evalcore.present.notebook import as_html
from evalcore.pretrain import PRETRAINERS, require_inputs
from evalcore.readers.export import embeddings_parquet
from evalcore.study.outputs import require_output, write_file
from evalcore.study.settings import Stated
from evalcore.study.workflow import Work, Workflow

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_RUNS = 100
_LARGEST_SEED = 2**31 - 1
_COLUMNS = ["candidate", "run", "seed", "items", "dim", "seconds", "file", "error"]


@dataclass(frozen=True, eq=False, repr=False)
class Training(Stated):
    """The runs that were asked for, finished or failed."""

    _study: Study
    _jobs: list[Job[Embeddings]]
    _files: dict[str, Path] = field(default_factory=dict)

    @property
    def candidates(self) -> list[Candidate]:
        """Those with a finished run, ready for ``compare``."""
        finished = {
            name: tuple(run for job in jobs if (run := self._study.result(job)) is not None)
            for name, jobs in _by_candidate(self._jobs).items()
        }
        return [Candidate(name, runs) for name, runs in finished.items() if runs]

    @property
    def runs(self) -> list[Embeddings]:
        return [run for candidate in self.candidates for run in candidate.runs]

    @property
    def failures(self) -> dict[str, str]:
        """The cause of each run that did not finish."""
        unfinished = [status for status in self._study.status(self._jobs) if status.state != "done"]
        return {status.label: status.error or "It was cancelled." for status in unfinished}

    def __repr__(self) -> str:
        finished = self.to_frame().dropna(subset="items")
        failed = f" {counted(len(self.failures), 'run')} failed." if self.failures else ""
        return f"Trained {counted(len(finished), 'run')} of {listed(list(finished['candidate'].unique()))}.{failed}"

    def _repr_html_(self) -> str:
        return as_html(self, self.to_frame().dropna(axis=1, how="all"), digits=1)

    def to_frame(self) -> pd.DataFrame:
        """One row a run. ``items`` counts those that got a vector."""
        frame = pd.DataFrame(self._records(), columns=_COLUMNS)
        return frame.astype({"items": "Int64", "dim": "Int64", "seconds": float})

    def to_json(self) -> dict[str, Any]:
        return {"method": self._jobs[0].arguments["method"], "runs": self._records()}

    def plot(self) -> "Figure":
        """The lengths of each run's vectors: a run that went wrong stands out."""
        from evalcore.features.train.figures import lengths_figure

        return lengths_figure(self.candidates, list(self._study.candidates))

    def _records(self) -> list[dict[str, Any]]:
        records, failures = [], self.failures
        for name, jobs in _by_candidate(self._jobs).items():
            for number, (job, status) in enumerate(zip(jobs, self._study.status(jobs), strict=True), 1):
                run = self._study.trained_run(job)
                records.append(
                    {
                        "candidate": name,
                        "run": number,
                        "seed": job.arguments["seed"],
                        "settings": dict(job.arguments["settings"]),
                        "items": run and run.n_items,
                        "dim": run and run.dim,
                        "seconds": status.seconds,
                        "file": str(self._files[job.key]) if job.key in self._files else None,
                        "error": failures.get(job.label),
                    }
                )
        return records


@dataclass(frozen=True)
class Train(Workflow[Training]):
    """``runs`` runs of the pre-trainer ``method``, from ``seed`` on, for each combination of ``settings``."""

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
        """The complete settings of each candidate."""
        return sweep(self.method, self.settings)

    def require_data(self, has_log: bool, catalogue: Any) -> None:
        for member in self.family:
            require_inputs(self.method, member, has_log, catalogue)

    def paths(self, out: Path, inputs: list[Any], force: bool, study: Path | None) -> list[Path]:
        """The file of each run under ``out``. It refuses to replace anything but the same run."""
        paths = []
        folders = run_folders(out, self.method, self.family, self.runs)
        for folder, member in zip(folders, self.family, strict=True):
            for seed, file in enumerate(run_files(self.runs), self.seed):
                is_repeat = partial(is_run, self.method, member, seed)
                require_output(
                    folder / file, [*inputs, member.get("model")], is_repeat, force=force, study=study
                )
                paths.append(folder / file)
        return paths

    def names(self, study: Study) -> list[str]:
        """Those of the candidates that the runs join."""
        return list(_by_candidate(self.jobs(study)))

    def jobs(self, study: Study) -> list[Job[Any]]:
        return training_jobs(study, self.method, self.family, self.runs, self.seed, self.name)

    def result(self, study: Study) -> Training | None:
        jobs = self.jobs(study)
        return Training(study, jobs) if Work(study, jobs).count("done") else None

    def run(self, study: Study, progress: Progress = silent) -> Training:
        """A run that fails leaves the others standing; if all do, their cause is raised."""
        training = Training(study, jobs := self.jobs(study))
        study.run(jobs, progress)
        if len(training.failures) == len(jobs):
            raise TrainingError(next(iter(training.failures.values())))
        return training


def write_runs(training: Training, paths: list[Path]) -> Training:
    """The same training, with the file of each finished run."""
    files = {}
    for job, path in zip(training._jobs, paths, strict=True):
        if (run := training._study.result(job)) is not None:
            files[job.key] = write_file(path, embeddings_parquet(run))
        else:  # An earlier run of this name would pass for the one that failed.
            path.unlink(missing_ok=True)
    return replace(training, _files=files)


def _require_runs(method: str, runs: int, seed: int) -> None:
    for name, value, least, most in (("runs", runs, 1, MOST_RUNS), ("seed", seed, 0, _LARGEST_SEED)):
        if value != int(value) or not least <= value <= most:
            raise InputError(f"{name} is {value!r}. Use a whole number from {least} to {most:,}.")
    if runs > 1 and not PRETRAINERS[method].seeded:
        raise InputError(
            f"The method {method!r} has no randomness, so {runs} runs would be {runs} copies. Ask for one run."
        )


def _by_candidate(jobs: list[Job[Embeddings]]) -> dict[str, list[Job[Embeddings]]]:
    grouped: dict[str, list[Job[Embeddings]]] = {}
    for job in jobs:
        grouped.setdefault(str(job.candidate), []).append(job)
    return grouped
