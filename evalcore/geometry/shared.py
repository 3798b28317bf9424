"""The items that several runs have in common, and seeded samples of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError
from evalcore.domain.coverage import lengths_of

FEWEST_ITEMS = 20
SAMPLE_SEED = 0
WIDEST_NARROW = 128
_BLOCK_VALUES = 1 << 21
_LENGTH_GAP = 4


@dataclass(frozen=True, eq=False)
class SharedItems:
    """``rows[r, i]`` is where run ``r`` keeps ``item_ids[i]``. Narrow runs are only read in blocks."""

    runs: tuple[Embeddings, ...]
    item_ids: pd.Index
    rows: NDArray[np.int64]

    @classmethod
    def of(cls, runs: Sequence[Embeddings]) -> Self:
        """Match runs by id. Ids are sorted, so no figure depends on the order of a file's rows."""
        item_ids = runs[0].item_ids
        for run in runs[1:]:
            item_ids = item_ids[run.rows_for(item_ids) >= 0]
        if len(item_ids) < FEWEST_ITEMS:
            sizes = ", ".join(f"{len(run):,}" for run in runs)
            raise InputError(
                f"These tables of vectors have only {len(item_ids)} items in common (they hold {sizes}), and "
                f"comparing them needs {FEWEST_ITEMS}. Check that they cover the same catalogue and spell its "
                f"ids the same way (first ids: {runs[0].item_ids[0]!r} and {runs[-1].item_ids[0]!r})."
            )
        return cls.at(runs, item_ids.sort_values())

    @classmethod
    def at(cls, runs: Sequence[Embeddings], item_ids: pd.Index) -> Self:
        """Match runs at ids that every run is known to have."""
        return cls(tuple(runs), item_ids, np.array([run.rows_for(item_ids) for run in runs]))

    def __len__(self) -> int:
        return len(self.item_ids)

    def vectors(self, run: int, places: slice | NDArray[np.integer]) -> NDArray[np.float64]:
        return self.runs[run].vectors[self.rows[run, places]].astype(np.float64)

    @property
    def is_wide(self) -> bool:
        return max(run.dim for run in self.runs) > WIDEST_NARROW

    @cached_property
    def precision(self) -> type[np.floating]:
        """Choose float32 for wide runs, unless products would leave its range, or a few long rows drown the others."""
        if self.is_wide and all(_suits_float32(lengths_of(run.vectors)) for run in self.runs):
            return np.float32
        return np.float64

    def table(self, run: int, places: slice | NDArray[np.integer] = slice(None)) -> NDArray[np.floating]:
        """Return a copy of the vectors in the working ``precision``."""
        return self.runs[run].vectors[self.rows[run, places]].astype(self.precision, copy=False)

    def blocks(self) -> Iterator[slice]:
        """Yield stretches of items whose vectors, from all runs together, fit in a few megabytes."""
        step = max(256, _BLOCK_VALUES // sum(run.dim for run in self.runs))
        return (slice(start, start + step) for start in range(0, len(self), step))

    def select(self, runs: Sequence[int]) -> Self:
        return replace(self, runs=tuple(self.runs[run] for run in runs), rows=self.rows[list(runs)])

    @cached_property
    def overlong(self) -> pd.Series:
        """A few items may be set apart by their length in some run. Each has the factor that ends that, by id."""
        factors = np.ones(len(self))
        for run, rows in zip(self.runs, self.rows, strict=True):
            lengths = lengths_of(run.vectors)[rows]
            ordered = np.sort(lengths[lengths > 0])
            top = ordered[-1 - min(max(10, len(ordered) // 100), len(ordered) // 4) :]
            if len(gaps := np.flatnonzero(top[1:] >= _LENGTH_GAP * top[:-1])):
                factors = np.minimum(factors, top[gaps[0]] / np.maximum(lengths, top[gaps[0]]))
        return pd.Series(factors, self.item_ids)[factors < 1]

    def shortened(self) -> Self:
        """Shorten each overlong item alike in all runs, since sums of squares would describe those items alone."""
        if self.overlong.empty:
            return self
        factors = self.overlong.reindex(self.item_ids, fill_value=1).to_numpy()[:, None]
        runs = [
            Embeddings(self.item_ids, self.vectors(run, slice(None)) * factors)
            for run in range(len(self.runs))
        ]
        return self.at(runs, self.item_ids)

    def shuffled(self) -> Self:
        """Return the same vectors with each run's ids mixed up: what any figure would be by chance."""
        return replace(self, rows=np.random.default_rng(SAMPLE_SEED).permuted(self.rows, axis=1))


def _suits_float32(lengths: NDArray[np.float64]) -> bool:
    usual = np.median(lengths)
    return bool(1e-4 < usual < 1e4 and lengths.max() < 100 * usual)


def sample_places(item_ids: pd.Index, most: int) -> NDArray[np.int64]:
    """Return at most ``most`` positions, drawn by a seeded hash of the id, so that tables agree on the sample."""
    if len(item_ids) <= most:
        return np.arange(len(item_ids))
    hashes = pd.util.hash_array(item_ids.to_numpy(object), hash_key=f"{SAMPLE_SEED:016d}", categorize=False)
    return np.sort(np.argpartition(hashes, most)[:most])
