"""What every format decodes to: named columns, of which one may hold whole vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import Origin
from evalcore.readers import limits, names
from evalcore.readers.cells import BASE64, WRITTEN_VECTOR, as_text, is_missing, matches, parse_numbers
from evalcore.readers.columns import Column, is_bytes, is_list, is_number, is_text, whole

SAMPLE_ROWS = 1000
INDEX = "(index)"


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

    def known_as(self, *roles: str) -> list[str]:
        return [name for name in self.columns if names.is_known(name, *roles)]

    def values_of(self, name: str, most: int) -> list[str]:
        """The distinct values in a sample, if they are few."""
        sample = self.sample(name)
        values = pc.unique(as_text(sample.flatten()[:1000] if is_list(sample.type) else sample)).drop_null()
        return values.to_pylist() if len(values) <= most else []

    def is_empty(self, name: str) -> bool:
        sample = self.sample(name)
        return not pa.types.is_nested(sample.type) and as_text(sample).null_count == len(sample)

    def is_vector(self, name: str) -> bool:
        sample, is_named = self.sample(name), names.is_known(name, "vector")
        if is_list(sample.type):
            inner = sample.type.value_type
            if is_text(inner):  # A product's list of "features" is words.
                return is_named and bool(np.isfinite(parse_numbers(sample.flatten()[:20])).any())
            return is_named or is_number(inner.value_type if is_list(inner) else inner)
        is_named = is_named and not self.is_numeric(name)
        if not is_text(sample.type):
            is_spark = {"type", "values"} <= {*getattr(sample.type, "names", ())}
            return is_spark or (is_named and is_bytes(sample.type))
        texts = sample[:50].filter(~is_missing(sample[:50]))
        written = matches(texts, WRITTEN_VECTOR) | (is_named & matches(texts, BASE64))
        return bool(written.sum() > len(texts) / 2)

    def is_numeric(self, name: str) -> bool:
        """Whether most cells that are filled hold one number."""
        sample = self.sample(name)
        if is_number(sample.type) or pa.types.is_nested(sample.type):
            return is_number(sample.type)
        texts = as_text(sample[:100])
        texts = texts.filter(~is_missing(texts))
        numbers = ~np.isnan(parse_numbers(texts, self.decimal_comma)) & ~matches(texts, r"\d\s+-?\d")
        return bool(numbers.sum() > 0.6 * len(texts))

    def is_words(self, name: str) -> bool:
        return not self.is_numeric(name) and not self.is_empty(name)

    def sampled_numbers(self, name: str) -> NDArray[np.float64]:
        """Nothing, unless the column is numeric."""
        return parse_numbers(self.sample(name), self.decimal_comma) if self.is_numeric(name) else np.zeros(0)

    def has_fractions(self, name: str) -> bool:
        numbers = self.sampled_numbers(name)
        return bool((numbers[np.isfinite(numbers)] % 1).any())

    def numbers_of(self, name: str) -> NDArray[np.float64]:
        """A column's numbers, with 25% as 0.25."""
        if not is_text((column := self.columns[name]).type):
            return parse_numbers(column)
        numbers = parse_numbers(pc.replace_substring(column, "%", ""), self.decimal_comma)
        return np.where(matches(column, "%"), numbers / 100, numbers)

    def n_distinct(self, *columns: str) -> int:
        """How many different rows these columns make."""
        texts = {name: as_text(self.columns[name]) for name in columns}
        return len(pa.table(texts).group_by(list(texts)).aggregate([]))

    def pair_up(self, name: str, other: str) -> bool:
        """Whether each value of one column goes with one value of the other."""
        return self.n_distinct(name) == self.n_distinct(other) == self.n_distinct(name, other)

    def distinct_share(self, name: str) -> float:
        """Distinct values over rows, in a sample."""
        sample = as_text(self.sample(name))
        return pc.count_distinct(sample).as_py() / max(1, len(sample))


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
