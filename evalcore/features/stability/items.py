"""What a study knows about items besides their vectors: names, labels and popularity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.domain.ids import as_ids, rows_of
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.jobs import item_popularity
from evalcore.jobs import Study
from evalcore.present.section import Table

_LONGEST_TITLE = 60
_SHOWN_ITEMS = 10


@dataclass(frozen=True, eq=False)
class Items:
    """``table`` is indexed by ``item``, with whichever of ``title``, ``label`` and ``events`` are known."""

    table: pd.DataFrame

    @classmethod
    def of(cls, study: Study, item_ids: pd.Index) -> Self:
        table = pd.DataFrame(index=item_ids.rename("item"))
        if study.catalogue:
            known = study.load(study.catalogue).table
            rows = rows_of(item_ids, known.index)
            for column in ("title", "label"):
                if column in known and (rows >= 0).any():
                    table[column] = known[column].array.take(rows, allow_fill=True)
        if study.log:
            counts = study.compute(item_popularity.job(study.log_split()))
            rows = rows_of(item_ids, counts.index)
            if (rows >= 0).any():
                table["events"] = np.where(rows >= 0, counts.to_numpy()[rows], 0)
        return cls(table)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def names(self) -> pd.Series:
        """An item is named by its title and id, which together are unique, or by its id alone."""
        ids = self.table.index.to_series()
        if "title" not in self.table:
            return ids
        titles = self.table["title"]
        short = titles.where(titles.str.len() <= _LONGEST_TITLE, titles.str[: _LONGEST_TITLE - 1] + "…")
        return (short + " (" + ids + ")").fillna(ids)

    @cached_property
    def listed_names(self) -> list[str]:
        """The names are listed most popular first."""
        return list(self.names.iloc[self.search("")])

    @cached_property
    def _searched_text(self) -> pd.Series:
        text = self.table.index.to_series()
        for column in self.table.columns.intersection(["title", "label"]):
            text = text + " " + self.table[column].fillna("")
        return text.str.lower()

    @property
    def events(self) -> NDArray[np.integer] | None:
        """Each item's number of training events is known if any item has one."""
        counts = self.table.get("events")
        return counts.to_numpy() if counts is not None and counts.any() else None

    def with_change(self, change: Change) -> pd.DataFrame:
        """Return the table with each item's neighbour overlap, if it was among the queries, and its movement."""
        overlap = pd.Series(change.item_overlap, change.item_ids[change.queries], float)
        return self.table.assign(neighbour_overlap=overlap, movement=change.movement)

    def has(self, item: str) -> bool:
        return item in self.table.index

    def places(self, items: list[str]) -> list[int]:
        rows = self.table.index.get_indexer(as_ids(items))
        if (rows < 0).any():
            raise InputError(
                f"Not every run has a vector for the item {items[int(rows.argmin())]!r}. "
                f"Give an id such as {self.table.index[0]!r}."
            )
        return rows.tolist()

    def search(self, query: str) -> NDArray[np.int64]:
        """Return the places of the items whose id, title or label holds every word: that id, then by popularity."""
        found = np.ones(len(self), bool)
        for word in query.lower().split():
            found &= self._searched_text.str.contains(word, regex=False).to_numpy()
        places = np.flatnonzero(found)
        events = self.table["events"].to_numpy()[places] if "events" in self.table else np.zeros(len(places))
        return places[np.lexsort((-events, self.table.index[places] != query.strip()))]


def item_table(name: str, ranked: pd.DataFrame) -> Table:
    """Return a table that shows the first items of a ranking, and holds all of them for a page or a download."""
    return Table(name, ranked.head(_SHOWN_ITEMS), numbers=ranked, digits=3)
