"""What every task provides, so that verdicts, jobs and pages need to know none by name."""

import typing
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, LabelSplit, LogSplit, Origin, Protocol
from evalcore.metrics.intervals import Measurement
from evalcore.metrics.table import MetricTable
from evalcore.tasks.method import Method

RANDOM, COUNTS, NO_VECTORS = "baseline:random", "baseline:counts", "baseline:no-vectors"
_BANDS = 5

Slices = dict[str, NDArray[np.bool_]]


def is_baseline(name: str) -> bool:
    return name.startswith("baseline:")


def is_random(name: str) -> bool:
    """Random vectors as wide as the widest candidate have the plain name, and narrower ones end in their width."""
    return name.startswith(RANDOM)


class Grader(typing.Protocol):
    """Turns an outcome into a metric, on the test cases marked in ``keep``."""

    @property
    def keep(self) -> NDArray[np.bool_]: ...

    def measure(self, metric: str, outcome: Any) -> Measurement: ...

    def within(self, keep: NDArray[np.bool_]) -> Self: ...


class Slicing(NamedTuple):
    """A way to group test cases. It ``needs`` a field of ``Conditions``, or nothing."""

    title: str
    meaning: str
    needs: str = ""


class Copies(NamedTuple):
    """The ``share`` of test cases that repeat another, and how many independent cases all of them are ``worth``."""

    share: float = 0.0
    worth: float = np.inf

    @property
    def abound(self) -> bool:
        """A few users agree by chance, and each of those is evidence."""
        return self.share > 0.1


@dataclass(frozen=True, eq=False)
class Conditions:
    """What candidates were tested under. The splits are loaded on demand, since few questions need them.

    ``cases`` holds each task's summary of its test cases, and ``origins`` an entry for each run of each
    candidate. ``clip`` is the popularity correction's percentile, or None without the correction. ``leaked`` gives the
    cause for each candidate that saw test events, ``unsure`` names those that may have, and ``declared`` those whose
    training data the user has stated. ``uneven`` says if they rank different items, and ``notes`` are by method,
    or under no name for all.
    """

    origins: Mapping[str, tuple[Origin | None, ...]]
    cases: Mapping[str, Any] = field(default_factory=dict)
    protocol: Protocol = field(default_factory=Protocol)
    clip: float | None = None
    has_recall_set: bool = False
    log_split: Callable[[], LogSplit] | None = None
    label_split: Callable[[], LabelSplit] | None = None
    current: str | None = None
    leaked: Mapping[str, str] = field(default_factory=dict)
    unsure: Sequence[str] = ()
    declared: Sequence[str] = ()
    uneven: str = ""
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    copies: Copies = field(default_factory=Copies)


class Task(ABC):
    name: str
    title: str
    needs: str
    """The input that turns it on, in words."""
    metrics: MetricTable
    default_metric: str
    plain_metric: str
    plain_result: str
    """What that metric counts, for anyone: a phrase with a place for "11 of 100"."""
    plain_case: str
    can_weigh: bool = False
    """Whether the popularity correction applies."""
    case_noun: str
    held_out: str
    uncovered_fate: str
    """What becomes of items with no vector."""
    baselines: ClassVar[dict[str, str]]
    """Their names and titles."""
    slicings: ClassVar[dict[str, Slicing]]

    @abstractmethod
    def is_possible(self, has_log: bool, catalogue: Any) -> bool:
        """``catalogue`` is a catalogue, a study's reference to one, or None."""

    @abstractmethod
    def evaluate(self, method: Method, run: Embeddings, split: Any, seed: int = 0, **available: Any) -> Any:
        """Fit the method without the test cases, and return its outcome on each of them."""

    @abstractmethod
    def grader(self, conditions: Conditions) -> Grader: ...

    @abstractmethod
    def slices(self, by: str, conditions: Conditions) -> Slices: ...

    @abstractmethod
    def caveats(self, conditions: Conditions, method: Method) -> Iterator[str]:
        """What a reader must know about the test cases."""

    @abstractmethod
    def split_words(self, conditions: Conditions) -> str:
        """What was held out, in a plain sentence."""

    @abstractmethod
    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        """The candidates that saw the test cases, each with the cause; and those that may have."""

    @abstractmethod
    def confounds(self, conditions: Conditions) -> Iterator[str]:
        """What favours some candidates for a reason other than their quality."""

    def objection(self, conditions: Conditions) -> str:
        """Why these test cases cannot name a winner, and the remedy; empty if they can."""
        return ""


def count_bands(counts: NDArray[np.integer], unit: str) -> Slices:
    """About five equally large bands of a count, such as ``3–7 events``. Equal counts stay together."""
    tops = np.unique(np.quantile(counts, np.arange(1, _BANDS + 1) / _BANDS, method="lower"))
    bands = np.searchsorted(tops, counts)
    slices = {}
    for band, top in enumerate(tops):
        least = counts[bands == band].min()
        slices[f"{least:,}{f'–{top:,}' if top > least else ''} {unit}"] = bands == band
    return slices
