"""What changed between two versions of the vectors, set against what changes between two runs anyway."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Progress, silent
from evalcore.features.stability.drift.summary import pairs_of
from evalcore.geometry import wide
from evalcore.geometry.alignment import ITEMS_PER_DIMENSION, align_held_out, align_on_all, instability
from evalcore.geometry.moments import Moments
from evalcore.geometry.neighbours import (
    chance_overlap,
    nearest_in_each,
    overlap,
    pairwise_overlap,
    query_places,
)
from evalcore.geometry.shared import SharedItems
from evalcore.metrics.intervals import Estimate, critical_value, measure_mean, score_interval

SMALLEST_MOVE = 0.1
_SAME_NEIGHBOURS = 0.99
EXACT_MOVE = 0.01
_SMALLEST_DROP, _SMALLEST_SHARE_DROPPED = 0.005, 0.05
_FLAGGED_BY_CHANCE = 4
_AMPLE_PER_DIMENSION = 20
# How far past the flag, and the share of the items that a rerun may send that far.
_RERUN_SHARES = {1.0: 0.01, 1.5: 0.001}


@dataclass(frozen=True)
class RunNoise:
    """This holds the neighbour overlap among ``n_runs`` runs of one version, and the ``lowest`` that a rerun may give.

    Overlap depends on the catalogue, so these and that between the ``versions`` cover the ``n_items`` that all runs
    have. The runs are no ``yardstick`` if they would excuse unrelated vectors, or a noisier new version.
    """

    n_runs: int
    overlap: float
    lowest: float
    versions: float
    n_items: int
    yardstick: bool


@dataclass(frozen=True, eq=False)
class Change:
    """This compares the first old run with the first new one, over ``item_ids``, the items that both have.

    ``movement`` is each item's instability between the two once aligned without it, ``usual`` what run noise
    (or else the median item) would explain, and ``item_overlap`` is given for the places in ``queries``.
    """

    item_ids: pd.Index
    added: pd.Index
    removed: pd.Index
    old_dim: int
    new_dim: int
    overlap: Estimate
    cka: float
    chance_cka: float
    noise: RunNoise | None
    movement: NDArray[np.float32]
    usual: NDArray[np.float32]
    queries: NDArray[np.int64]
    item_overlap: NDArray[np.float32]

    @property
    def moved(self) -> NDArray[np.bool_]:
        return self.movement > self._flag_at

    @property
    def _flag_at(self) -> NDArray[np.float32]:
        """It takes more to be flagged in few dimensions, where distances swing widely, or with noise unknown."""
        factor = max(1.5 if self.noise else 2, 1 + 4 / np.sqrt(min(self.old_dim, self.new_dim)))
        return np.maximum(factor * self.usual, SMALLEST_MOVE)

    @property
    def only_rotated(self) -> bool:
        return self.overlap.value >= _SAME_NEIGHBOURS and bool(self.movement.max() < SMALLEST_MOVE)

    @property
    def mostly_exact(self) -> bool:
        """Most items are the old ones, turned. No training gives that, so what did move is no run noise."""
        return bool(np.median(self.movement) < EXACT_MOVE)

    @property
    def few_items(self) -> bool:
        """The items are too few for a rotation fitted on some of them to be sure of the rest."""
        return len(self.item_ids) < ITEMS_PER_DIMENSION * max(self.old_dim, self.new_dim)

    @property
    def beyond_noise(self) -> bool | None:
        """The answer is None when there is nothing to tell the noise from."""
        if self.only_rotated:
            return False
        if self.noise is None:
            return True if self.mostly_exact and self.many_moved else None
        if self.overlap_fell or self.many_moved:
            return True
        return False if self.noise.yardstick else None

    @property
    def overlap_fell(self) -> bool:
        return self.noise is not None and self.noise.versions < self.noise.lowest

    @property
    def many_moved(self) -> bool:
        """More items moved than a rerun would flag. A few percent can move without denting the mean overlap."""
        return self.much_moved(np.ones(len(self.item_ids)))

    def among_peers(self, events: NDArray[np.integer] | None) -> "Change":
        """Best-sellers move least, so without reruns they are held to their own median, or a mix-up would hide."""
        if self.noise or events is None:
            return self
        best = events >= np.quantile(events, 0.9)
        return replace(self, usual=np.where(best, np.median(self.movement[best]), self.usual))

    def much_moved(self, weights: NDArray[np.number]) -> bool:
        """Say whether more moved than a rerun would flag, when each item counts by its weight."""
        by_chance = _FLAGGED_BY_CHANCE / len(self.item_ids)
        return any(
            weights[self.movement > far * self._flag_at].sum() / weights.sum() > max(by_chance, share)
            for far, share in _RERUN_SHARES.items()
        )


def measure_change(
    old: Sequence[Embeddings], new: Sequence[Embeddings], progress: Progress = silent, *, brief: bool = False
) -> Change:
    """Further runs of ``old``, or failing that of ``new``, give the run noise.

    ``brief`` keeps any sample small, and aligns once where items are too many for a rotation to memorise.
    """
    pair = SharedItems.of([old[0], new[0]])
    queries = query_places(pair, brief)
    lists = nearest_in_each(pair, queries, lambda share, step: progress(0.4 * share, step))
    item_overlap = overlap(lists[0], lists[1])

    progress(0.4, "aligning the versions")
    is_ample = brief and len(pair) >= _AMPLE_PER_DIMENSION * max(run.dim for run in pair.runs)
    is_kept = item_overlap.mean() >= _SAME_NEIGHBOURS
    movement = _moved_to(pair, align_on_all(pair)) if is_ample else _movement(pair, is_kept)
    noise, usual = None, _typical(movement, pair)
    repeated = 0 if len(old) > 1 else 1
    if further := (old, new)[repeated][1:]:
        shared = SharedItems.of([*pair.runs, *further])
        reruns = [repeated, *range(2, len(shared.runs))]
        # The versions' neighbours hold as long as no further run lacks an item.
        known = lists if len(shared) == len(pair) else []
        rest = shared.select(range(len(known), len(shared.runs)))
        found = nearest_in_each(
            rest, query_places(shared), lambda share, step: progress(0.5 + share / 2, step)
        )
        noise = _run_noise([*known, *found], reruns, len(shared))
        usual = _usual_movement(pair, repeated, further)
    cka, chance_cka = _cka_and_chance(pair.shortened())
    return Change(
        item_ids=pair.item_ids,
        added=new[0].item_ids[old[0].rows_for(new[0].item_ids) < 0].sort_values(),
        removed=old[0].item_ids[new[0].rows_for(old[0].item_ids) < 0].sort_values(),
        old_dim=old[0].dim,
        new_dim=new[0].dim,
        overlap=score_interval(measure_mean(item_overlap)),
        cka=cka,
        chance_cka=chance_cka,
        noise=noise,
        movement=movement,
        usual=usual,
        queries=queries,
        item_overlap=item_overlap.astype(np.float32),
    )


def _movement(pair: SharedItems, same_neighbours: bool = False) -> NDArray[np.float32]:
    if same_neighbours:
        # No rotation can fake equal neighbours, and a pure turn of few items is only undone by fitting on all.
        movement = _moved_to(pair, align_on_all(pair))
        if movement.max() < SMALLEST_MOVE:
            return movement
    return _moved_to(pair, align_held_out(pair))


def _moved_to(pair: SharedItems, aligned: Embeddings) -> NDArray[np.float32]:
    return instability(SharedItems.at([pair.runs[0], aligned], pair.item_ids))


def _usual_movement(pair: SharedItems, side: int, further: Sequence[Embeddings]) -> NDArray[np.float32]:
    """Return each item's root mean square movement from one side to the further runs that have it."""
    squares, counts = np.zeros(len(pair), np.float32), np.zeros(len(pair), np.float32)
    for run in further:
        has = run.rows_for(pair.item_ids) >= 0
        squares[has] += np.square(_movement(SharedItems.at([pair.runs[side], run], pair.item_ids[has])))
        counts[has] += 1
    usual = np.sqrt(squares / np.maximum(counts, 1))
    # Few runs can make one item look steady by luck.
    return np.maximum(usual, _typical(usual[counts > 0], pair))


