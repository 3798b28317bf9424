"""Whether two tables of vectors are the same, a rotation of each other, related or unrelated."""

from typing import Literal

import numpy as np

from evalcore.features.stability.drift.change import EXACT_MOVE, Change
from evalcore.geometry.alignment import instability
from evalcore.geometry.neighbours import chance_overlap
from evalcore.geometry.shared import SharedItems

Relation = Literal["same", "rotation", "related", "unrelated"]

_LEAST_OVERLAP_GAIN, _LEAST_CKA_GAIN = 0.01, 0.1


def relation_of(pair: SharedItems, change: Change) -> Relation:
    # Among tied neighbours, as bits have, rounding picks others after a rotation.
    if change.only_rotated or change.movement.max() < EXACT_MOVE:
        if change.old_dim != change.new_dim:
            return "rotation"
        as_given = instability(pair)
        if change.only_rotated and as_given.max() < EXACT_MOVE:
            return "same"
        # If aligning gains little, they are a noisy copy on the same axes.
        return "rotation" if np.median(as_given) > 3 * np.median(change.movement) else "related"
    kept = change.overlap
    # Items share neighbours, so the interval is doubled. In a crowded table only CKA may show a likeness.
    by_neighbours = kept.value - chance_overlap(len(pair)) > max(_LEAST_OVERLAP_GAIN, kept.high - kept.low)
    by_cka = change.cka - change.chance_cka > max(_LEAST_CKA_GAIN, 10 / len(pair))
    return "related" if by_neighbours or by_cka else "unrelated"
