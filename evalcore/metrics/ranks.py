"""Exact ranks of targets among all items, with ties. Every result is checked: a target must tie with itself."""

import warnings
from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.metrics import plain_counts
from evalcore.metrics.item_lists import ItemLists
from evalcore.metrics.outcomes import Ranks


def full_ranks(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
    seen: ItemLists | None = None,
    recall_set: ItemLists | None = None,
    bonus: sparse.csr_array | None = None,
    query_of: NDArray[np.integer] | None = None,
) -> Ranks:
    """Count the items above, and tied with, each target. The scores are ``queries @ items.T + bonus``.

    ``query_of`` gives each target's row of ``queries``, in any order; by default each query has one target. A query
    is scored once, however many it has. Items that are not ``covered``, or that score NaN, tie for last. A query's
    ``seen`` items do not compete, and with a recall set only its items do. A target that is excluded so, or whose
    row lies beyond ``items``, gets ``(0, 0)``.
    """
    arrays = _as_matrix(queries), _as_matrix(items), covered
    # A pair that is asked for many times, as an item's neighbour is by many visits, is ranked once.
    pairs, places = ItemLists.with_places(np.arange(len(targets)) if query_of is None else query_of, targets)
    ranked = pairs.items < len(items)
    cases, rows = pairs.cases, pairs.items * ranked
    if recall_set is not None:
        recall_set = recall_set if seen is None else recall_set.without(seen)
        ranked &= recall_set.holds(rows, cases)
        bonus = None if bonus is None else bonus * recall_set.table(bonus.shape)
    elif seen is not None:
        ranked &= ~seen.holds(rows, cases)
        bonus = None if bonus is None else bonus - bonus * seen.table(bonus.shape)

    def count(counts: ModuleType) -> NDArray[np.int32]:
        def scores(cases: NDArray[np.integer], rows: NDArray[np.integer]) -> NDArray[np.float32]:
            return counts.listed_scores(*arrays, cases.astype(np.int32), rows.astype(np.int32))

        bars = scores(cases, rows)
        if bonus is not None and len(bars):
            bars += bonus[cases, rows].astype(np.float32)

        def tally(owners: NDArray[np.integer], found: NDArray[np.float32]) -> NDArray[np.int32]:
            if np.array_equal(cases, np.arange(len(queries))):  # One bar for each query needs no sort.
                hits = found > bars[owners], found == bars[owners]
                return np.array([np.bincount(owners[hit], minlength=len(bars)) for hit in hits], np.int32)
            keys, own = np.sort(_sort_keys(owners, found)), _sort_keys(cases, bars)
            below, at_most, end = keys.searchsorted([own, own + 1, _sort_keys(cases, np.float32(np.inf)) + 1])
            return np.array([end - at_most, at_most - below], np.int32)

        if recall_set is not None:
            ranks = tally(recall_set.cases, scores(recall_set.cases, recall_set.items))
        else:
            ranks = counts.count_all(*arrays, cases, bars)
            if seen is not None:
                ranks -= tally(seen.cases, scores(seen.cases, seen.items))
        if bonus is not None:
            # Its items were counted without it, so they are taken out and put in again.
            listed = bonus.tocoo()
            plain = scores(listed.row, listed.col)
            ranks += tally(listed.row, plain + listed.data.astype(np.float32)) - tally(listed.row, plain)
        return ranks

    above, tied = _checked(count, ranked)
    return above[places], tied[places]


def _sort_keys(cases: NDArray[np.integer], scores: NDArray[np.float32] | np.float32) -> NDArray[np.int64]:
    """Return integers that sort by case and then by score. Adding zero turns -0.0 into 0.0."""
    bits = (scores + np.float32(0)).view(np.int32)
    return (cases.astype(np.int64) << 32) + (bits ^ (bits >> 31 & 0x7FFFFFFF))


def twin_rows(vectors: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the rows that repeat an earlier vector, and that earlier row.

    Whatever is computed from vectors through BLAS must be copied along these pairs, or rounding would
    break their tie.
    """
    keys = load_compiled_code().row_keys(vectors)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(vectors)))
    return copies, first[group[copies]]


@cache
def load_compiled_code() -> ModuleType:
    """Return the module that counts. Call before starting a clock, so that no candidate pays for the compiler."""
    one, first = np.ones((1, 1), np.float32), np.zeros(1, np.int32)
    try:
        from evalcore.metrics import compiled_counts

        arrays = one, one, np.ones(1, bool)
        compiled_counts.count_all(*arrays, first, compiled_counts.listed_scores(*arrays, first, first))
        compiled_counts.row_keys(one)
    except Exception as error:  # noqa: BLE001 - numba and LLVM fail in many ways, and NumPy answers them all.
        _warn_of_plain_counts(f"cannot load ({type(error).__name__}: {error})")
        return plain_counts
    return compiled_counts


def _checked(count: Callable[[ModuleType], NDArray[np.int32]], ranked: NDArray[np.bool_]) -> Ranks:
    """Return the ranks of the ``ranked`` cases and ``(0, 0)`` for the rest, by the first counter that makes sense."""
    for counts in (load_compiled_code(), plain_counts):
        above, tied = count(counts)
        n_wrong = np.count_nonzero(ranked & ((tied < 1) | (above < 0)))
        if not n_wrong:
            return above * ranked, tied * ranked
        if counts is not plain_counts:
            _warn_of_plain_counts(f"failed to tie {n_wrong:,} targets with themselves")
    raise ArithmeticError(f"{n_wrong:,} targets do not tie with themselves, so no ranks are given.")


def _warn_of_plain_counts(cause: str) -> None:
    warnings.warn(
        f"The compiled ranker {cause}. NumPy ranks instead, which is right but slower. Check numba's install.",
        RuntimeWarning,
        stacklevel=2,
    )


def _as_matrix(values: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.require(values, np.float32, ["C", "W", "E"])
