"""Light references to a study's inputs: enough to name, size and key one without reading it."""

import dataclasses
import typing
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import (
    Catalogue,
    Embeddings,
    Interactions,
    Judgements,
    LabelSplit,
    LogSplit,
    Origin,
    Protocol,
    Queries,
    split_labels,
    split_log,
)
from evalcore.domain.coverage import lengths_of
from evalcore.domain.embeddings import SECOND_TABLES, Derived, Parent
from evalcore.domain.wording import counted
from evalcore.store.memory import RUNS, SHARED_INPUTS

T = TypeVar("T")


class ValueSource(typing.Protocol):
    """Where stored values come from: a study's folder, or the files sent to a cluster's worker."""

    @property
    def scope(self) -> str:
        """Keeps the loaded values of one study apart from another's."""

    def read(self, name: str, hint: Any) -> Any: ...


class Ref(Generic[T]):
    """A reference stands for a value in a job's arguments. ``load`` makes the value once, and keeps it."""

    def load(self, source: ValueSource) -> T:
        shelf = RUNS if isinstance(self, RunRef | TwoTowersRef) else SHARED_INPUTS
        return shelf.get((source.scope, self), lambda: self._make(source))

    def _make(self, source: ValueSource) -> T:
        raise NotImplementedError


@dataclass(frozen=True)
class RunRef(Ref[Embeddings]):
    digest: str
    n_items: int
    dim: int
    origin: Origin | None = dataclasses.field(default=None, hash=False)
    file_name: str = dataclasses.field(default="", compare=False)
    """The name is only ever shown. ``to_json`` leaves it out, so it is in no job's key."""
    queries: "RunRef | None" = dataclasses.field(default=None, compare=False)
    users: "RunRef | None" = dataclasses.field(default=None, compare=False)
    """The second tables are in no key either, and do not load with the run. A job takes one as its own argument."""

    @classmethod
    def of(cls, run: Embeddings) -> Self:
        tables = {name: cls.of(table) for name, table in run.tables.items()}
        return cls(run.digest, len(run), run.dim, run.origin, run.file_name, **tables)

    @property
    def tables(self) -> dict[str, "RunRef"]:
        """Return the second tables that the run has."""
        return {name: table for name in SECOND_TABLES if (table := getattr(self, name))}

    def _make(self, source: ValueSource) -> Embeddings:
        run = _read(source, self.digest, Embeddings)
        object.__setattr__(run, "origin", self.origin)
        return run


@dataclass(frozen=True)
class TwoTowersRef(Ref[Embeddings]):
    """A run that loads with its user vectors. For the ``cosine``, its items are scaled to length 1."""

    items: RunRef
    users: RunRef
    cosine: bool

    @property
    def n_items(self) -> int:
        return self.items.n_items

    @property
    def dim(self) -> int:
        return self.items.dim

    def _make(self, source: ValueSource) -> Embeddings:
        run = self.items.load(source)
        if self.cosine:
            lengths = lengths_of(run.vectors)[:, None]
            units = np.divide(run.vectors, np.where(lengths > 0, lengths, 1), dtype=np.float32)
            run = Embeddings(run.item_ids, units)
        return run.with_tables(users=self.users.load(source))


@dataclass(frozen=True)
class LogRef(Ref[Interactions]):
    digest: str
    n_events: int
    n_users: int
    n_items: int
    columns: tuple[str, ...]
    """Which of ``timestamps``, ``ratings``, ``prices`` and ``marks`` the log has."""

    @classmethod
    def of(cls, log: Interactions) -> Self:
        columns = tuple(
            name for name in ("timestamps", "ratings", "prices", "marks") if getattr(log, name) is not None
        )
        return cls(log.digest, len(log), len(log.user_ids), len(log.item_ids), columns)

    @property
    def size(self) -> str:
        return f"{counted(self.n_events, 'event')} by {counted(self.n_users, 'user')}"

    def _make(self, source: ValueSource) -> Interactions:
        return _read(source, self.digest, Interactions)


