"""A set of items for each case: what the user has seen, or what a recall stage offers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Cases, InputError, Interactions, LogSplit
from evalcore.domain.ids import rows_of

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(frozen=True, eq=False)
class ItemLists:
    """Distinct (case, item row) pairs, each packed into one sorted integer."""

    pairs: NDArray[np.int64]

    @classmethod
    def of(cls, cases: NDArray[np.integer], items: NDArray[np.integer]) -> Self:
        return cls(np.unique(_packed(cases, items)))

    @classmethod
    def with_places(
        cls, cases: NDArray[np.integer], items: NDArray[np.integer]
    ) -> tuple[Self, NDArray[np.intp]]:
        """Return the lists, and where each given pair stands in them."""
        pairs, places = np.unique(_packed(cases, items), return_inverse=True)
        return cls(pairs), places

    @property
    def cases(self) -> NDArray[np.int64]:
        return self.pairs >> 32

    @property
    def items(self) -> NDArray[np.int64]:
        return self.pairs & 0xFFFFFFFF

    def holds(
        self, items: NDArray[np.integer], cases: NDArray[np.integer] | None = None
    ) -> NDArray[np.bool_]:
        """Tell whether each item is in its case's list. By default there is one item for each case."""
        wanted = _packed(np.arange(len(items)) if cases is None else cases, items)
        return self.pairs.searchsorted(wanted, "right") > self.pairs.searchsorted(wanted)

    def table(self, shape: tuple[int, ...]) -> "sparse.csr_array":
        """Return a table of cases × items that is true where listed."""
        from scipy import sparse

        return sparse.csr_array((np.ones(len(self.pairs), bool), (self.cases, self.items)), shape)

    def part(self, cases: slice) -> Self:
        """Return the lists of some cases in a row, numbered from 0."""
        first, end = cases.start << 32, cases.stop << 32
        return type(self)(self.pairs[slice(*np.searchsorted(self.pairs, [first, end]))] - first)

    def without(self, other: Self) -> Self:
        return type(self)(np.setdiff1d(self.pairs, other.pairs, assume_unique=True))


def seen_items(split: LogSplit, cases: Cases) -> ItemLists:
    """Return every item in the user's events before the target, not only the last ten."""
    owners = np.repeat(np.arange(len(cases)), cases.n_earlier)
    positions = np.arange(len(owners)) + (cases.positions - np.cumsum(cases.n_earlier))[owners]
    return ItemLists.of(owners, split.sequence[positions])


def recalled_items(recall_set: Interactions, split: LogSplit, cases: Cases) -> ItemLists:
    """Return each case's rows of a table of user and item."""
    owners = rows_of(recall_set.user_ids, split.log.user_ids[np.unique(cases.users)])[recall_set.users]
    items = rows_of(recall_set.item_ids, split.item_ids)[recall_set.items]
    known = (owners >= 0) & (items >= 0)
    if not known.any():
        raise InputError(
            f"None of the recall set's {len(recall_set):,} rows names a tested user and a known item "
            f"(first user: {recall_set.user_ids[0]!r}). Use the log's own user and item ids."
        )
    by_user = ItemLists.of(owners[known], items[known]).table((cases.unit_of[-1] + 1, split.n_items))
    return ItemLists.of(*by_user[cases.unit_of].nonzero())


def entries(table: "sparse.csr_array", columns: NDArray[np.integer]) -> NDArray[np.floating]:
    """Return each row's values at its own row of ``columns``."""
    if not columns.size:  # SciPy would answer with a sparse array.
        return np.zeros(columns.shape, table.dtype)
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    # flatten() copies, since SciPy cannot index by an array that came from a pickle.
    return table[rows, columns.flatten()].reshape(columns.shape)


def _packed(cases: NDArray[np.integer], items: NDArray[np.integer]) -> NDArray[np.int64]:
    return cases.astype(np.int64) << 32 | items.astype(np.int64)
