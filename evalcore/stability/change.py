"""What changed between two versions of the vectors, set against what changes between two runs anyway."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, Progress, silent
from evalcore.metrics.intervals import Estimate, critical_value, measure_mean, score_interval
from evalcore.stability.alignment import fit_mapping, instability, joint_rotations
from evalcore.stability.moments import Matrix, Moments
from evalcore.stability.neighbours import nearest_in_each, overlap, pairwise_overlap, query_places
from evalcore.stability.shared import SharedItems
from evalcore.stability.summary import pairs_of

SMALLEST_MOVE = 0.1
_SMALLEST_DROP = 0.005
_STRAY_ITEMS, _STRAY_SHARE = 4, 0.01


@dataclass(frozen=True)
class RunNoise:
    """The neighbour overlap among ``n_runs`` runs of one version, and the ``lowest`` that a rerun may give."""

    n_runs: int
    overlap: float
    lowest: float


@dataclass(frozen=True, eq=False)
class Change:
    """From the first old run to the first new one, over ``item_ids``, the items that all runs have.

    ``movement`` is each item's instability between the two once aligned, ``usual`` what run noise (or else the
    median item) would explain, and ``item_overlap`` is given for the places in ``queries``.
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
        """It takes more to be flagged in few dimensions, where distances swing widely, or with noise unknown."""
        factor = max(1.5 if self.noise else 2, 1 + 4 / np.sqrt(min(self.old_dim, self.new_dim)))
        return self.movement > np.maximum(factor * self.usual, SMALLEST_MOVE)

    @property
    def only_rotated(self) -> bool:
        return self.overlap.value >= 0.99 and bool(self.movement.max() < SMALLEST_MOVE)

    @property
    def beyond_noise(self) -> bool | None:
        """None when there is one run of each version, and so nothing to tell the noise from."""
        if self.only_rotated:
            return False
        if self.noise is None:
            return None
        return self.overlap.value < self.noise.lowest or self.many_moved

    @property
    def many_moved(self) -> bool:
        """More than a rerun would flag. A few percent of the items can move without denting the mean overlap."""
        return bool(self.moved.sum() > max(_STRAY_ITEMS, _STRAY_SHARE * len(self.item_ids)))


def measure_change(
    old: Sequence[Embeddings], new: Sequence[Embeddings], progress: Progress = silent
) -> Change:
    """Further runs of ``old``, or failing that of ``new``, give the run noise."""
    repeated = 0 if len(old) > 1 else 1
    shared = SharedItems.of([old[0], new[0], *(old, new)[repeated][1:]])
    reruns = [repeated, *range(2, len(shared.runs))]
    queries = query_places(shared)
    lists = nearest_in_each(shared, queries, lambda share, step: progress(0.8 * share, step))
    item_overlap = overlap(lists[0], lists[1])

    progress(0.8, "aligning the versions")
    pair = shared.select([0, 1])
    movement = instability(pair, [np.eye(old[0].dim), fit_mapping(pair)])
    noise, usual = None, _typical(movement, pair)
    if len(reruns) > 1:
        noise = _run_noise([lists[run] for run in reruns], item_overlap)
        runs = shared.select(reruns)
        usual = instability(runs, joint_rotations(Moments.of(runs)))
        # Few runs can make one item look steady by luck.
        usual = np.maximum(usual, _typical(usual, pair))
    return Change(
        item_ids=shared.item_ids,
        added=new[0].item_ids[old[0].rows_for(new[0].item_ids) < 0].sort_values(),
        removed=old[0].item_ids[new[0].rows_for(old[0].item_ids) < 0].sort_values(),
        old_dim=old[0].dim,
        new_dim=new[0].dim,
        overlap=score_interval(measure_mean(item_overlap)),
        cka=float(Moments.of(pair).cka()[0, 1]),
        chance_cka=float(Moments.of(pair.shuffled()).cka()[0, 1]),
        noise=noise,
        movement=movement,
        usual=usual,
        queries=queries,
        item_overlap=item_overlap.astype(np.float32),
    )


def _typical(movement: NDArray[np.float32], shared: SharedItems) -> NDArray[np.float32]:
    """The median, raised for short vectors: the same noise is a larger share of their length."""
    lengths = np.concatenate([np.linalg.norm(shared.vectors(0, block), axis=1) for block in shared.blocks()])
    shortness = np.clip(lengths / (np.median(lengths) or 1), 1 / 3, 1)
    return (np.median(movement) / shortness).astype(np.float32)


def _run_noise(lists: Sequence[NDArray[np.int64]], between_versions: Matrix) -> RunNoise:
    by_pair, by_query = pairwise_overlap(lists)
    pairs = pairs_of(by_pair, np.arange(len(lists)))
    # Items share neighbours, so their standard error is too small, and four of them are not too many.
    reach = max(_SMALLEST_DROP, 4 * (by_query - between_versions).std() / np.sqrt(len(by_query)))
    if len(lists) > 2:
        # Pairs that share a run vary less among themselves than a pair with a new run does.
        reach = max(reach, critical_value(len(lists) - 1) * np.sqrt(2) * pairs.std(ddof=1))
    return RunNoise(len(lists), float(pairs.mean()), float(max(0, pairs.mean() - reach)))
