"""What every task provides, so that verdicts, jobs and pages need to know none by name."""

import typing
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, Origin, Protocol
from evalcore.jobs import Study
from evalcore.metrics.intervals import Measurement
from evalcore.metrics.table import MetricTable
from evalcore.tasks.inputs import InputKind
from evalcore.tasks.jobs import Request, TaskJobs
from evalcore.tasks.method import Method
from evalcore.tasks.slices import ItemError, Slices, Slicing

RANDOM = "baseline:random"
FEWEST_CASES = 10
"""Fewer independent test cases name no winner."""


class Role(Enum):
    """What a baseline is there to show. A verdict goes by the role, and never by the name."""

    TRIVIAL = auto()
    """Vectors that do not clearly beat it have shown nothing."""
    STRONG = auto()
    """It is what a team could do with no embeddings at all."""
    ABLATION = auto()
    """It is the judging method itself, with the vectors taken away."""


class Baseline(NamedTuple):
    """The ``name`` starts with ``baseline:`` and stands in tables. The ``title`` stands in sentences."""

    name: str
    title: str
    role: Role


RANDOM_VECTORS = Baseline(RANDOM, "random vectors", Role.TRIVIAL)


def is_baseline(name: str) -> bool:
    return name.startswith("baseline:")


def is_random(name: str) -> bool:
    """Random vectors as wide as the widest candidate have the plain name, and narrower ones end in their width."""
    return name.startswith(RANDOM)


class Extra(StrEnum):
    """A part of a comparison that only some tasks have. The value is its title."""

    COLD_START = "Cold start"
    CONFUSIONS = "Confusions"
    CURVES = "Training curves"
    RANKINGS = "Your rankings"
    SHOPPERS = "One shopper"


class Grader(typing.Protocol):
    """Turns an outcome into a metric, on the test cases marked in ``keep``."""

    @property
    def keep(self) -> NDArray[np.bool_]: ...

    def measure(self, metric: str, outcome: Any) -> Measurement: ...

    def within(self, keep: NDArray[np.bool_]) -> Self: ...


@dataclass(frozen=True, eq=False)
class Conditions:
    """What candidates were tested under."""

    origins: Mapping[str, tuple[Origin | None, ...]]
    """Each candidate has an entry for every run."""
    cases: Mapping[str, Any] = field(default_factory=dict)
    """Each task has the result of its ``cases`` job, or None until that is done."""
    context: Mapping[str, Any] = field(default_factory=dict)
    """Each task with cases has what its ``TaskJobs.context`` returned. Only that task reads it."""
    inputs: Collection[InputKind] = ()
    protocol: Protocol = field(default_factory=Protocol)
    clip: float | None = None
    """The popularity correction caps its weights at this percentile. None turns the correction off."""
    current: str | None = None
    leaked: Mapping[str, str] = field(default_factory=dict)
    """These candidates saw test events, each for the cause given."""
    unsure: Sequence[str] = ()
    """These candidates may have seen test events."""
    declared: Sequence[str] = ()
    """The user has stated what these candidates were trained on."""
    with_users: Sequence[str] = ()
    """These candidates have user vectors."""
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Notes stand under the name of a method, or under an empty name if they concern all."""


class Task(ABC):
    """Something that embeddings are tested on. ``tests/tasks/test_toy_task.py`` holds the smallest whole example."""

    name: str
    title: str
    inputs: tuple[InputKind, ...]
    """A study that holds all of these is compared on this task."""
    metrics: MetricTable
    default_metric: str
    baselines: tuple[Baseline, ...]
    slicings: ClassVar[Mapping[str, Slicing]] = {}
    extras: tuple[Extra, ...] = ()
    item_error: ItemError | None = None
    judged_only: str = ""
    """Where not all items are judged, this metric is the default one on the judged items alone."""
    can_weigh: bool = False
    """The popularity correction applies only where this is set."""
    plain_metric: str
    plain_result: str
    """This phrase says for anyone what the plain metric counts. It has a place for "11 of 100"."""
    plain_case: str
    answer: str = "rank"
    case_noun: str
    listed_cases: str = "users"
    """This names what a file of rankings has lists for, in the words "12% of the users"."""
    held_out: str
    uncovered_fate: str
    """This phrase says what becomes of items with no vector."""

    @property
    def needs(self) -> str:
        """Name the task's inputs and their flags."""
        return " and ".join(f"{kind.words} ({kind.flag})" for kind in self.inputs)

    @property
    def readable(self) -> list[InputKind]:
        """The task's inputs, and those that only a way of slicing it needs."""
        return [*self.inputs, *(way.needs for way in self.slicings.values() if way.needs)]

    def is_possible(self, study: Study) -> bool:
        return all(kind.is_in(study) for kind in self.inputs)

    def slicings_for(self, conditions: Conditions) -> list[str]:
        """Return the ways to slice the task that the study's data allows."""
        return [by for by, way in self.slicings.items() if not way.needs or way.needs in conditions.inputs]

    @abstractmethod
    def jobs(self, study: Study, request: Request) -> TaskJobs:
        """Return the task's jobs for a study that holds its inputs."""

    @abstractmethod
    def grader(self, conditions: Conditions) -> Grader: ...

    @abstractmethod
    def split_words(self, conditions: Conditions) -> str:
        """Say in a plain sentence what was held out."""

    def evaluate(self, method: Method, run: Embeddings, split: Any, seed: int = 0, **available: Any) -> Any:
        """Fit the user's own model without the test cases, and return its outcome on each of them."""
        raise InputError(f"The {self.name} task takes no model of your own.")

    def plain_words(self, conditions: Conditions, method: Method) -> str:
        """Return ``plain_result``, or what is true in its place under these conditions."""
        return self.plain_result

    def deciding(self, scores: Sequence[Method], conditions: Conditions) -> Method:
        """Say which of one use's scores judges it on these test cases."""
        return scores[0]

    def grading_key(self, conditions: Conditions) -> str:
        """Name what the grader depends on besides the jobs and the correction, for the key of stored tables."""
        return ""

    def slices(self, by: str, conditions: Conditions) -> Slices:
        """Return the test cases of each group, for one of the ``slicings``."""
        return {}

    def describe(self, conditions: Conditions, places: NDArray[np.integer]) -> pd.DataFrame:
        """Say what the test cases at these places of a flattened slice are. Columns of items' ids end in ``item``."""
        return pd.DataFrame({"case": places + 1})

    def answers(self, conditions: Conditions, outcome: Any) -> NDArray[Any]:
        """Return each test case's ``answer``. A tie gives its middle rank, and what is not ranked has none."""
        ranks = outcome.above + (outcome.tied + 1) // 2
        return np.where((outcome.tied > 0) & (ranks <= (outcome.depth or np.inf)), ranks, np.array(None))

    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        """Return the candidates that saw the test cases, each with the cause, and those that may have."""
        return {}, ()

    def caveats(self, conditions: Conditions, method: Method) -> Iterator[str]:
        """Yield what a reader must know about the test cases."""
        yield from ()

    def confounds(self, conditions: Conditions) -> Iterator[str]:
        """Yield what favours some candidates for a reason other than their quality."""
        yield from ()

    def head_start(self, conditions: Conditions, challenger: str, current: str) -> str:
        """Say what in their vectors' coverage flatters the challenger, and so keeps a gate shut; or nothing."""
        return ""

    def objection(self, conditions: Conditions) -> str:
        """Say why these test cases cannot name a winner, with the remedy; or nothing, if they can."""
        return ""
