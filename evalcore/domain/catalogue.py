"""What is known about items apart from their vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.domain.digest import digest_of
from evalcore.domain.errors import InputError
from evalcore.domain.ids import as_ids, require_unique

TEXT_COLUMNS = ("label", "title", "brand", "description")
NUMBER_COLUMNS = ("price", "rating")
SPLIT = "split"  # The user's own: "train", "validation" or "test".
OTHER_TEXT = "text:"  # Goes before the name of any other column, which is kept only if it is to be encoded.


@dataclass(frozen=True, eq=False)
class Catalogue:
    """``table`` is indexed by item id and holds any of the text and number columns; unknown is NaN."""

    table: pd.DataFrame

    def __post_init__(self) -> None:
        item_ids = as_ids(self.table.index)
        if not len(item_ids):
            raise InputError("The catalogue has no items. Give one row for each item.")
        require_unique(item_ids)
        table = pd.DataFrame(index=item_ids)
        others = sorted(name for name in map(str, self.table) if name.startswith(OTHER_TEXT))
        for name in (*TEXT_COLUMNS, *NUMBER_COLUMNS, SPLIT, *others):
            if name not in self.table:
                continue
            column = self.table[name].astype("float64" if name in NUMBER_COLUMNS else "str")
            column = column.where(np.isfinite(column) if name in NUMBER_COLUMNS else column != "")
            if column.notna().any():
                table[name] = column.array
        object.__setattr__(self, "table", table)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"Catalogue({len(self):,} items: {', '.join(self.table.columns) or 'ids only'})"

    @property
    def item_ids(self) -> pd.Index:
        return self.table.index

    @cached_property
    def digest(self) -> str:
        parts: list[object] = ["catalogue", self.item_ids]
        for name, column in self.table.items():
            text = name not in NUMBER_COLUMNS
            parts += [name, as_ids(column.fillna("")) if text else column.fillna(np.inf).to_numpy(np.float32)]
        return digest_of(*parts)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.table.columns)

    def has(self, column: str) -> bool:
        return column in self.table

    def column(self, name: str, item_ids: pd.Index) -> pd.Series:
        """Return the column for these items. It is NaN for an unknown item, and throughout if the column is absent."""
        if not self.has(name):
            return pd.Series(np.nan, index=item_ids, dtype="float64" if name in NUMBER_COLUMNS else "str")
        return self.table[name].reindex(item_ids)
