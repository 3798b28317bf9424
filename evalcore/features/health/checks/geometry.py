"""Checks on the shape of the cloud: dead dimensions, effective rank, a common direction, two clouds and hubs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings
from evalcore.domain.wording import percent
from evalcore.features.health.checks.findings import NOTE, OK, SERIOUS, WARNING, Finding, level_at
from evalcore.geometry.moments import Matrix
from evalcore.geometry.neighbours import NEIGHBOURS, nearest, unit_length
from evalcore.geometry.shared import SharedItems
from evalcore.readers.options import quoted

# Below this many dimensions or items, a narrow cloud is a choice or chance and no defect.
_FEWEST_DIMENSIONS, _FEWEST_ITEMS = 8, 30
_N_EXAMPLES, _N_SHOWN = 5, 5
_FEWEST_TO_CUT, _MOST_TO_CUT, _LINKS, _CLEANER = 100, 600, 15, 2.2


def check_dead_dimensions(vectors: NDArray[np.float32]) -> tuple[Finding, NDArray[np.float32]]:
    """Also return each dimension's range. All rows count, since a sparse dimension is not a dead one."""
    ranges = vectors.max(axis=0).astype(np.float64) - vectors.min(axis=0)
    dead = np.flatnonzero(ranges <= 1e-4 * np.quantile(ranges, 0.9, method="lower"))
    shown = (ranges / (ranges.max() or 1)).astype(np.float32)
    if not len(dead):
        text = "Every dimension varies between items."
        return Finding("dead_dimensions", OK, "No dead dimensions", text), shown
    level = level_at(len(dead) / len(ranges), note=0, warning=0.02, serious=0.5)
    finding = Finding(
        "dead_dimensions",
        level if len(vectors) >= _FEWEST_ITEMS else NOTE,
        "Dead dimensions",
        f"{len(dead):,} of {len(ranges):,} dimensions have the same value for every item, or nearly, and carry "
        f"nothing (counting from 1: {', '.join(str(place + 1) for place in dead[:8])}{', ...' * (len(dead) > 8)}).",
        "Look for padding or units that stopped learning. Dropping these dimensions loses nothing.",
    )
    return finding, shown


def check_rank(units: Matrix) -> tuple[Finding, NDArray[np.float32]]:
    """Judge Roy and Vetterli's effective rank of centred unit vectors. Also return each direction's share."""
    centred = units - units.mean(axis=0)
    gram = centred.T @ centred if centred.shape[1] <= len(centred) else centred @ centred.T
    singular = np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[::-1], 0))
    shares = singular / singular.sum() if singular.sum() > 1e-9 else np.eye(1, len(singular))[0]
    rank = float(np.exp(-(shares * np.log(np.where(shares > 0, shares, 1))).sum()))
    shown = shares.astype(np.float32)
    most = max(1, min(len(units) - 1, units.shape[1]))
    text = f"The effective rank (how many directions the vectors really use) is {rank:.1f} of a possible {most:,}."
    if most < _FEWEST_DIMENSIONS or rank >= 0.25 * most:
        return Finding("effective_rank", OK, "The vectors use their dimensions", text), shown
    finding = Finding(
        "effective_rank",
        SERIOUS if rank < 2 or (rank < 4 and most >= 32) else WARNING,
        "Low effective rank",
        f"{text} They have collapsed into a small part of their space.",
        "Check that no id, count or price was read as a dimension. Otherwise train longer or with more negatives, "
        "or use fewer dimensions.",
    )
    return finding, shown


def check_common_direction(units: Matrix) -> Finding:
    n_items, dim = units.shape
    cosine = float((np.square(units.sum(axis=0)).sum() - n_items) / (n_items * (n_items - 1)))
    text = f"Two random items have a mean cosine of {cosine:.2f}; it is 0 for vectors that point every way."
    level = level_at(cosine, note=0.5, warning=0.9 if dim >= _FEWEST_DIMENSIONS else np.inf, serious=0.9999)
    if level == OK:
        return Finding("common_direction", OK, "No dominant common direction", text)
    text += " Every item looks like every other until that shared part is removed."
    remedy = "Subtract the mean vector before a search by cosine or inner product. A trained model does so by itself."
    if dim > 2 and (shares := np.square(units).mean(axis=0)).max() > 0.6:
        text += f" Dimension {shares.argmax() + 1:,} of {dim:,} alone holds {percent(shares.max())} of their weight."
        remedy = "If that dimension is a price, a count or an id, export the vectors without it. Otherwise rescale it."
    return Finding("common_direction", level, "A dominant common direction", text, remedy)


def check_bits(vectors: NDArray[np.float32]) -> Finding | None:
    """Name this cause of a common direction. Sparse flags are no such code, and gain nothing from signs."""
    if not ((vectors == 0) | (vectors == 1)).all() or not 0.3 < vectors.mean() < 0.7:
        return None
    text = "Every value is 0 or 1, so cosines and inner products count shared ones and miss shared zeros."
    remedy = "If these are signs of a binary code, write them as -1 and 1, which mostly scores higher."
    return Finding("common_direction", NOTE, "Bits stored as 0 and 1", text, remedy)