@dataclass(frozen=True)
class VisitsRef(Ref[NDArray[np.int64]]):
    """A log's visit ids have a file of their own, so that they are in no key but those of a split by visits."""

    digest: str

    def _make(self, source: ValueSource) -> NDArray[np.int64]:
        return np.asarray(source.read(self.digest, None))

    def joined(self, log: Interactions, source: ValueSource) -> Interactions:
        return dataclasses.replace(log, visits=self.load(source))


@dataclass(frozen=True)
class CatalogueRef(Ref[Catalogue]):
    digest: str
    n_items: int
    columns: tuple[str, ...]

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        return cls(catalogue.digest, len(catalogue), tuple(catalogue.table.columns))

    def has(self, column: str) -> bool:
        return column in self.columns

    @property
    def size(self) -> str:
        return counted(self.n_items, "item")

    def _make(self, source: ValueSource) -> Catalogue:
        return _read(source, self.digest, Catalogue)


@dataclass(frozen=True)
class JudgementsRef(Ref[Judgements]):
    digest: str
    n_judgements: int
    n_queries: int

    @classmethod
    def of(cls, judgements: Judgements) -> Self:
        return cls(judgements.digest, len(judgements), len(judgements.query_ids))

    @property
    def size(self) -> str:
        return f"{counted(self.n_judgements, 'judgement')} for {counted(self.n_queries, 'query')}"

    def _make(self, source: ValueSource) -> Judgements:
        return _read(source, self.digest, Judgements)


@dataclass(frozen=True)
class QueriesRef(Ref[Queries]):
    digest: str
    n_queries: int

    @classmethod
    def of(cls, queries: Queries) -> Self:
        return cls(queries.digest, len(queries))

    @property
    def size(self) -> str:
        return counted(self.n_queries, "query")

    def _make(self, source: ValueSource) -> Queries:
        return _read(source, self.digest, Queries)


@dataclass(frozen=True)
class LogSplitRef(Ref[LogSplit]):
    log: LogRef
    catalogue: CatalogueRef | None
    protocol: Protocol
    visits: VisitsRef | None = None

    def __post_init__(self) -> None:
        # A setting that only labels or second tables use must not make recommend results stale.
        protocol = dataclasses.replace(self.protocol, repeats=1, relevant=None, similarity=None)
        object.__setattr__(self, "protocol", protocol)
        object.__setattr__(self, "visits", self.visits if self.protocol.by_visit else None)

    def _make(self, source: ValueSource) -> LogSplit:
        catalogue = self.catalogue.load(source) if self.catalogue else None
        log = self.log.load(source)
        return split_log(self.visits.joined(log, source) if self.visits else log, catalogue, self.protocol)


@dataclass(frozen=True)
class LabelSplitRef(Ref[LabelSplit]):
    catalogue: CatalogueRef
    protocol: Protocol

    def __post_init__(self) -> None:
        object.__setattr__(self, "protocol", Protocol(seed=self.protocol.seed, repeats=self.protocol.repeats))

    def _make(self, source: ValueSource) -> LabelSplit:
        return split_labels(self.catalogue.load(source), self.protocol)


@dataclass(frozen=True)
class CandidateRef:
    name: str
    runs: tuple[RunRef, ...]

    @property
    def dim(self) -> int:
        return self.runs[0].dim

    @property
    def files(self) -> set[str]:
        """Return the names of the files of its runs and their second tables."""
        return {table.digest for run in self.runs for table in (run, *run.tables.values())}

    @property
    def size(self) -> str:
        most = max(run.n_items for run in self.runs)
        items = ("up to " if any(run.n_items < most for run in self.runs) else "") + counted(most, "item")
        tables = "".join(f", with {title}" for table, title in SECOND_TABLES.items() if self.has(table))
        return f"{counted(len(self.runs), 'run')} of {items} in {counted(self.dim, 'dimension')}{tables}"

    def has(self, table: str) -> bool:
        """Say whether every run has this one of the ``SECOND_TABLES``."""
        return all(table in run.tables for run in self.runs)

    def run_label(self, number: int) -> str:
        """Return a label such as ``run 3 (model-run10.csv)``. Runs count from 1."""
        file_name = self.runs[number - 1].file_name
        return f"run {number} ({file_name})" if file_name else f"run {number}"


