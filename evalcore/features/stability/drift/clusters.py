"""Names for the places on a map where one label, or one word of the titles, gathers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.geometry.shared import sample_places

_MOST_ITEMS = 5_000
_MOST_SPOTS = 400
_FEWEST_NEAR = 12
_LEAST_SHARE = 0.6
_LEAST_LIFT = 2.0
_LONGEST_NAME = 22
_WORD = re.compile(r"[^\W\d_]{4,}")
# The room that a name takes, as a share of the map's longer side.
_LETTER_WIDTH, _LINE_HEIGHT = 0.018, 0.065


@dataclass(frozen=True)
class Cluster:
    """``held`` of the ``near`` items around this point have the label or word ``name``."""

    name: str
    x: float
    y: float
    held: int
    near: int


def named_clusters(points: NDArray[np.float32], items: pd.DataFrame, most: int = 14) -> list[Cluster]:
    """``items`` has a row for each point, and perhaps a ``label`` and a ``title``. Labels are placed first."""
    rows = sample_places(items.index, _MOST_ITEMS)
    points, items = points[rows], items.iloc[rows]
    spots = points[sample_places(items.index, _MOST_SPOTS)]
    count = min(len(points), max(_FEWEST_NEAR, len(points) // 200))
    distances = np.square(spots[:, :1] - points[:, 0]) + np.square(spots[:, 1:] - points[:, 1])
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    found = []
    if "label" in items:
        found += _gathered(points, near, [[label] if label else [] for label in items["label"].fillna("")])
    if "title" in items:
        words = [sorted(set(_WORD.findall(title.title()))) for title in items["title"].fillna("")]
        found += _gathered(points, near, words)
    placed: list[Cluster] = []
    side = float(np.ptp(points, axis=0).max())
    for cluster in found:
        if len(placed) < most and not any(_clash(cluster, other, side) for other in placed):
            placed.append(cluster)
    return placed


def _gathered(
    points: NDArray[np.float32], near: NDArray[np.intp], terms: Sequence[Sequence[str]]
) -> list[Cluster]:
    """Spots where most items share a term that is rarer elsewhere. Terms that hold more spots come first."""
    overall, found = Counter(term for each in terms for term in each), []
    for rows in near:
        for term, held in Counter(term for row in rows for term in terms[row]).most_common(3):
            if held / len(rows) >= max(_LEAST_SHARE, _LEAST_LIFT * overall[term] / len(terms)):
                x, y = np.median(points[[row for row in rows if term in terms[row]]], axis=0).tolist()
                name = term if len(term) <= _LONGEST_NAME else f"{term[: _LONGEST_NAME - 1]}…"
                found.append(Cluster(name, x, y, held, len(rows)))
                break
    spots = Counter(cluster.name for cluster in found)
    return sorted(found, key=lambda cluster: (-spots[cluster.name], -cluster.held))


def _clash(one: Cluster, other: Cluster, side: float) -> bool:
    if one.name.lower() in other.name.lower():
        return True
    width = (len(one.name) + len(other.name)) / 2 * _LETTER_WIDTH
    return abs(one.x - other.x) < width * side and abs(one.y - other.y) < _LINE_HEIGHT * side
