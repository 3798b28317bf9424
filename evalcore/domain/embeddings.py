"""Runs of item vectors, and the candidates that they belong to."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids, require_unique, rows_of
from evalcore.domain.wording import counted, quoted

if TYPE_CHECKING:
    from evalcore.domain.log_split import LogSplit

BITS = {"float32": 32, "int8": 8, "binary": 1}
# The second tables that a run may have: the field's name, and what a sentence calls it.
SECOND_TABLES = {"queries": "query vectors", "users": "user vectors"}
_CHECK_BLOCK = 1 << 20


@dataclass(frozen=True)
class Origin:
    """How this product trained a run, and so which held-out data it is known not to have seen.

    ``log_key`` is the ``log_key_of`` the split that it read and ``label_key`` the
    ``LabelSplit.training_key``; each is None when the method did not read that input.
    """

    method: str
    settings: dict[str, int | float | str] = field(default_factory=dict)
    seed: int = 0
    log_key: str | None = None
    label_key: str | None = None
    note: str = field(default="", kw_only=True)
    """What became of the inputs, such as how many texts were cut short."""

    @property
    def known(self) -> bool:
        """Tell whether the keys tell all that the run has seen."""
        return True


@dataclass(frozen=True)
class Parent:
    """A run that another was derived from, and what was known of it at the time.

    ``trained_on`` is the user's declaration, and ``leak`` says why it counted as having seen the test events; either
    may be empty. ``leak_key`` is the ``log_key_of`` the split that they refer to, where that matters.
    """

    name: str
    digest: str
    n_items: int
    dim: int
    origin: Origin | None = None
    trained_on: str = ""
    leak: str = ""
    leak_key: str = ""


@dataclass(frozen=True)
class Derived(Origin):
    """The origin of a run that was made from others, and so has seen whatever its ``parents`` saw.

    ``settings`` are the steps. With a ``precision`` of int8, each value is a whole number times ``scale``.
    """

    parents: tuple[Parent, ...] = ()
    scale: float = 1.0

    @property
    def shrinks(self) -> bool:
        """Tell whether any step makes it smaller than its parents, or than their join."""
        return bool(self.settings.keys() - {"weights"})

    @property
    def known(self) -> bool:
        return all(parent.origin is not None and parent.origin.known for parent in self.parents)


def log_key_of(split: "LogSplit") -> str:
    """Return the split's ``training_key``, target and any cutoff, so that another protocol can judge a run."""
    return f"{split.protocol.targeted(split.training_key)} {split.protocol.cutoff or ''}".strip()


def read_log_key(log_key: str) -> tuple[str, str, str | None]:
    """Return the training key, the target and the cutoff."""
    targeted, _, cutoff = log_key.partition(" ")
    key, is_visit, _ = targeted.partition("/visit")
    return key, "visit" if is_visit else "event", cutoff or None


def precision_of(origin: Origin | None) -> str:
    """Return the run's precision, which is one of ``BITS``."""
    return str(origin.settings.get("precision", "float32")) if isinstance(origin, Derived) else "float32"


def bytes_per_item(dim: int, precision: str) -> int:
    return math.ceil(dim * BITS[precision] / 8)


