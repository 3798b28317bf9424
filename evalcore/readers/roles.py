"""Which column plays which role: the user's word first, then the column's name, then its content."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.readers import names
from evalcore.readers.cells import MISSING, as_text, is_number, matches, parse_numbers
from evalcore.readers.options import NO_COLUMN, ROLES, Kind, Question, ReadOptions, listed, quoted
from evalcore.readers.table import INDEX, RawTable, Remarks
from evalcore.readers.vector_cells import holds_vectors


class Roles:
    """Hands out a table's columns, each to one role at most, and notes whatever was a guess."""

    def __init__(self, table: RawTable, kind: Kind, options: ReadOptions, remarks: Remarks) -> None:
        self.table, self.kind, self.remarks = table, kind, remarks
        self.found = remarks.columns
        self.settled: set[str] = set()
        for role in ROLES[kind]:
            wanted = options.column(kind, role)
            if wanted is None or (role == "vector" and ".." in wanted and wanted not in table.columns):
                continue
            self.settled.add(role)
            if wanted != NO_COLUMN or wanted in table.columns:
                self.found[role] = self.resolve(role, wanted)

    def resolve(self, role: str, wanted: str) -> str:
        alike = [name for name in self.table.columns if names.plain(name) == names.plain(wanted)]
        if wanted not in self.table.columns and not alike:
            raise self.question(role, f"It has no column {quoted(wanted)}.")
        return wanted if wanted in self.table.columns else alike[0]

    @property
    def free(self) -> list[str]:
        taken = set(self.found.values())
        return [name for name in self.table.columns if name not in taken]

    def is_open(self, role: str) -> bool:
        return role not in self.found and role not in self.settled

    def by_name(self, role: str, *lists: str, test: Callable[[str], bool] | None = None) -> None:
        if not self.is_open(role):
            return
        ranked = [name for key in lists or (role,) for name in names.NAMES[key]]
        alike = [name for name in self.free if names.plain(name) in ranked and (test is None or test(name))]
        if alike:
            self.found[role] = min(alike, key=lambda name: ranked.index(names.plain(name)))

    def by_guess(self, role: str, candidates: Iterable[str]) -> None:
        if self.is_open(role) and (name := next(iter(candidates), None)) is not None:
            self.found[role] = name
            self.remarks.note(
                f"Took column {quoted(name)} for the {role} (--column {self.kind}.{role}=NAME)."
            )

    def require(self, role: str) -> str:
        if role not in self.found:
            raise self.question(role, f"It is not clear which column holds the {role}.")
        return self.found[role]

    def question(self, role: str, doubt: str) -> Question:
        key, headings = f"{self.kind}.{role}", list(self.table.columns)
        text = f"{doubt} Its columns are {listed(headings)}."
        return Question(text, f"Name it with --column {key}=NAME.", key, headings)

    def note_unused(self, used: Iterable[str] = ()) -> None:
        skipped = {*used, INDEX}
        if unused := [name for name in self.free if name not in skipped and not is_empty(self.table, name)]:
            self.remarks.note(f"Columns not used: {listed(unused)}.")


def is_empty(table: RawTable, name: str) -> bool:
    sample = table.sample(name)
    return not pa.types.is_nested(sample.type) and as_text(sample).null_count == len(sample)


def is_vector(table: RawTable, name: str) -> bool:
    return holds_vectors(table.sample(name), names.is_known(name, "vector") and not is_numeric(table, name))


def is_numeric(table: RawTable, name: str) -> bool:
    """Whether most cells that are filled hold one number."""
    sample = table.sample(name)
    if is_number(sample.type) or pa.types.is_nested(sample.type):
        return is_number(sample.type)
    texts = as_text(sample[:100]).drop_null()
    texts = texts.filter(~matches(texts, MISSING))
    numbers = ~np.isnan(parse_numbers(texts, table.decimal_comma)) & ~matches(texts, r"\d\s+-?\d")
    return bool(numbers.sum() > 0.6 * len(texts))


def has_fractions(table: RawTable, name: str) -> bool:
    if not is_numeric(table, name):
        return False
    numbers = parse_numbers(table.sample(name), table.decimal_comma)
    return bool((numbers[np.isfinite(numbers)] % 1).any())


def distinct_share(table: RawTable, name: str) -> float:
    """Distinct values over rows, in a sample."""
    sample = as_text(table.sample(name))
    return pc.count_distinct(sample).as_py() / max(1, len(sample))
