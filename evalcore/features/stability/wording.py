"""The sentences that say what was found about runs and swap tests."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalcore.domain.wording import listed, percent
from evalcore.features.stability.drift.summary import Stability, pairs_of
from evalcore.features.stability.drift.swap import Swap
from evalcore.geometry.neighbours import NEIGHBOURS
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems
from evalcore.models import MODELS

_ITEMS_PER_DIMENSION = 10
_CROWDED_DIM = 3
MEANINGS = (
    "Rotation share is the share of the scatter that goes when each run is turned to match the others.",
    f"Neighbour overlap is the share of an item's {NEIGHBOURS} nearest neighbours that two runs have in common.",
    "Centred kernel alignment (CKA) is how alike two runs' similarities between all items are.",
)
PICTURE_KEY = (
    "A run is one training of the same method on the same data. A numbered dot is the item in one run, and grey dots "
    "are a sample of the others. Aligning turns or mirrors each run as a whole."
)
INSTABILITY = (
    "Instability is how far an item still moves between aligned runs, relative to its length: 0 is not at all, and 1 "
    "as far as an unrelated vector."
)


class ModelWords(NamedTuple):
    name: str
    metric: str
    baseline: str


def model_words(swap: Swap) -> ModelWords:
    """Return what to call the model, its metric and its baseline."""
    title = next((model.title.lower() for model in MODELS if model.name == swap.model), swap.model)
    if swap.classifies:
        return ModelWords(f"classifier ({title})", "accuracy", "the majority class")
    return ModelWords(f"recommender ({title})", "NDCG", "plain popularity")


def headline(found: Stability) -> str:
    if found.identical:
        return f"The {found.n_runs} runs are identical. If they were meant to differ, give each its own seed."
    opening, share = f"{found.n_runs} runs put an item in {found.n_runs} places", found.rotation_share.value
    if _only_rotated(found):
        return f"{opening}, but that is all rotation: nothing real has changed."
    if share >= 0.5:
        return f"{opening}, but {percent(share)} of that scatter is only rotation."
    return f"{opening}, and rotation explains only {percent(share)} of that scatter."


def on_distance(found: Stability) -> list[str]:
    if found.identical or not found.item_spacing > 1e-6:
        return []
    apart = np.sqrt(np.square(pairs_of(found.raw_distances, np.arange(found.n_runs))).mean())
    ratio = apart / found.item_spacing
    return [
        f"An item lies {ratio:.2g} times as far from itself in another run as from a random item in its own."
    ]


def swap_sentence(swap: Swap) -> str:
    name, metric, baseline = model_words(swap)
    own, aligned = f"{swap.own.value:.3f}", f"{swap.aligned.value:.3f}"
    if swap.swapped is None or swap.swapped_loss is None:
        words = f"A {name} with {metric} {own} cannot read the other dimension; aligned, it scores {aligned}."
    elif swap.swapped_loss.low <= 0:
        words = (
            f"A {name} has {metric} {own} on its own run, {swap.swapped.value:.3f} on another and {aligned} "
            "on that run aligned. The swap's cost cannot be told from zero."
        )
    else:
        regained = 1 - swap.aligned_loss.value / swap.swapped_loss.value
        cure = "brings it back to" if regained >= 0.5 else "only gives"
        words = (
            f"Served another run, a {name} falls from {metric} {own} to {swap.swapped.value:.3f}; "
            f"aligning that run first {cure} {aligned}."
        )
    if swap.lead.low <= 0:
        words += f" Even on its own run it cannot be told to beat {baseline} ({swap.baseline.value:.3f})."
    return words


def notes(found: Stability, run_files: Sequence[str] = ()) -> Iterator[str]:
    """Yield what a reader must know before trusting the figures."""
    n_items = len(found.item_ids)
    for run in found.outlying_runs:
        file = f" ({run_files[run]})" if run_files and run_files[run] else ""
        yield f"Run {run + 1}{file} stands apart from the others even after alignment. Check its data and settings."
    if found.n_left_out:
        yield f"Only the {n_items:,} items that all runs have count; {found.n_left_out:,} more are missing in some."
    if n_items < _ITEMS_PER_DIMENSION * found.dim:
        yield (
            f"{n_items:,} common items are few for {found.dim:,} dimensions: a rotation can then fit almost "
            "anything, so read rotation share and CKA against chance, and go by neighbour overlap."
        )
    if found.dim <= _CROWDED_DIM and found.neighbour_overlap.value < 0.5 < found.cka.value:
        yield (
            f"In {found.dim} dimensions {n_items:,} items crowd so closely that a tiny shift reorders their nearest "
            "neighbours, so overlap is low even where the layout barely changes."
        )
    if found.points is not None:
        yield f"At this width, rotation share by chance comes from a scale model of the runs (seed {SAMPLE_SEED})."
    if found.n_runs == 2:
        yield "Two runs make one pair, which gives no interval. A third run would."
    yield from sample_notes(len(found.queries), n_items)


def swap_notes(swaps: Sequence[Swap]) -> list[str]:
    return list(dict.fromkeys(swap.note for swap in swaps if swap.note))


def sample_notes(n_queries: int, n_items: int) -> list[str]:
    words = (
        f"Neighbour overlap is measured on a random sample of {n_queries:,} items (seed {SAMPLE_SEED}), whose "
        f"neighbours are sought among all {n_items:,}."
    )
    return [words] if n_queries < n_items else []


def length_notes(shared: SharedItems) -> list[str]:
    names = list(shared.overlong.sort_values().index)
    words = (
        f"Vectors far longer than the rest would decide overall figures such as CKA alone, so these count as if "
        f"shortened: {listed(names)}. Look for a diverged run or a faulty export."
    )
    return [words] if names else []


def picture_note(found: Stability) -> str:
    if found.dim <= 2:
        return f"The vectors have {found.dim} dimension{'s' * (found.dim > 1)}, so the picture hides nothing."
    return (
        f"One projection, shared by all runs, keeps {percent(found.variance_kept)} of the variance between items "
        f"in {found.dim:,} dimensions. Every figure is measured before projecting. As trained, runs that are "
        "turned out of this plane fall near its centre, however far apart they are."
    )


def _only_rotated(found: Stability) -> bool:
    return found.aligned_distances.max() < 1e-3 and found.neighbour_overlap.value >= 0.99
