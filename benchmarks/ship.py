"""How often the ship check passes plain reruns and planted breakages: python -m benchmarks.ship FOLDER"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import evalcore
from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.domain import Embeddings
from evalcore.pretrain import train_run
from evalcore.readers import read_log

FEW_ITEMS, WIDE = 200, 256
Case = tuple[str, Sequence[Embeddings], Embeddings]


def breakages(old: Sequence[Embeddings], new: Embeddings, rng: np.random.Generator) -> Iterator[Case]:
    """Each is planted in a real rerun."""
    ids, vectors = new.item_ids, new.vectors
    for share in (0.05, 0.95):
        kept = round(share * len(new))
        yield f"Truncated to {share:.0%}", old, Embeddings(ids[:kept], vectors[:kept])
    for share in (0.01, 0.05):
        rows = rng.choice(len(new), round(share * len(new)), replace=False)
        scrambled = vectors.copy()
        scrambled[rows] = vectors[np.roll(rows, 1)]
        yield f"{share:.0%} scrambled", old, Embeddings(ids, scrambled)
    if len(old) > 1:
        others = old[-1].item_ids.difference(ids[rows])
        lacking = Embeddings(others, old[-1].vectors[old[-1].rows_for(others)])
        yield "5% scrambled, which an old run lacks", [*old[:-1], lacking], Embeddings(ids, scrambled)
    zeroed = vectors.copy()
    zeroed[rows[:60]] = 0
    yield "60 zeroed", old, Embeddings(ids, zeroed)
    added = [*ids, *(f"added {number}" for number in range(60))]
    yield "60 added as zeros", old, Embeddings(added, np.pad(vectors, ((0, 60), (0, 0))))
    noise = rng.normal(0, vectors.std(), vectors.shape).astype(np.float32)
    yield "Noise added, half their spread", old, Embeddings(ids, vectors + noise / np.float32(2))
    yield "Pure noise", old, Embeddings(ids, noise)
    few = ids[rng.choice(len(new), FEW_ITEMS, replace=False)]
    widening = rng.standard_normal((new.dim, WIDE)).astype(np.float32)
    wide = [Embeddings(few, run.vectors[run.rows_for(few)] @ widening) for run in old]
    yield (
        f"Pure noise, {FEW_ITEMS} × {WIDE}",
        wide,
        Embeddings(few, rng.standard_normal((FEW_ITEMS, WIDE)).astype(np.float32)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10, help="Each plays the new version once.")
    parser.add_argument("--broken", type=int, default=3, help="How many of them are also broken.")
    parser.add_argument("--old-runs", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--swap", help="As for evalcore ship.")
    given = parser.parse_args()
    data, rng = DataSet.read(given.folder), np.random.default_rng(0)
    runs = [train_run("item2vec", data.log_split, None, None, {}, seed) for seed in range(given.runs)]
    events = read_log(given.folder / "log.parquet")
    counts: dict[tuple[str, int], Counter[bool | None]] = defaultdict(Counter)
    for number, new in enumerate(runs):
        for n_old in given.old_runs:
            old = [*runs[number + 1 :], *runs[:number]][:n_old]
            cases: list[Case] = [("Plain rerun", old, new)]
            if number < given.broken:
                cases += breakages(old, new, rng)
            for name, before, after in cases:
                # A few items cover little of the log, and that alone would hold them.
                log = events if len(before[0]) > FEW_ITEMS else None
                swap = given.swap if log or data.label_split else "none"
                found = evalcore.ship(before, after, catalogue=data.catalogue, log=log, swap=swap)
                counts[name, n_old][found.ship] += 1
                print(f"{name}, {n_old} old: {found.decision.sentence}", flush=True)
    print(f"\n{data.name}: {len(runs[0]):,} items × {runs[0].dim}. Each cell is yes / cannot tell / no.\n")
    rows = [
        [
            name,
            *(" / ".join(str(counts[name, n][ship]) for ship in (True, None, False)) for n in given.old_runs),
        ]
        for name in dict.fromkeys(name for name, _ in counts)
    ]
    print_table(["New version", *(f"{n} old" for n in given.old_runs)], rows)


if __name__ == "__main__":
    main()
