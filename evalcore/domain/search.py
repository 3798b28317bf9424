"""What search is judged on: queries, and the grades that people gave to items for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids, require_present, rows_of


@dataclass(frozen=True, eq=False)
class Queries:
    """``texts[i]`` is what was typed for ``query_ids[i]``. Repeated rows merge."""

    query_ids: pd.Index
    texts: pd.Index

    def __post_init__(self) -> None:
        table = pd.DataFrame({"query": as_ids(self.query_ids), "text": as_ids(self.texts)})
        require_present(pd.Index(table["query"]), "query ids")
        require_present(pd.Index(table["text"]), "queries' texts")
        table = _merged(table, ["query"], "text")
        object.__setattr__(self, "query_ids", as_ids(table["query"]))
        object.__setattr__(self, "texts", as_ids(table["text"]))

    def __len__(self) -> int:
        return len(self.query_ids)

    @cached_property
    def digest(self) -> str:
        return digest_of("queries", self.query_ids, self.texts)

    def ids_of(self, names: pd.Index) -> pd.Index:
        """Return the ids of queries that are named by their texts. Names that are ids already stay as they are."""
        rows = rows_of(names, self.texts)
        if (rows_of(names, self.query_ids) >= 0).sum() >= (rows >= 0).sum():
            return names
        return as_ids(np.where(rows >= 0, self.query_ids[rows], names))


@dataclass(frozen=True, eq=False)
class Judgements:
    """Row ``i`` says that ``items[i]`` has ``grades[i]`` for ``queries[i]``. A grade of zero or less gains nothing.

    Rows are sorted by query and item, and each pair stands once, so the order of a file changes nothing.
    """

    queries: pd.Index
    items: pd.Index
    grades: NDArray[np.float64]

    def __post_init__(self) -> None:
        queries, items = as_ids(self.queries), as_ids(self.items)
        grades = np.asarray(self.grades, np.float64) + 0.0  # Adding zero makes -0.0 into 0.0.
        require_present(queries, "judgements' queries")
        require_present(items, "judgements' items")
        require_present(pd.Index(np.where(np.isfinite(grades), grades, np.nan)), "grades")
        if not (grades > 0).any():
            raise InputError("No judgement has a grade above zero. Grade the relevant items 1 or more.")
        table = pd.DataFrame({"query": queries, "item": items, "grade": grades})
        table = _merged(table, ["query", "item"], "grade")
        object.__setattr__(self, "queries", as_ids(table["query"]))
        object.__setattr__(self, "items", as_ids(table["item"]))
        object.__setattr__(self, "grades", table["grade"].to_numpy(copy=True))

    def __len__(self) -> int:
        return len(self.grades)

    @cached_property
    def query_ids(self) -> pd.Index:
        return self.queries.unique()

    @cached_property
    def item_ids(self) -> pd.Index:
        return self.items.unique()

    @cached_property
    def digest(self) -> str:
        return digest_of("judgements", self.queries, self.items, self.grades)

    @property
    def by_text(self) -> bool:
        """Say whether the queries are named by their texts, which unlike ids mostly have several words."""
        return bool(self.query_ids.str.contains(" ").sum() > len(self.query_ids) / 4)

    def by_id(self, queries: Queries | None) -> "Judgements":
        """Return the judgements with the queries' ids, if they name them by their texts."""
        ids = self.queries if queries is None else queries.ids_of(self.queries)
        return self if ids is self.queries else Judgements(ids, self.items, self.grades)


def _merged(table: pd.DataFrame, keys: list[str], value: str) -> pd.DataFrame:
    """Sort the rows and merge equal ones. Rows that share their ``keys`` and differ in ``value`` are refused."""
    table = table.drop_duplicates().sort_values([*keys, value])
    if len(clashing := table[table.duplicated(keys, keep=False)]):
        first = ", ".join(f"{key} {clashing[key].iloc[0]!r}" for key in keys)
        one, other = clashing[value].iloc[:2].tolist()
        raise InputError(
            f"{len(clashing):,} rows give different {value}s for the same {' and '.join(keys)} "
            f"(first: {first}, with {one!r} and {other!r}). Keep one {value} for each."
        )
    return table
