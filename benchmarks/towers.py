"""A tower epoch against the same model and batches in plain PyTorch: python -m benchmarks.towers FOLDER"""

import argparse
from functools import partial
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import torch
from torch import nn

from benchmarks.data_set import DataSet
from benchmarks.timing import best_seconds, print_table
from evalcore.domain.cores import thread_budget
from evalcore.domain.log_split import HISTORY
from evalcore.models.tower_network import (
    HIDDEN,
    L2,
    OPTIMISER,
    OUTPUT,
    Batches,
    Tables,
    initial_weights,
    train_epoch,
)
from evalcore.models.towers import BatchSampler
from evalcore.tasks.events import TrainingEvents

DIM = 32


class TorchTowers(nn.Module):
    def __init__(self, summary: str) -> None:
        super().__init__()
        self.summary = summary
        self.user, self.item = (
            nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, OUTPUT))
            for width in (HIDDEN, DIM)
        )
        self.input = nn.GRU(DIM, HIDDEN, batch_first=True) if summary == "gru" else nn.Linear(DIM, HIDDEN)
        if summary == "attention":
            self.positions = nn.Parameter(0.1 * torch.randn(HISTORY, HIDDEN))
            self.query, self.key, self.value = (nn.Linear(HIDDEN, HIDDEN, bias=False) for _ in range(3))

    def forward(self, vectors: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        if self.summary == "dense":
            return self.user(self.input(vectors.sum(1) / present.sum(1, keepdim=True)).relu())
        if self.summary == "gru":  # Runs over the padding too, which is faster than packing.
            return self.user(self.input(vectors)[1][0])
        events = nn.functional.rms_norm(self.input(vectors) + self.positions, [HIDDEN], eps=1e-6)
        attended = nn.functional.scaled_dot_product_attention(
            self.query(events[:, -1:]), self.key(events), self.value(events), present[:, None]
        )
        return self.user(events[:, -1] + attended[:, 0])


def torch_epoch(
    model: TorchTowers, optimiser: torch.optim.Optimizer, table: torch.Tensor, batches: list[torch.Tensor]
) -> None:
    for history, targets, negatives, target_log_chance, negative_log_chance in zip(*batches, strict=True):
        users = model(table[history], history >= 0)
        right = (users * model.item(table[targets])).sum(1) - target_log_chance
        wrong = users @ model.item(table[negatives]).T - negative_log_chance
        optimiser.zero_grad()
        (torch.logaddexp(right, wrong.logsumexp(1)) - right).mean().backward()
        optimiser.step()


def jax_epoch(summary: str, tables: Tables, batches: Batches) -> float:
    weights = initial_weights(summary, DIM, 0, np.random.default_rng(0))
    return float(train_epoch(weights, OPTIMISER.init(weights), summary, tables, batches)[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    split, rng = DataSet.read(parser.parse_args().folder).log_split, np.random.default_rng(0)
    torch.set_num_threads(thread_budget())
    covered = np.arange(split.n_items + 1) < split.n_items
    vectors = rng.standard_normal((len(covered), DIM), np.float32) * covered[:, None]
    tables = Tables(jnp.asarray(vectors), jnp.zeros((len(covered), 0)), jnp.asarray(covered))
    batches = BatchSampler(TrainingEvents.of(split), covered[:-1]).epoch(rng)
    tensors, rows = [torch.from_numpy(part) for part in batches], []
    for summary in ("dense", "gru", "attention"):
        model = TorchTowers(summary)
        optimiser = torch.optim.RMSprop(
            model.parameters(), lr=0.005, alpha=0.9, eps=1e-7, weight_decay=2 * L2
        )
        ours = best_seconds(partial(jax_epoch, summary, tables, batches), 4)
        theirs = best_seconds(partial(torch_epoch, model, optimiser, torch.from_numpy(vectors), tensors))
        rows.append([f"`{summary}`", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×"])
    print(
        f"{thread_budget()} threads, d = {DIM}, {batches.targets.size:,} cases an epoch, compilation left out.\n"
    )
    print_table(["Tower", "Epoch", "PyTorch", "Faster"], rows)


if __name__ == "__main__":
    main()
