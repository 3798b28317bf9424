"""How well a new version lies on the old one once aligned, and the faults of an export that aligning hides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings
from evalcore.domain.coverage import lengths_of
from evalcore.geometry.alignment import align_on_all
from evalcore.geometry.moments import Matrix
from evalcore.geometry.neighbours import unit_length
from evalcore.geometry.shared import FEWEST_ITEMS, SharedItems, sample_places

_SLIPS = (1, -1, 2, -2)
_SAMPLED_ITEMS = 500
_LARGE_SHIFT = 0.2


@dataclass(frozen=True)
class Match:
    """Over the common items. The median new vector, as given, is ``scale`` times as long as its old one.

    Once aligned, ``cosine`` is the median between an item's two vectors, and ``shift`` is the distance between the
    versions' means, as a share of an old vector's length. The new file's vectors belong to the ids ``slip`` rows
    further down, which is 0 in a sound file.
    """

    scale: float
    cosine: float
    shift: float
    slip: int

    @property
    def is_shifted(self) -> bool:
        """Noise moves the mean a little too, so a shift must explain a quarter of the squared distance that is left."""
        return self.shift > _LARGE_SHIFT and self.shift**2 > 2 * (1 - self.cosine) / 4


def measure_match(old: Embeddings, new: Embeddings) -> Match:
    pair = SharedItems.of([old, new])
    aligned = SharedItems.at([old, align_on_all(pair)], pair.item_ids)
    cosines, gap = [], np.zeros(old.dim)
    for block in aligned.blocks():
        before, after = aligned.vectors(0, block), aligned.vectors(1, block)
        cosines.append(np.einsum("id,id->i", unit_length(before), unit_length(after)))
        gap += (after - before).sum(axis=0) / len(pair)
    was, now = (lengths_of(run.vectors)[rows] for run, rows in zip(pair.runs, pair.rows, strict=True))
    if not (both := (was > 0) & (now > 0)).any():
        return Match(1.0, 0.0, 0.0, 0)
    return Match(
        scale=float(np.median(now[both] / was[both])),
        cosine=float(np.median(np.concatenate(cosines)[both])),
        shift=float(np.linalg.norm(gap) / np.sqrt(np.square(was).mean())),
        slip=_slip(old, new),
    )


def _slip(old: Embeddings, new: Embeddings) -> int:
    """The offset at which most new vectors resemble the old ones better than under their own ids, or 0.

    A file that is sorted by category keeps its categories when it slips, and an alignment is then fitted to the
    wrong pairs. So this compares each item's cosines with the others, which need no alignment.
    """
    in_old = old.rows_for(new.item_ids)
    rows = np.flatnonzero(in_old >= 0)
    rows = rows[sample_places(new.item_ids[rows], _SAMPLED_ITEMS)]
    best, most = 0, 0.0
    for slip in _SLIPS:
        others = np.roll(in_old, -slip)[rows]
        if len(kept := rows[others >= 0]) < FEWEST_ITEMS:
            continue
        now = _cosines(new, kept)
        own, slipped = (
            np.square(now - _cosines(old, theirs)).sum(axis=1)
            for theirs in (in_old[kept], others[others >= 0])
        )
        # Where neighbouring rows are alike but for noise, half of them fit better by chance.
        share = float((slipped < own).mean())
        if share > max(most, 0.8, 0.5 + 2 / np.sqrt(len(kept))):
            best, most = slip, share
    return best


def _cosines(run: Embeddings, rows: NDArray[np.int64]) -> Matrix:
    """They are taken about the mean, so that a shift changes none."""
    vectors = run.vectors[rows].astype(np.float64)
    units = unit_length(vectors - vectors.mean(axis=0))
    return units @ units.T