@dataclass(frozen=True)
class OwnResult:
    """What the user's own model produced with one candidate. ``score`` is a value, alone or with its interval.

    ``rankings`` are stored as a log with no times, in which an item's place stands as its rating. ``depth`` is how
    long their lists are, and ``training_key`` names the split that was in force when they were given.
    ``outdated`` says that results were dropped because the vectors changed.
    """

    candidate: str
    score: tuple[float, ...] = ()
    rankings: LogRef | None = None
    depth: int = 0
    training_key: str = ""
    outdated: bool = False

    def after(self, old: CandidateRef, new: CandidateRef) -> Self:
        """Return what is left when the candidate changes. Any run may be behind the results, so all must stay."""
        if old.files <= new.files:
            return self
        return type(self)(self.candidate, outdated=True)


# The reference that stands for each type of data that is stored as a file of its own.
FILE_REFS: dict[type, Any] = {
    Embeddings: RunRef,
    Interactions: LogRef,
    Catalogue: CatalogueRef,
    Judgements: JudgementsRef,
    Queries: QueriesRef,
}


def _read(source: ValueSource, digest: str, kind: type[T]) -> T:
    value: T = source.read(digest, kind)
    # The file's checksum has vouched for the content, so it need not be hashed again.
    vars(value)["digest"] = digest
    return value


# Each class's stored name, and the fields that are written whatever their value. Never change a row: stored keys
# follow from it. To add a field to a class, just give it a default, at which it is left out and changes no key.
_ORIGIN = "method settings seed log_key label_key"
_STORED: dict[type, tuple[str, str]] = {
    RunRef: ("run", "digest n_items dim origin"),
    TwoTowersRef: ("two_towers", "items users cosine"),
    LogRef: ("log", "digest n_events n_users n_items columns"),
    VisitsRef: ("visits", "digest"),
    CatalogueRef: ("catalogue", "digest n_items columns"),
    JudgementsRef: ("judgements", "digest n_judgements n_queries"),
    QueriesRef: ("queries", "digest n_queries"),
    LogSplitRef: ("log_split", "log catalogue protocol"),
    LabelSplitRef: ("label_split", "catalogue protocol"),
    CandidateRef: ("candidate", "name runs"),
    Origin: ("origin", _ORIGIN),
    Derived: ("derived", f"{_ORIGIN} parents scale"),
    Parent: ("parent", "name digest n_items dim origin trained_on leak leak_key"),
    Protocol: ("protocol", "seed cutoff exclude_seen max_users repeats"),
}
_KINDS = {name: kind for kind, (name, _) in _STORED.items()}


def to_json(value: Any) -> Any:
    """Return settings and references as JSON values. A reference is an object whose ``$`` key says its kind.

    A field with ``compare=False`` is never written.
    """
    if type(value) in _STORED:
        name, always = _STORED[type(value)]
        written = {"$": name}
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            default = field.default_factory() if callable(field.default_factory) else field.default
            if field.compare and (field.name in always.split() or item != default):
                written[field.name] = to_json(item)
        return written
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return value.item() if hasattr(value, "item") else value


def from_json(node: Any) -> Any:
    if isinstance(node, dict):
        fields = {key: from_json(item) for key, item in node.items() if key != "$"}
        return _KINDS[node["$"]](**fields) if "$" in node else fields
    return tuple(map(from_json, node)) if isinstance(node, list) else node


def files_of(value: Any) -> set[str]:
    """Return the names of the stored files that ``value`` refers to."""
    if type(value) in (*FILE_REFS.values(), VisitsRef):
        return {value.digest}
    if isinstance(value, CandidateRef):
        return value.files
    if isinstance(value, Ref):
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        return set().union(*map(files_of, value.values() if isinstance(value, dict) else value))
    return set()