def _typical(movement: NDArray[np.float32], shared: SharedItems) -> NDArray[np.float32]:
    """Return the median movement, raised for short vectors: the same noise is a larger share of their length."""
    lengths = np.concatenate([np.linalg.norm(shared.vectors(0, block), axis=1) for block in shared.blocks()])
    shortness = np.clip(lengths / (np.median(lengths) or 1), 1 / 3, 1)
    return (np.median(movement) / shortness).astype(np.float32)


def _run_noise(lists: Sequence[NDArray[np.int64]], reruns: Sequence[int], n_items: int) -> RunNoise:
    """``lists`` are the neighbours in the old version, the new one and the further runs."""
    between_versions = overlap(lists[0], lists[1])
    by_pair, by_query = pairwise_overlap([lists[run] for run in reruns])
    pairs = pairs_of(by_pair, np.arange(len(reruns)))
    # Items share neighbours, so their standard error is too small, and four of them are not too many.
    reach = max(_SMALLEST_DROP, 4 * (by_query - between_versions).std() / np.sqrt(len(by_query)))
    if len(reruns) > 2:
        # Pairs that share a run vary less among themselves than a pair with a new run does.
        reach = max(reach, critical_value(len(reruns) - 1) * np.sqrt(2) * pairs.std(ddof=1))
    usual, versions = float(pairs.mean()), float(between_versions.mean())
    # A few runs cannot show how overlap varies from pair to pair: by about 2% of itself for Item2vec.
    reach = max(reach, _SMALLEST_SHARE_DROPPED * usual)
    lowest = float(max(0, usual - reach))
    # New runs that agree more with the old version than with each other are noisier than it.
    noisier = reruns[0] == 1 and versions > usual + reach
    return RunNoise(
        len(reruns), usual, lowest, versions, n_items, bool(lowest > chance_overlap(n_items) and not noisier)
    )


def _cka_and_chance(pair: SharedItems) -> tuple[float, float]:
    """Return the CKA of two runs, which may differ in dimension, and what it would be by chance."""
    if pair.is_wide:
        tables = [pair.table(0), pair.table(1)]
        cka, chance = wide.cka_and_chance(tables, wide.centre(tables))
    else:
        cka, chance = Moments.of(pair).cka(), Moments.of(pair.shuffled()).cka()
    return float(cka[0, 1]), float(chance[0, 1])
