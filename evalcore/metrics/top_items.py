"""Exact search for each query's best items by inner product, a tile at a time so that memory stays bounded."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.item_lists import ItemLists

TILE_ITEMS = 8_192
_GROUP = 16

Top = tuple[NDArray[np.floating], NDArray[np.int64]]
"""Scores and item rows, each queries × k and best first. Where the items run out, they are minus infinity and -1."""


def top_items(
    queries: NDArray[np.floating],
    items: NDArray | Iterable[NDArray],
    k: int,
    excluded: ItemLists | None = None,
) -> Top:
    """Find each query's ``k`` best items, in the queries' precision. No query finds its ``excluded`` items.

    ``items`` is a table, or its consecutive tiles. Of equal scores the earlier row wins, so a figure that must not
    depend on the items' order takes ``full_ranks``.
    """
    best, rows = np.full((len(queries), k), -np.inf, queries.dtype), np.full((len(queries), k), -1)
    # Narrow products are bound by memory, and so need a block that stays in the cache.
    start, step = 0, int(np.clip(2 * queries.shape[1], 64, 1024))
    for tile in tiles_of(items) if isinstance(items, np.ndarray) else items:
        # A table's products with itself are symmetric, and BLAS works out only half of them.
        known = tile @ tile.T if tile is queries else None
        for part in (slice(first, first + step) for first in range(0, len(queries), step)):
            scores = queries[part] @ tile.T if known is None else known[part]
            if excluded is not None:
                own = excluded.part(part)
                inside = (own.items >= start) & (own.items < start + len(tile))
                scores[own.cases[inside], own.items[inside] - start] = -np.inf
            best[part], rows[part] = _merged((best[part], rows[part]), scores, start)
        start += len(tile)
    return best, rows


def tiles_of(table: NDArray) -> list[NDArray]:
    return np.split(table, range(TILE_ITEMS, len(table), TILE_ITEMS))


def top_columns(scores: NDArray[np.floating], k: int) -> Top:
    """Find the ``k`` best columns in each row of scores that are already worked out."""
    return _merged((np.full((len(scores), k), -np.inf), np.full((len(scores), k), -1)), scores, 0)


def _merged(top: Top, scores: NDArray[np.floating], start: int) -> Top:
    """Return the best of ``top`` and of the scores of the items from row ``start`` on."""
    (n, k), bars, n_groups = top[0].shape, top[0][:, -1].astype(scores.dtype), scores.shape[1] // _GROUP
    if not start and n_groups >= k:
        # The k-th highest of the groups' maxima is a floor for the top k, and far quicker than a partition of all.
        peaks = scores[:, : _GROUP * n_groups].reshape(n, _GROUP, n_groups).max(axis=1)
        bars = np.nextafter(np.partition(peaks, -k, axis=1)[:, -k], -np.inf)
    cases, columns = np.divmod(np.flatnonzero(scores > bars[:, None]), scores.shape[1])
    places = k + np.arange(len(cases)) - np.searchsorted(cases, np.arange(n))[cases]
    shape = n, places.max(initial=k) + 1
    best, rows = np.full(shape, -np.inf, top[0].dtype), np.full(shape, -1)
    best[:, :k], rows[:, :k] = top
    best[cases, places], rows[cases, places] = scores[cases, columns], columns + start
    kept = np.argsort(-best, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(best, kept, axis=1), np.take_along_axis(rows, kept, axis=1)
