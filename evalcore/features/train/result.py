"""What ``train`` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import Candidate, Embeddings
from evalcore.domain.wording import counted, listed
from evalcore.features.train.queries import encoding_notes
from evalcore.jobs import Job, Study
from evalcore.present.result import Result
from evalcore.present.section import Section, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class TrainedRuns(Result):
    """These are the runs that were asked for, finished or failed."""

    _study: Study
    _jobs: list[Job[Embeddings]]
    _files: dict[str, Path] = field(default_factory=dict)

    @property
    def candidates(self) -> list[Candidate]:
        """Return the candidates that have a finished run, ready for ``compare``."""
        finished: dict[str, list[Embeddings]] = {}
        for job in self._jobs:
            if (run := self._study.result(job)) is not None:
                finished.setdefault(str(job.candidate), []).append(run)
        return [Candidate(name, tuple(runs)) for name, runs in finished.items()]

    @property
    def runs(self) -> list[Embeddings]:
        return [run for candidate in self.candidates for run in candidate.runs]

    @property
    def failures(self) -> dict[str, str]:
        """Return the cause of each run that did not finish, by the run's label."""
        unfinished = [status for status in self._study.status(self._jobs) if status.state != "done"]
        return {status.label: status.error or "It was cancelled." for status in unfinished}

    @property
    def notes(self) -> list[str]:
        """Say which prompts the encoders were given, and how many texts they cut short."""
        return encoding_notes(self._study, dict.fromkeys(str(job.candidate) for job in self._jobs))

    def sections(self) -> list[Section]:
        finished = self.to_frame().dropna(subset="items").dropna(axis=1, how="all")
        answer = f"Trained {counted(len(finished), 'run')} of {listed(list(finished['candidate'].unique()))}."
        answer += f" {counted(len(self.failures), 'run')} failed." if self.failures else ""
        failures = [f"{label} failed. {cause}" for label, cause in self.failures.items()]
        tables, notes = [Table("Runs", finished, digits=1)], [*failures, *self.notes]
        return [Section("Training", answer, figure=self.plot, tables=tables, notes=notes)]

    def to_frame(self) -> pd.DataFrame:
        """Return one row a run. ``items`` counts those that got a vector."""
        frame = pd.DataFrame(self._records()).drop(columns="settings")
        return frame.astype({"items": "Int64", "dim": "Int64", "seconds": float})

    def answer_json(self) -> dict[str, Any]:
        return {"method": self._jobs[0].arguments["method"], "runs": self._records(), "notes": self.notes}

    def plot(self) -> "Figure":
        """Plot the lengths of each run's vectors, among which a run that went wrong stands out."""
        from evalcore.features.train.figures import lengths_figure

        return lengths_figure(self.candidates, list(self._study.candidates))

    def _records(self) -> list[dict[str, Any]]:
        names, failures = [job.candidate for job in self._jobs], self.failures
        return [
            {
                "candidate": job.candidate,
                "run": names[: place + 1].count(job.candidate),
                "seed": job.arguments["seed"],
                "settings": dict(job.arguments["settings"]),
                "items": run and run.n_items,
                "dim": run and run.dim,
                "seconds": status.seconds,
                "file": str(self._files[job.key]) if job.key in self._files else None,
                "error": failures.get(job.label),
            }
            for place, (job, status) in enumerate(
                zip(self._jobs, self._study.status(self._jobs), strict=True)
            )
            for run in [self._study.trained_run(job)]
        ]
