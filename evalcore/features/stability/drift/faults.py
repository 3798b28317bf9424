"""The faults of an export that aligning hides: slipped ids, a shift, and lost, zero or overlong vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Interactions
from evalcore.domain.coverage import lengths_of, runaway_rows
from evalcore.geometry.alignment import align_on_all
from evalcore.geometry.moments import Matrix
from evalcore.geometry.neighbours import unit_length
from evalcore.geometry.shared import FEWEST_ITEMS, SharedItems, sample_places

_SLIPS = (1, -1, 2, -2)
_SAMPLED_ITEMS = 500
_LARGE_SHIFT = 0.2
# Well under the 8 times that must be caught, since a rerun also changes lengths a little.
_GROWTH = 5


@dataclass(frozen=True)
class Match:
    """Over the common items, the median new vector, as given, is ``scale`` times as long as its old one.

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
    """Return the offset at which most new vectors resemble the old ones better than under their own ids, or 0.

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
    """The cosines are taken about the mean, so that a shift changes none."""
    vectors = run.vectors[rows].astype(np.float64)
    units = unit_length(vectors - vectors.mean(axis=0))
    return units @ units.T


@dataclass(frozen=True)
class Soundness:
    """Of ``n_items`` with a vector in the old version, ``n_lost`` have none in the new, or one of zeros.

    ``lost_events`` is their share of those items' events, or None without any. ``n_zeroed`` counts the new
    version's zero vectors that the old one did not have, and ``n_overlong`` those that became far too long.
    ``serious`` names its serious health findings.
    """

    n_items: int
    n_lost: int
    lost_events: float | None
    n_zeroed: int
    n_overlong: int
    serious: tuple[str, ...]

    @property
    def lost_share(self) -> float:
        return self.n_lost / max(1, self.n_items) if self.lost_events is None else self.lost_events


def measure_soundness(
    old: Embeddings, new: Embeddings, log: Interactions | None, serious: Sequence[str]
) -> Soundness:
    had, has = (np.asarray(run.vectors.any(axis=1)) for run in (old, new))
    rows = new.rows_for(old.item_ids)
    kept = rows >= 0
    lost = had & ~(kept & has[rows])
    events = np.zeros(len(old), np.int64)
    if log is not None:
        logged = old.rows_for(log.item_ids)[log.items]
        events = np.bincount(logged[logged >= 0], minlength=len(old))
    total = events[had].sum()
    return Soundness(
        n_items=int(had.sum()),
        n_lost=int(lost.sum()),
        lost_events=float(events[lost].sum() / total) if total else None,
        n_zeroed=int((~has).sum() - (~had & kept & ~has[rows]).sum()),
        n_overlong=_count_overlong(old, new),
        serious=tuple(serious),
    )


def _count_overlong(old: Embeddings, new: Embeddings) -> int:
    """Count the new vectors that grew manyfold, in each version's own units, and now outreach nearly all old ones.

    Rows that have newly run away count too: the swap test shortens them, but a served model would not.
    """
    before, after, rows = lengths_of(old.vectors), lengths_of(new.vectors), old.rows_for(new.item_ids)
    was = np.where(rows >= 0, before[rows], 0)
    if not (both := (was > 0) & (after > 0)).any():
        return 0
    after = after / np.median(after[both] / was[both])
    longest_usual = np.quantile(before[before > 0], 0.99)
    overlong = (after >= _GROWTH * np.where(was > 0, was, longest_usual)) & (after > longest_usual)
    runaway = runaway_rows(after)
    overlong[runaway[~np.isin(rows[runaway], runaway_rows(before))]] = True
    return int(overlong.sum())


def in_plain_units(run: Embeddings) -> Embeddings:
    """Return the run with its largest value near 1. Alignment undoes a version's units, so they are no fault."""
    _, exponent = np.frexp(max(run.vectors.max(), -run.vectors.min()))
    return Embeddings(run.item_ids, np.ldexp(run.vectors, -exponent))
