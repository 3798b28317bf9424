"""What the jobs of all tasks share. In place of a run, a number asks for random vectors that wide."""

from collections.abc import Callable

from evalcore.domain import Embeddings, LabelSplit, LogSplit
from evalcore.jobs.job import Arguments
from evalcore.pretrain.baselines import random_vectors
from evalcore.store.refs import RunRef
from evalcore.tasks.method import MethodTable

RANDOM_DIM = 32
"""Studies know random vectors of this width as a run of None."""


def version_in(table: MethodTable, task: str) -> Callable[[Arguments], object]:
    return lambda arguments: table.named(arguments["method"], task).version


def run_width(arguments: Arguments) -> int:
    run = arguments.get("run")
    return run.dim if isinstance(run, RunRef) else run or RANDOM_DIM


def or_random(run: Embeddings | int | None, split: LogSplit | LabelSplit) -> Embeddings:
    return run if isinstance(run, Embeddings) else random_vectors(split.item_ids, run or RANDOM_DIM, seed=0)