def check_two_models(units: Matrix, item_ids: pd.Index) -> Finding:
    """Look for one cut, far cleaner than any other, between groups with unrelated centres and unrelated axes.

    The cut is that of spectral clustering, on the neighbours within a sample.
    """
    sound = Finding(
        "two_models", OK, "No sign of two models", "No cut parts the vectors into two unrelated groups."
    )
    if len(units) < _FEWEST_TO_CUT or units.shape[1] < _FEWEST_DIMENSIONS:
        return sound
    rows = np.random.default_rng(0).permutation(len(units))[:_MOST_TO_CUT]
    units, n = units[rows], len(rows)
    cosines = units @ units.T - 3 * np.eye(n)
    # A faint link between all items keeps a small clique from being the cleanest cut.
    links = np.full((n, n), 0.3 / n)
    np.put_along_axis(links, np.argpartition(-cosines, _LINKS)[:, :_LINKS], 1, axis=1)
    links += links.T
    weights = links.sum(axis=1) ** -0.5
    values, axes = np.linalg.eigh(links * weights * weights[:, None])
    places = axes[:, -2] * weights
    side = places > np.quantile(places, [0.02, 0.98]).mean()
    fewer = side if side.mean() < 0.5 else ~side
    if 1 - values[-3] < _CLEANER * (1 - values[-2]) or fewer.sum() < _LINKS:
        return sound
    groups = [units[fewer], units[~fewer]]
    centres = unit_length(np.array([group.mean(axis=0) for group in groups]))
    if centres[0] @ centres[1] > 0.5 or _shared_axes(*groups) > 0.25:
        return sound
    return Finding(
        "two_models",
        WARNING,
        "The rows may come from two models",
        f"About {percent(fewer.mean())} of the vectors, such as {quoted(item_ids[rows[fewer].min()])}, keep to "
        "themselves, around another centre and along other axes than the rest. Two models' vectors look like that, "
        "as do two kinds of item with nothing in common.",
        "If a part was embedded by another model or another run, embed all items again with one.",
    )


def _shared_axes(one: Matrix, other: Matrix) -> float:
    """Return the correlation of two groups' covariances, less their round parts. It is 0 for unrelated axes."""

    def alike(a: Matrix, b: Matrix) -> float:
        return float(np.square(a @ b.T).sum() - np.square(a).sum() * np.square(b).sum() / a.shape[1])

    one, other = one - one.mean(axis=0), other - other.mean(axis=0)
    return alike(one, other) / (abs(alike(one, one) * alike(other, other)) ** 0.5 or 1)


def check_hubs(
    embeddings: Embeddings, rows: NDArray[np.int64], catalogue: Catalogue | None, rng: np.random.Generator
) -> tuple[Finding, NDArray[np.float32], pd.DataFrame]:
    """Look among the distinct vectors in ``rows``. Also return the top hubs' shares, and sample neighbours."""
    shared = SharedItems((embeddings,), embeddings.item_ids[rows], rows[None])
    n_queries = min(len(rows), int(np.clip(2e9 / (len(rows) * embeddings.dim), 200, 1000)))
    queries = rng.choice(len(rows), n_queries, replace=False)
    lists = nearest(shared, 0, queries)[:, : len(rows) - 1]
    examples = _examples(shared, queries[:_N_EXAMPLES], lists[:_N_EXAMPLES, :_N_SHOWN], catalogue)
    shares = np.bincount(lists.ravel()) / n_queries
    top = np.sort(shares)[::-1][:30].astype(np.float32)
    even = min(1.0, NEIGHBOURS / (len(rows) - 1))
    text = (
        f"The most frequent neighbour, {quoted(shared.item_ids[shares.argmax()])}, is among the ten nearest of "
        f"{percent(shares.max())} of {n_queries:,} items; an even share would be {percent(even)}."
    )
    if shares.max() < max(0.1, min(10 * even, 0.3 + 3 * even)):
        return Finding("hubs", OK, "No hubs", text), top, examples
    remedy = "Subtract the mean vector, and look at whether the hubs are blanks or averages of other items."
    return Finding("hubs", WARNING, "Hubs: a few items are near everything", text, remedy), top, examples


def _examples(
    shared: SharedItems, queries: NDArray[np.int64], lists: NDArray[np.int64], catalogue: Catalogue | None
) -> pd.DataFrame:
    asked, found = np.repeat(queries, lists.shape[1]), lists.ravel()
    columns = {}
    for name, places in (("item", asked), ("neighbour", found)):
        columns[name] = shared.item_ids[places].array
        if catalogue is not None and catalogue.has("title"):
            columns[f"{name} title"] = catalogue.column("title", shared.item_ids[places]).array
    cosines = (unit_length(shared.vectors(0, asked)) * unit_length(shared.vectors(0, found))).sum(axis=1)
    return pd.DataFrame({**columns, "cosine": cosines})
