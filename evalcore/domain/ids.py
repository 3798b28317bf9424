"""External ids, which are always text, and their lookup. A position is called a row, never an id."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain.errors import InputError


def as_ids(values: Any) -> pd.Index:
    """Return a nameless text index of ``values``."""
    return pd.Index(values, dtype="str").rename(None)


def as_arrow(ids: pd.Index) -> pa.Array:
    texts = pa.array(ids.array, type=pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def rows_of(wanted: pd.Index, among: pd.Index) -> NDArray[np.int64]:
    """Return the row of each ``wanted`` id in ``among``, or -1."""
    rows = pc.index_in(as_arrow(as_ids(wanted)), value_set=as_arrow(among))
    return rows.fill_null(-1).to_numpy().astype(np.int64)


def require_present(ids: pd.Index, what: str) -> None:
    missing = np.flatnonzero(ids.isna())
    if len(missing):
        raise InputError(
            f"{len(missing):,} of {len(ids):,} {what} are missing (first: row {missing[0] + 1:,}). "
            "Fill them in or drop those rows."
        )


def require_unique(ids: pd.Index) -> None:
    require_present(ids, "item ids")
    if len(pc.unique(as_arrow(ids))) < len(ids):
        repeated = ids[ids.duplicated()]
        raise InputError(
            f"{len(repeated):,} of {len(ids):,} item ids repeat an earlier one (first: {repeated[0]!r}). "
            "Keep one row for each item."
        )
