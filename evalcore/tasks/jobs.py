"""What the jobs of all tasks share. In place of a run, a number asks for random vectors that wide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from evalcore.domain import Embeddings, LabelSplit, LogSplit, Protocol
from evalcore.jobs import Job, Study
from evalcore.jobs.job import Arguments
from evalcore.pretrain.baselines import random_vectors
from evalcore.store.refs import CandidateRef, RunRef, TwoTowersRef
from evalcore.tasks.method import Method, MethodTable

RANDOM_DIM = 32
"""Studies know random vectors of this width as a run of None."""


class Request(NamedTuple):
    """The candidates that a comparison is about, and the settings that its jobs may depend on."""

    candidates: Mapping[str, CandidateRef]
    protocol: Protocol
    alpha: float


class TaskJobs(ABC):
    """Says which job gives each of a task's outcomes. It holds references to the inputs, and never the study."""

    split: Any
    """It refers to the test cases and to all that methods may learn from."""

    @abstractmethod
    def cases(self) -> Job[Any]:
        """Return the job that sums up the test cases."""

    @abstractmethod
    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        """Return the baselines that need no vectors, each with a job for every seed."""

    @abstractmethod
    def judge(self, method: Method, run: Any, seed: int) -> Job[Any]:
        """Return the job of a score or a model on what ``vectors`` returned, or on random vectors."""

    def can_judge(self, method: Method, candidate: CandidateRef) -> bool:
        """Say whether a candidate has the second table that the method needs. If not, it gets no job."""
        return candidate.has("users") or not method.needs_users

    def vectors(self, candidate: CandidateRef, run: int) -> Any:
        """Return what is judged of one run. A task with a second table for each run adds it here."""
        return candidate.runs[run]

    def context(self, study: Study) -> Any:
        """Return what the task needs besides its cases to grade and to explain outcomes."""
        return None

    def rankings(self, given: Mapping[str, Any], depth: int) -> dict[str, Job[Any]]:
        """Return the jobs that grade each candidate's own rankings, and the baselines, down to ``depth``."""
        return {}


def version_in(table: MethodTable, task: str) -> Callable[[Arguments], object]:
    return lambda arguments: table.named(arguments["method"], task).version


def run_width(arguments: Arguments) -> int:
    run = arguments.get("run")
    return run.dim if isinstance(run, RunRef | TwoTowersRef) else run or RANDOM_DIM


def or_random(run: Embeddings | int | None, split: LogSplit | LabelSplit) -> Embeddings:
    return run if isinstance(run, Embeddings) else random_vectors(split.item_ids, run or RANDOM_DIM, seed=0)
