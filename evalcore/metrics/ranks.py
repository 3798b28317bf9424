"""Exact ranks of targets among all items, with ties. Every result is checked: a target must tie with itself."""

import warnings
from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics import plain_counts
from evalcore.metrics.item_lists import ItemLists

Ranks = tuple[NDArray[np.int32], NDArray[np.int32]]


def rank_cases(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
    seen: ItemLists | None = None,
    recall_set: ItemLists | None = None,
) -> Ranks:
    """Items above, and tied with, each case's target; scores are ``queries @ items.T``.

    The ``seen`` items do not compete, and with a recall set only its items do.
    A target that is excluded gets ``(0, 0)``.
    """
    if recall_set is not None:
        allowed = recall_set if seen is None else recall_set.without(seen)
        return ranks_within(queries, items, covered, targets, allowed)
    return full_ranks(queries, items, covered, targets, seen)


def full_ranks(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
    excluded: ItemLists | None = None,
) -> Ranks:
    """Ranks among all ``items`` less the ``excluded``. Those not ``covered``, or that score NaN, tie for last."""
    arrays = _as_matrix(queries), _as_matrix(items), covered, np.asarray(targets, np.int32)
    if excluded is None:
        return _checked(lambda counts: counts.count_all(*arrays), np.ones(len(targets), bool))

    def count(counts: ModuleType) -> Ranks:
        above, tied = counts.count_all(*arrays)
        excluded_above, excluded_tied = counts.count_listed(*arrays, excluded.cases, excluded.items)
        return above - excluded_above, tied - excluded_tied

    return _checked(count, ~excluded.holds(targets))


def ranks_within(
    queries: NDArray[np.floating],
    items: NDArray[np.floating],
    covered: NDArray[np.bool_],
    targets: NDArray[np.int32],
    lists: ItemLists,
) -> Ranks:
    """Ranks among the items of each case's own list."""
    arrays = _as_matrix(queries), _as_matrix(items), covered, np.asarray(targets, np.int32)
    return _checked(
        lambda counts: counts.count_listed(*arrays, lists.cases, lists.items), lists.holds(targets)
    )


def twin_rows(vectors: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Rows that repeat an earlier vector, and that earlier row.

    Whatever is computed from vectors through BLAS must be copied along these pairs, or rounding would
    break their tie.
    """
    keys = load_compiled_code().row_keys(vectors)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(vectors)))
    return copies, first[group[copies]]


@cache
def load_compiled_code() -> ModuleType:
    """The module that counts. Call before starting a clock, so that no candidate pays for the compiler."""
    one = np.ones((1, 1), np.float32)
    try:
        from evalcore.metrics import compiled_counts

        compiled_counts.count_all(one, one, np.ones(1, bool), np.zeros(1, np.int32))
        compiled_counts.row_keys(one)
    except Exception as error:  # noqa: BLE001 - numba and LLVM fail in many ways, and NumPy answers them all.
        _warn_of_plain_counts(f"cannot load ({type(error).__name__}: {error})")
        return plain_counts
    return compiled_counts


def _checked(count: Callable[[ModuleType], Ranks], ranked: NDArray[np.bool_]) -> Ranks:
    """The ranks of the ``ranked`` cases and ``(0, 0)`` for the rest, by the first counter that makes sense."""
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
