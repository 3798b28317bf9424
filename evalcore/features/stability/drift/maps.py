"""Two-dimensional maps of a run. No figure is measured on a map."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Progress, silent
from evalcore.domain.coverage import lengths_of
from evalcore.geometry.moments import Moments, principal_plane, with_fixed_signs
from evalcore.geometry.neighbours import unit_length
from evalcore.geometry.rotation import best_rotation
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems, sample_places
from evalcore.geometry.wide import centre, principal_axes

MOST_MAP_ITEMS = 100_000
_DIGITS = 4


@dataclass(frozen=True, eq=False)
class ItemMap:
    """``points`` (items × 2) cover all of a run's items or a seeded sample. UMAP has no ``variance_kept``."""

    item_ids: pd.Index
    points: NDArray[np.float32]
    variance_kept: float | None = None


def pca_map(run: Embeddings) -> ItemMap:
    drawn = _drawn(run)
    if drawn.is_wide and len(drawn) > 2:
        centre([table := drawn.table(0)])
        variances, axes = principal_axes(table, 2)
        total = np.einsum("id,id->", table, table, dtype=np.float64) / len(table)
        basis = with_fixed_signs(axes)
        variance_kept = min(1.0, float(variances.sum() / total)) if total else 1.0
    else:
        basis, variance_kept = principal_plane(Moments.of(drawn).covariance(0, 0))
    points = np.vstack([drawn.vectors(0, block) @ basis for block in drawn.blocks()])
    return ItemMap(drawn.item_ids, points.astype(np.float32), variance_kept)


def umap_map(run: Embeddings, progress: Progress = silent) -> ItemMap:
    progress(0.05, "loading UMAP; its first use compiles for a few minutes")
    from evalcore.domain.compiled import ensure_cache_folder

    ensure_cache_folder()  # UMAP compiles into numba's cache as it loads.
    from umap import UMAP

    drawn = _drawn(run)
    progress(0.3, f"laying out {len(drawn):,} items")
    distinct, place = distinct_vectors(run.vectors[drawn.rows[0]])
    if len(distinct) < 4:
        return pca_map(run)
    layout = UMAP(
        n_neighbors=min(15, len(distinct) - 1),
        metric="cosine" if run.dim > 2 else "euclidean",
        init="pca" if run.dim > 1 else "random",
        random_state=SAMPLE_SEED,
        n_jobs=1,
        compatibility_layout=True,  # The default is about to change, and stored maps should match new ones.
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Items with no neighbour in reach, such as zero vectors, come back as NaN.
        points = layout.fit_transform(distinct)
    points = np.where(np.isnan(points), np.nanmin(points, axis=0), points)
    return ItemMap(drawn.item_ids, points[place].astype(np.float32))


def distinct_vectors(vectors: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Return one of each set of vectors that are equal but for rounding, and each vector's place among those.

    Such a set would fill its own neighbour lists, and UMAP would spread it as widely as a real cluster.
    """
    seen = unit_length(vectors) if vectors.shape[1] > 2 else vectors / (np.median(abs(vectors)) or 1)
    _, first, place = np.unique(seen.round(_DIGITS), axis=0, return_index=True, return_inverse=True)
    return vectors[first], place.ravel()


def nearest_drawn(run: Embeddings, drawn: pd.Index, items: pd.Index) -> NDArray[np.intp]:
    """Return each item's place among the ``drawn`` ones, or if the sample lacks it, that of the nearest vector."""
    places = drawn.get_indexer(items)
    if (absent := places < 0).any():
        products = run.vectors[run.rows_for(items[absent])] @ run.vectors.T
        places[absent] = (lengths_of(run.vectors) ** 2 - 2 * products)[:, run.rows_for(drawn)].argmin(axis=1)
    return places


def align_maps(first: ItemMap, second: ItemMap) -> tuple[ItemMap, ItemMap]:
    """Return both maps on their common items, centred, at one scale, and with the second turned to match."""
    shared = SharedItems.of([Embeddings(each.item_ids, each.points) for each in (first, second)])
    a, b = (_standardised(shared.vectors(run, slice(None))) for run in (0, 1))
    b = b @ best_rotation(b.T @ a)
    return (
        ItemMap(shared.item_ids, a.astype(np.float32), first.variance_kept),
        ItemMap(shared.item_ids, b.astype(np.float32), second.variance_kept),
    )


def _drawn(run: Embeddings) -> SharedItems:
    return SharedItems.at([run], run.item_ids[sample_places(run.item_ids, MOST_MAP_ITEMS)].sort_values())


def _standardised(points: NDArray[np.float64]) -> NDArray[np.float64]:
    centred = points - points.mean(axis=0)
    return centred / (np.sqrt(np.square(centred).sum(axis=1).mean()) or 1.0)
