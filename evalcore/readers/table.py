"""What every format decodes to: named columns, of which one may hold whole vectors."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalcore.domain import InputError, Origin
from evalcore.readers import limits
from evalcore.readers.options import Question, ReadOptions

Column: TypeAlias = pa.Array | pa.ChunkedArray
SAMPLE_ROWS = 1000
INDEX = "(index)"
# A spreadsheet keeps 15 digits, so a longer whole number has lost some.
_LARGEST_EXACT = 1e15


@dataclass(frozen=True, eq=False)
class RawTable:
    """Columns with no header are named 1, 2, ... ``flaws`` describe rows that could not be decoded.

    ``exact_ids`` marks formats that no spreadsheet writes, whose ids need no repair.
    """

    columns: dict[str, Column]
    has_header: bool = True
    decimal_comma: bool = False
    exact_ids: bool = False
    origin: Origin | None = None
    notes: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()
    ragged: Sequence[list[str]] = ()  # The rows that ``flaws`` describe, where they are text.
    file_lengths: Sequence[int] = ()  # The rows that each gave, if it was joined from several files.

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def sample(self, name: str) -> pa.Array:
        """Up to a thousand values from all along the column, since files are often sorted."""
        column = self.columns[name]
        if len(column) > SAMPLE_ROWS:
            step = len(column) // 10
            return pa.concat_arrays([whole(column.slice(step * i, SAMPLE_ROWS // 10)) for i in range(10)])
        return whole(column)


@dataclass
class Remarks:
    """What was guessed, repaired or left out on the way from a table to its content."""

    notes: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    shown: str = ""  # Each role's column, with a sample.
    dimensions: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    events: dict[str, int] = field(default_factory=dict)  # Rows of each kind, kept or not.
    kept_events: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        """The reading, then the notes."""
        return [f"Read {self.shown}.", *self.notes] if self.shown else self.notes

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def drop_or_ask(self, flaws: Sequence[str], options: ReadOptions) -> None:
        """Bad rows are left out only when the user has said so."""
        if flaws and not options.drop_bad:
            raise Question(
                " ".join(flaws), "Mend the file, or leave such rows out with --drop-bad.", "drop_bad"
            )
        for flaw in flaws:
            self.note(f"Left out: {flaw}")


def whole(column: Column) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def named(names: Iterable[object], columns: Sequence[Column]) -> dict[str, Column]:
    """Columns by distinct names. A first column with no name is pandas' or R's index."""
    limits.require_at_most(len(columns), limits.MAX_COLUMNS, "columns")
    result: dict[str, Column] = {}
    for place, (given, column) in enumerate(zip(names, columns, strict=True), 1):
        name = str(given).strip()
        if name in ("Unnamed: 0", "__index_level_0__") or (not name and place == 1):
            name = INDEX
        while not name or name in result:
            name = f"{name} (column {place})".strip()
        result[name] = column
    return result


def vector_column(matrix: NDArray[Any]) -> pa.Array:
    """A matrix as a column of float32 vectors, sharing its memory where it can."""
    if matrix.dtype.kind not in "fiub" or 0 in matrix.shape:
        raise InputError(
            f"It holds {matrix.dtype} values of shape {matrix.shape}. Save real numbers, items × dimensions."
        )
    limits.require_at_most(matrix.shape[1], limits.MAX_DIMENSIONS, "dimensions")
    if matrix.dtype != np.float32 or not matrix.flags.c_contiguous:
        limits.require_memory(4 * matrix.size)
    with np.errstate(over="ignore", invalid="ignore"):
        values = np.ascontiguousarray(matrix, np.float32).reshape(-1)
    return pa.FixedSizeListArray.from_arrays(pa.array(values), matrix.shape[1])


def python_column(values: Sequence[Any]) -> Column:
    """Python values as a column; those of mixed types become text, to be parsed like any other text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array([cell_text(value) for value in values], pa.large_string())


def cell_text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}" if abs(value) < _LARGEST_EXACT else f"{value:.16E}"
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)
