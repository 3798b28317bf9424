"""How often the ship check passes plain reruns and planted breakages: python -m benchmarks.ship FOLDER"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import evalcore
from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.domain import Embeddings
from evalcore.domain.coverage import covering_vectors
from evalcore.geometry.alignment import align_to
from evalcore.metrics.cases import ranking_metric
from evalcore.models import MODELS
from evalcore.pretrain import train_run
from evalcore.readers import read_log, read_runs
from evalcore.study.export import embeddings_parquet
from evalcore.tasks.events import ItemVectors
from evalcore.tasks.recommend.evaluation import fit_ranker, rank_targets
from evalcore.tasks.recommend.task import RECOMMEND

FEW_ITEMS, WIDE = 200, 256
RERUN = "Plain rerun"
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


def export_faults(old: Sequence[Embeddings], new: Embeddings, data: DataSet) -> Iterator[Case]:
    """Those that a model's mean score or an alignment can hide."""
    ids, vectors = new.item_ids, new.vectors
    # With no labels, similar items are put side by side by their strongest dimension.
    groups = data.catalogue.column("label", ids).fillna("") if data.label_split else vectors.argmax(axis=1)
    order = np.argsort(np.asarray(groups), kind="stable")
    yield (
        "Sorted by category, rolled one row",
        old,
        Embeddings(ids[order], np.roll(vectors[order], 1, axis=0)),
    )
    yield "First half of the columns", old, Embeddings(ids, vectors[:, : new.dim // 2].copy())
    yield "Less their mean", old, Embeddings(ids, vectors - vectors.mean(axis=0))
    popular = data.log_split.item_ids[np.argsort(-data.log_split.train_counts)]
    mirrored = Embeddings(old[0].item_ids, -old[0].vectors)
    for name, run, count in (("rerun", new, 10), ("rerun", new, 100), ("mirror image", mirrored, 36)):
        rows, mixed = run.rows_for(popular[:count]), run.vectors.copy()
        mixed[rows] = run.vectors[np.roll(rows, 1)]
        yield f"{count} best-sellers mixed up in a {name}", old, Embeddings(run.item_ids, mixed)


def trained(data: DataSet, seed: int, cache: Path) -> Embeddings:
    path = cache / f"{data.name}-{seed}.parquet"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(embeddings_parquet(train_run("item2vec", data.log_split, None, None, {}, seed)))
    return read_runs(path)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cache", type=Path, help="A folder that keeps the trained runs.")
    parser.add_argument("--runs", type=int, default=10, help="Each plays the new version once.")
    parser.add_argument("--broken", type=int, default=1, help="How many of them are also broken.")
    parser.add_argument("--old-runs", type=int, nargs="+", default=[1, 2])
    given = parser.parse_args()
    data, rng = DataSet.read(given.folder), np.random.default_rng(0)
    served, *runs = (trained(data, seed, given.cache) for seed in range(given.runs + 1))
    events = read_log(given.folder / "log.parquet")
    model = fit_ranker(MODELS.named("dense"), served, data.log_split)

    def ndcg(new: Embeddings) -> float:
        assert model.serving
        vectors = ItemVectors(*covering_vectors(align_to(new, served), data.log_split.item_ids))
        outcome = rank_targets(model.serving(vectors), data.log_split)
        return float(ranking_metric("ndcg", outcome.above, outcome.tied).mean())

    def answer(name: str, old: Sequence[Embeddings], new: Embeddings) -> bool | None:
        # A few items cover little of the log, and that alone would hold them.
        inputs: dict[str, Any] = {"catalogue": data.catalogue, "log": events} if old[0] is served else {}
        # No model overturns a no, so a breakage meets the models only if it passes the other checks.
        found = None if name == RERUN else evalcore.ship(old, new, swap="none", **inputs)
        if found is None or (found.ship is not False and inputs):
            # Every swap test would fit the same recommender on the served run.
            with patch.object(type(RECOMMEND), "fit", return_value=model):
                found = evalcore.ship(old, new, trained_on="train", **inputs)
        print(f"{name}, {len(old)} old: {found.decision.sentence}", flush=True)
        return found.ship

    counts: dict[tuple[str, int], Counter[bool | None]] = defaultdict(Counter)
    costs: dict[str, list[float]] = defaultdict(list)
    trials = [
        (number, [served, *runs[number + 1 :], *runs[:number]][:n_old], new)
        for number, new in enumerate(runs)
        for n_old in given.old_runs
    ]
    for _, old, new in trials:
        counts[RERUN, len(old)][answer(RERUN, old, new)] += 1
    for number, old, new in trials[: given.broken * len(given.old_runs)]:
        sound = ndcg(new)
        for name, before, after in (*export_faults(old, new, data), *breakages(old, new, rng)):
            counts[name, len(old)][answer(name, before, after)] += 1
            if before[0] is served and len(costs[name]) <= number:
                costs[name].append(1 - ndcg(after) / sound)
    print(f"\n{data.name}: {len(served):,} items × {served.dim}. Each cell is yes / cannot tell / no.\n")
    rows = [
        [
            name,
            f"{np.mean(costs[name]):.1%}" if costs[name] else "",
            *(" / ".join(str(counts[name, n][ship]) for ship in (True, None, False)) for n in given.old_runs),
        ]
        for name in dict.fromkeys(name for name, _ in counts)
    ]
    print_table(["New version", "NDCG lost beyond a rerun's", *(f"{n} old" for n in given.old_runs)], rows)


if __name__ == "__main__":
    main()
