"""Each stage's time and memory on a shop and on one ten times its size: python -m benchmarks.growth

Test users are capped alike at both sizes, so ten times the data is ten times the job. Memory is numpy's and Python's.
"""

from collections.abc import Callable
from functools import partial

from benchmarks import synthetic
from benchmarks.timing import print_table, seconds_and_bytes
from evalcore.domain import Catalogue, Interactions, Protocol, split_labels, split_log
from evalcore.models import MODELS
from evalcore.pretrain import train_run
from evalcore.scores import DEFAULT_ALPHA, ITEM_SCORES
from evalcore.tasks.table import TASKS

SMALL, DIM = 20_000, 32
PROTOCOL = Protocol(max_users=10_000, repeats=1)


def stages(n_items: int) -> dict[str, Callable[[], object]]:
    events, run = synthetic.events(n_items), synthetic.vectors(n_items, DIM)
    sort = partial(
        Interactions.from_events,
        events["user"].astype("str"),
        events["item"].astype("str"),
        events["timestamp"],
    )
    log, catalogue = sort(), Catalogue(synthetic.catalogue(n_items))
    by_log, by_label = split_log(log, catalogue, PROTOCOL), split_labels(catalogue, PROTOCOL)
    splits = {"recommend": by_log, "classify": by_label}
    methods = [*ITEM_SCORES, *MODELS.of("classify"), MODELS.named("dense")]
    return {
        "sort the log": sort,
        "split the log": lambda: split_log(log, catalogue, PROTOCOL).test,
        "`item2vec`": partial(train_run, "item2vec", by_log, None, None, {"epochs": 3}, 0),
        **{
            f"`{method.name}`, {method.task}": partial(
                TASKS[method.task].evaluate, method, run, splits[method.task], alpha=DEFAULT_ALPHA
            )
            for method in methods
        },
    }


def main() -> None:
    small, large = (
        {name: seconds_and_bytes(work) for name, work in stages(n_items).items()}
        for n_items in (SMALL, 10 * SMALL)
    )
    print(
        f"From {SMALL:,} items and {SMALL * synthetic.EVENTS_AN_ITEM:,} events to ten times both, d = {DIM}.\n"
    )
    rows = [
        [name, f"{seconds:.2f} s", f"{seconds / small[name][0]:.1f}×", f"{peak / small[name][1]:.1f}×"]
        for name, (seconds, peak) in large.items()
    ]
    print_table(["Stage", "Time at 10×", "Time grew", "Memory grew"], rows)


if __name__ == "__main__":
    main()