@dataclass(frozen=True, eq=False)
class Embeddings:
    """One run; row ``i`` of ``vectors`` belongs to ``item_ids[i]``. Uploaded runs have no origin."""

    item_ids: pd.Index
    vectors: NDArray[np.float32]
    origin: Origin | None = None
    file_name: str = field(default="", init=False)
    """Only ever shown: it is no part of the digest or of the stored vectors."""
    queries: "Embeddings | None" = field(default=None, init=False)
    users: "Embeddings | None" = field(default=None, init=False)
    """The second tables, whose ``item_ids`` name queries or users. They have digests and files of their own."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "item_ids", as_ids(self.item_ids))
        object.__setattr__(self, "vectors", _as_matrix(self.vectors))
        if len(self.item_ids) != len(self.vectors):
            raise InputError(
                f"Got {len(self.item_ids):,} item ids for {len(self.vectors):,} vectors. "
                "Give one id for each row, in the same order."
            )
        require_unique(self.item_ids)
        broken = self.item_ids[~finite_rows(self.vectors)]
        if len(broken):
            raise InputError(
                f"{len(broken):,} of {len(self):,} vectors contain NaN or infinity (first: {broken[0]!r}). "
                "Drop those items or export the model again."
            )

    def __len__(self) -> int:
        return len(self.vectors)

    def __repr__(self) -> str:
        return f"Embeddings({len(self):,} items × {self.dim} dimensions)"

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @cached_property
    def digest(self) -> str:
        return digest_of("embeddings", self.item_ids, self.vectors)

    def named(self, file_name: str) -> Self:
        """Return the same vectors, not copied, as read from this file."""
        run = copy.copy(self)
        object.__setattr__(run, "file_name", file_name)
        return run

    @property
    def tables(self) -> dict[str, "Embeddings"]:
        """Return the second tables that the run has."""
        return {name: table for name in SECOND_TABLES if (table := getattr(self, name)) is not None}

    def with_tables(self, **tables: "Embeddings") -> Self:
        """Return the same vectors, not copied, with these ``queries`` or ``users``."""
        run = copy.copy(self)
        vars(run).update(tables)
        return run

    def rows_for(self, item_ids: pd.Index) -> NDArray[np.int64]:
        """Return the row of each id, or -1 where it has no vector."""
        return rows_of(item_ids, self.item_ids)

    def arranged(self, item_ids: pd.Index) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return a fresh matrix in the order of ``item_ids``, zero where there is no vector, and who has one."""
        rows = self.rows_for(item_ids)
        covered = rows >= 0
        vectors = np.take(self.vectors, np.maximum(rows, 0), axis=0)
        vectors[~covered] = 0
        return vectors, covered


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way of making embeddings, with one or more independent runs of it."""

    name: str
    runs: tuple[Embeddings, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "runs", tuple(self.runs))
        require_candidate_name(self.name)
        if not self.runs:
            raise InputError(f"Candidate {self.name!r} has no runs. Give it at least one table of vectors.")
        dims = sorted({run.dim for run in self.runs})
        if len(dims) > 1:
            raise InputError(
                f"The runs of {self.name!r} have different dimensions ({', '.join(map(str, dims))}). "
                "Make one candidate for each dimension."
            )

    @property
    def dim(self) -> int:
        return self.runs[0].dim

    def with_tables(self, tables: Mapping[str, Sequence[Embeddings]]) -> "Candidate":
        """Return the candidate with these of the ``SECOND_TABLES``, given as one table for each run."""
        runs, name = self.runs, quoted(self.name)
        for kind, found in tables.items():
            title = SECOND_TABLES[kind]
            if len(found) != len(runs):
                raise InputError(
                    f"{name} has {counted(len(runs), 'run')} of item vectors and {len(found):,} of {title}. "
                    f"Each run needs its own: give a folder with the {title} of each, in the same order."
                )
            if odd := {table.dim for table in found} - {self.dim}:
                raise InputError(
                    f"The {title} of {name} have {counted(odd.pop(), 'dimension')}, and its items {self.dim}. "
                    "Export both from the same model."
                )
            runs = tuple(run.with_tables(**{kind: table}) for run, table in zip(runs, found, strict=True))
        return Candidate(self.name, runs)


def require_candidate_name(name: str) -> None:
    if not name.strip() or name.startswith("baseline:"):
        raise InputError(
            f"{name!r} cannot name a candidate. Use a name that does not start with 'baseline:'."
        )


def finite_rows(vectors: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Tell which rows hold no NaN or infinity, checked in blocks so that no second matrix is needed."""
    finite = np.ones(len(vectors), bool)
    step = max(1, _CHECK_BLOCK // max(1, vectors.shape[1]))
    for start in range(0, len(vectors), step):
        block = np.isfinite(vectors[start : start + step])
        if not block.all():
            finite[start : start + step] = block.all(axis=1)
    return finite


def _as_matrix(values: object) -> NDArray[np.float32]:
    try:
        with np.errstate(over="ignore"):
            vectors = np.ascontiguousarray(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The vectors are not a table of numbers ({error}). Pass items × dimensions."
        ) from None
    if vectors.ndim != 2 or 0 in vectors.shape:
        raise InputError(
            f"The vectors have shape {vectors.shape}. Pass a non-empty items × dimensions table."
        )
    return vectors
