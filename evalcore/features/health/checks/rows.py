"""Checks on whole rows: missing, zero and duplicate vectors, and their lengths."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings
from evalcore.domain.wording import percent
from evalcore.features.health.checks.findings import NOTE, OK, SERIOUS, WARNING, Finding, level_at
from evalcore.readers.options import quoted

_BLOCK_VALUES = 1 << 20
_NORM_GAP = 8
# The product of two such lengths overflows float32.
_LONGEST = 1e18


@dataclass(frozen=True, eq=False)
class Rows:
    """Each vector's length, and ``first``: the earliest row that holds the same vector."""

    norms: NDArray[np.float64]
    first: NDArray[np.int64]

    @classmethod
    def of(cls, vectors: NDArray[np.float32]) -> Self:
        norms, hashes = np.empty(len(vectors)), np.empty(len(vectors), np.uint64)
        weights = np.random.default_rng(0).integers(1 << 63, size=vectors.shape[1], dtype=np.uint64) * 2 + 1
        step = max(1, _BLOCK_VALUES // vectors.shape[1])
        for start in range(0, len(vectors), step):
            # Adding zero turns -0.0 into 0.0, so that equal vectors have equal bits.
            block = vectors[start : start + step] + np.float32(0)
            norms[start : start + step] = np.sqrt(np.einsum("nd,nd->n", block, block, dtype=np.float64))
            hashes[start : start + step] = np.einsum("nd,d->n", block.view(np.uint32), weights)
        _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return cls(norms, first[groups])

    @property
    def distinct(self) -> NDArray[np.int64]:
        """Return one row for each distinct vector that is not zero."""
        return np.flatnonzero((self.first == np.arange(len(self.first))) & (self.norms > 0))


def check_finite(n_dropped: int, n_kept: int) -> Finding:
    if not n_dropped:
        return Finding("not_finite", OK, "All values are finite", "No vector holds NaN or infinity.")
    return Finding(
        "not_finite",
        SERIOUS,
        "Vectors with NaN or infinity",
        f"{n_dropped:,} of {n_dropped + n_kept:,} vectors held NaN or infinity, and were left out.",
        "Training may have diverged, or an empty input was divided by its length. Find the cause and export again.",
    )


def check_zeros(embeddings: Embeddings, rows: Rows) -> Finding:
    zero = rows.norms == 0
    if not zero.any():
        return Finding("zero_vectors", OK, "No zero vectors", "Every item has a direction.")
    return Finding(
        "zero_vectors",
        level_at(zero.mean(), note=0, warning=0.01, serious=0.1),
        "Zero vectors",
        f"{zero.sum():,} of {len(zero):,} vectors ({percent(zero.mean())}) are all zero "
        f"(first: {quoted(embeddings.item_ids[zero.argmax()])}). Such an item is equally far from every other.",
        "They usually stand for padding or for items that the model never saw. Leave them out, or give them a vector.",
    )


def check_duplicates(embeddings: Embeddings, rows: Rows, catalogue: Catalogue | None) -> Finding:
    copies = np.flatnonzero((rows.first != np.arange(len(embeddings))) & (rows.norms > 0))
    if not len(copies):
        return Finding("duplicate_vectors", OK, "No duplicate vectors", "No two items share a vector.")
    sizes = np.bincount(rows.first[copies]) + 1
    ids = embeddings.item_ids
    text = (
        f"{len(copies):,} of {len(ids):,} vectors ({percent(len(copies) / len(ids))}) repeat an earlier one, so no "
        f"model can tell those items apart. The commonest, that of {quoted(ids[sizes.argmax()])}, "
        f"occurs {sizes.max():,} times."
    )
    if catalogue is not None and _same_titles(catalogue, ids[copies], ids[rows.first[copies]]) > 0.8:
        explanation = f"{text} Most of them also share a title, which explains it for vectors made from text."
        return Finding(
            "duplicate_vectors", NOTE, "Duplicate vectors", explanation, "Add text that tells them apart."
        )
    is_filler = sizes.max() >= max(3, len(ids) / 4)
    return Finding(
        "duplicate_vectors",
        SERIOUS if is_filler else level_at(len(copies) / len(ids), note=0, warning=0.03),
        "Duplicate vectors",
        text,
        "Look for a default vector given to unknown items, a join that repeated rows, or items with the same text.",
    )


def check_norms(embeddings: Embeddings, rows: Rows) -> Finding:
    norms = np.sort(rows.norms[rows.norms > 0])
    low, middle, high = np.quantile(norms, [0.01, 0.5, 0.99])
    if norms[-1] / norms[0] < 1.01 and norms[-1] < _LONGEST:
        return Finding("norms", OK, "All vectors have one length", f"Every norm is about {middle:.3g}.")
    longest = quoted(embeddings.item_ids[rows.norms.argmax()])
    spread = f"98% of the norms (vector lengths) lie between {low:.3g} and {high:.3g}, with a median of {middle:.3g}."
    # A sparse tail of short vectors is common, as for rare items under SVD, so the search starts above it.
    start = len(norms) // 10
    gaps = norms[start + 1 :] / norms[start:-1]
    if norms[-1] >= _LONGEST or (len(norms) >= 20 and gaps.max() >= _NORM_GAP):
        n_long = len(gaps) - int(gaps.argmax()) if norms[-1] < _LONGEST else int((norms >= _LONGEST).sum())
        return Finding(
            "norms",
            SERIOUS if norms[-1] >= _LONGEST or gaps.max() >= 100 else WARNING,
            "Some norms are far larger than the rest",
            f"{n_long:,} of {len(embeddings):,} vectors stand apart by their length, up to {norms[-1]:.3g} for "
            f"{longest}. They will win nearly every inner product. {spread}",
            "Look for a diverged run or for two exports joined into one. Retrain, or scale all vectors to length 1.",
        )
    if high / low >= 10:
        remedy = "If length should not count, scale the vectors to length 1."
        return Finding(
            "norms", NOTE, "Norms vary widely", f"{spread} Inner products favour the long ones.", remedy
        )
    return Finding("norms", OK, "Norms are of one scale", spread)


def _same_titles(catalogue: Catalogue, some: pd.Index, others: pd.Index) -> float:
    first, second = (
        catalogue.column("title", ids).str.lower().str.replace(r"\W+", "", regex=True)
        for ids in (some, others)
    )
    return float((first.array == second.array).mean())
