"""A SASRec epoch against the same model in PyTorch: python -m benchmarks.sasrec FOLDER

PyTorch gets fused attention and Adam, and adapts only the rows that a batch touches. It runs twice over the same
windows: padded to one a row, as is usual, and packed into the very rows that we use.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from benchmarks.data_set import DataSet
from benchmarks.timing import best_seconds, print_table
from evalcore.domain.cores import thread_budget
from evalcore.models.sasrec import IDS_DROPOUT, BatchSampler
from evalcore.models.sasrec_network import (
    ADAPTER,
    HEADS,
    OPTIMISER,
    RATE,
    WIDTH,
    Batches,
    Tables,
    TrainingState,
    initial_weights,
    train_epoch,
)
from evalcore.models.windows import WINDOW
from evalcore.tasks.events import TrainingEvents

STEPS = 25
SHAPES = {
    "`sasrec`, d = 64": (64, False),
    "`sasrec`, d = 384": (384, False),
    "`sasrec-ids`, d = 384": (384, True),
}


class TorchSasrec(nn.Module):
    def __init__(self, dim: int, n_ids: int) -> None:
        super().__init__()
        self.map = nn.Linear(dim, WIDTH, bias=False)
        self.adapter = nn.Sequential(
            nn.Linear(WIDTH, ADAPTER), nn.ReLU(), nn.Linear(ADAPTER, WIDTH, bias=False)
        )
        self.ids = nn.Embedding(n_ids, WIDTH) if n_ids else None
        if self.ids:
            nn.init.normal_(self.ids.weight, std=0.02)
        self.positions = nn.Embedding(WINDOW, WIDTH)
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH, bias=False))
        self.mix = nn.Linear(WIDTH, WIDTH, bias=False)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)
        )
        self.output, self.dropout = nn.LayerNorm(WIDTH), nn.Dropout(IDS_DROPOUT)

    def forward(
        self,
        vectors: torch.Tensor,
        chance: torch.Tensor,
        items: torch.Tensor,
        later: torch.Tensor,
        drawn: torch.Tensor,
    ) -> torch.Tensor:
        rows, places = torch.cat([items.ravel(), drawn]).clamp(min=0).unique(return_inverse=True)
        touched = self.map(vectors[rows])
        touched = touched + self.adapter(touched)
        if self.ids:
            touched = touched + self.ids(rows)
        events, negatives = nn.functional.embedding(places, touched).split([items.numel(), len(drawn)])
        events, later, steps = events.view(*items.shape, WIDTH), later[:, :-1], torch.arange(WINDOW)
        ends = later + steps
        visible = (ends[:, :, None] == ends[:, None]) & (steps[:, None] >= steps)
        states = self.dropout(events[:, :-1] * WIDTH**0.5 + self.positions((later - 1).clamp(min=0)))
        heads = self.project(states).view(len(items), WINDOW, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(*heads, visible[:, None])
        states = states + self.dropout(self.mix(attended.transpose(1, 2).flatten(2)))
        states = self.output(states + self.dropout(self.feed(states)))
        rivals = torch.cat([items, drawn.expand(len(items), -1)], dim=1)
        counted = later > 0
        repeats = visible.float() @ (items[:, :-1, None] == rivals[:, None]).float()
        own_log, drawn_log = (
            (chance[rivals][:, None] + repeats)[counted].log().split([WINDOW + 1, len(drawn)], 1)
        )
        own = (states @ events.mT)[counted] - own_log
        right = own.gather(1, (steps + 1).expand_as(later)[counted][:, None])
        earlier = own[:, :-1].masked_fill(~visible[counted], -1e9)
        logits = torch.cat([right, earlier, states[counted] @ negatives.T - drawn_log], dim=1)
        return nn.functional.cross_entropy(logits, torch.zeros(len(logits), dtype=torch.long))


def padded(items: np.ndarray, later: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The windows of these packed rows, each in a row of its own."""
    real = items.ravel() >= 0
    items, later = items.ravel()[real], later.ravel()[real]
    window = np.cumsum(later == 0) - (later == 0)
    rows = np.zeros((2, window[-1] + 1, WINDOW + 1), np.int32)
    rows[0] = -1
    rows[:, window, WINDOW - later] = items, later
    return rows[0], rows[1]


def torch_seconds(tables: Tables, n_ids: int, steps: list[tuple[np.ndarray, ...]]) -> float:
    vectors, chance = torch.tensor(np.asarray(tables.vectors)), torch.tensor(np.asarray(tables.chance))
    batches = [[torch.tensor(part).long() for part in step] for step in steps]
    model = TorchSasrec(vectors.shape[1], n_ids)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    optimiser = torch.optim.Adam(model.parameters(), RATE, fused=True)

    def epoch() -> None:
        for batch in batches:
            optimiser.zero_grad()
            model(vectors, chance, *batch).backward()
            optimiser.step()
            average.update_parameters(model)

    return best_seconds(epoch)


def jax_epoch(training: TrainingState, tables: Tables, noise: np.ndarray, batches: Batches) -> float:
    return float(train_epoch(training, tables, noise, batches)[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    events = TrainingEvents.of(DataSet.read(parser.parse_args().folder).log_split)
    torch.set_num_threads(thread_budget())
    torch.set_flush_denormal(True)  # As XLA does.
    rng, ranked = np.random.default_rng(0), np.ones(events.n_items, bool)
    sampler = BatchSampler(events, ranked)
    noise, batches = next(sampler.epochs(IDS_DROPOUT, rng))
    batches = Batches(*(part[:STEPS] for part in batches))
    packed_steps = list(zip(*batches[:3], strict=True))
    padded_steps: Any = [(*padded(items, later), negatives) for items, later, negatives in packed_steps]
    rows = []
    for name, (dim, ids) in SHAPES.items():
        vectors, n_ids = (
            rng.standard_normal((events.n_items, dim), np.float32) / dim**0.5,
            events.n_items if ids else 0,
        )
        tables = Tables(jnp.asarray(vectors), jnp.asarray(ranked), jnp.asarray(sampler.expected))
        weights = initial_weights(dim, n_ids, rng)
        training = TrainingState(weights, weights, OPTIMISER.init(weights))
        ours = best_seconds(partial(jax_epoch, training, tables, noise, batches), 4)
        theirs = [torch_seconds(tables, n_ids, steps) for steps in (padded_steps, list[Any](packed_steps))]
        rows.append([name, f"{ours:.2f} s", *(f"{each:.2f} s ({each / ours:.1f}×)" for each in theirs)])
    print(f"{thread_budget()} threads, an epoch of {len(packed_steps)} steps, compilation left out.\n")
    print_table(["Model", "Ours", "PyTorch, padded", "PyTorch, packed"], rows)


if __name__ == "__main__":
    main()
