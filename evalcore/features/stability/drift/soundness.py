"""What a new version lacks or has broken, which no comparison of the common items would show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.domain import Embeddings, Interactions
from evalcore.domain.coverage import lengths_of, runaway_rows

# Well under the 8 times that must be caught, since a rerun also changes lengths a little.
_GROWTH = 5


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
    """New vectors that grew manyfold, in each version's own units, and now outreach nearly all the old ones.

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
    """The run with its largest value near 1. Alignment undoes a version's units, so they are no fault."""
    _, exponent = np.frexp(max(run.vectors.max(), -run.vectors.min()))
    return Embeddings(run.item_ids, np.ldexp(run.vectors, -exponent))
