"""The verb ``train``."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow.parquet as pq

from evalcore.domain import Candidate, Embeddings, InputError, Progress, TrainingError
from evalcore.domain.embeddings import require_candidate_name
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import counted, listed
from evalcore.jobs import Job, Study
from evalcore.pretrain import METHODS, require_inputs
from evalcore.readers.export import ORIGIN_KEY, embeddings_parquet
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.workflows.inputs import folder_of, opened, store_data
from evalcore.workflows.outputs import RECIPE_KEY, require_output, write_file
from evalcore.workflows.progress import shown_progress
from evalcore.workflows.train.plan import require_runs, sweep, swept_settings, training_jobs

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_COLUMNS = ["candidate", "run", "seed", "items", "dim", "seconds", "file", "error"]


@dataclass(frozen=True, eq=False, repr=False)
class Training:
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
        table = self.to_frame().dropna(axis=1, how="all").to_html(index=False, na_rep="")
        return f"<p>{escape(repr(self))}</p>{table}"

    def to_frame(self) -> pd.DataFrame:
        """One row a run. ``items`` counts those that got a vector."""
        frame = pd.DataFrame(self._records(), columns=_COLUMNS)
        return frame.astype({"items": "Int64", "dim": "Int64", "seconds": float})

    def to_json(self) -> dict[str, Any]:
        return {"method": self._jobs[0].arguments["method"], "runs": self._records()}

    def plot(self) -> "Figure":
        """The lengths of each run's vectors: a run that went wrong stands out."""
        from evalcore.figures.training import lengths_figure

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


def train(
    method: str = "item2vec",
    *,
    log: Any = None,
    catalogue: Any = None,
    runs: int = 1,
    seed: int = 0,
    name: str | None = None,
    cutoff: str | None = None,
    out: str | Path | None = None,
    force: bool = False,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
    **settings: Any,
) -> Training:
    """Train ``runs`` independent runs on the log's training part and the catalogue.

    ``settings`` are the method's own, such as ``dim=2``. A list, as in ``window=[2, 5], negatives=[3, 10]``,
    makes a candidate of every combination. ``out`` is a folder for run-01.parquet and so on, with a folder in
    it for each candidate of a sweep. Only with ``force`` do they replace other files than runs of the same method,
    settings and seed. A ``study`` keeps the runs as candidates, and supplies what is left out.
    A run that fails leaves the others standing; if all do, their cause is raised.
    """
    family = sweep(method, settings)
    require_runs(method, runs, seed)
    if name is not None:
        require_candidate_name(name)
    folders = [] if out is None else _folders(Path(out), method, family, runs)
    for folder, member in zip(folders, family, strict=False):
        inputs = [log, catalogue, options, member.get("model")]
        for number, file in enumerate(run_files(runs)):
            is_repeat = partial(_is_run, method, member, seed + number)
            require_output(folder / file, inputs, is_repeat, force=force, study=folder_of(study))
    study = opened(study, scheduler)

    def check(has_log: bool, items: Any) -> None:
        for member in family:
            require_inputs(method, member, has_log, items)

    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        store_data(study, log, catalogue, cutoff, options, check)
        training = Training(study, jobs := training_jobs(study, method, settings, runs, seed, name))
        study.run(jobs, report)
    if len(training.failures) == len(jobs):
        raise TrainingError(next(iter(training.failures.values())))
    files = {}
    for folder, own_jobs in zip(folders, _by_candidate(jobs).values(), strict=False):
        for job, file in zip(own_jobs, run_files(runs), strict=True):
            if (run := study.result(job)) is not None:
                files[job.key] = write_file(folder / file, embeddings_parquet(run))
            else:  # An earlier run of this name would pass for the one that failed.
                (folder / file).unlink(missing_ok=True)
    return replace(training, _files=files)


def _by_candidate(jobs: list[Job[Embeddings]]) -> dict[str, list[Job[Embeddings]]]:
    grouped: dict[str, list[Job[Embeddings]]] = {}
    for job in jobs:
        grouped.setdefault(str(job.candidate), []).append(job)
    return grouped


def run_files(runs: int) -> list[str]:
    return [f"run-{number:02}.parquet" for number in range(1, runs + 1)]


def _is_run(method: str, settings: dict[str, Any], seed: int, path: Path) -> bool:
    """Whether it was trained in this way, on whatever data: a nightly command meets a longer log."""
    metadata = pq.read_schema(path).metadata or {}
    origin = json.loads(metadata.get(ORIGIN_KEY, "{}"))
    # A model's folder is data too, so its checksum may have changed.
    alike = origin.get("settings", {}) | {"checksum": ""} == settings | {"checksum": ""}
    return (
        # A consensus keeps its first run's origin.
        RECIPE_KEY not in metadata
        and origin.get("method") == method
        and alike
        and (origin.get("seed") == seed or not METHODS[method].seeded)
    )


def _folders(out: Path, method: str, family: list[dict[str, Any]], runs: int) -> list[Path]:
    """One for each candidate. A folder's files are read as one candidate, so no older run may stay in it."""
    swept = swept_settings(family)
    names = ["-".join([method, *(f"{key}{member.get(key, '')}"[-24:] for key in swept)]) for member in family]
    if len(set(map(file_name, names))) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    folders = [out / file_name(name) for name in names] if swept else [out]
    for folder in folders:
        if older := sorted({path.name for path in folder.glob("run-*.parquet")} - set(run_files(runs))):
            raise InputError(
                f"{folder} holds {counted(len(older), 'older run')} (first: {older[0]}) that would be mixed with "
                "the new ones. Delete them, or name another folder."
            )
    return folders
