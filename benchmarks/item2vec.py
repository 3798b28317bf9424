"""Item2vec against gensim, one thread each: python -m benchmarks.item2vec FOLDER"""

import argparse
from pathlib import Path
from time import perf_counter

import numpy as np
from gensim.models import Word2Vec

from benchmarks.data_set import DataSet
from benchmarks.timing import print_table
from evalcore.domain import Embeddings, LogSplit
from evalcore.metrics.cases import ranking_metric
from evalcore.pretrain import train_run
from evalcore.scores import SCORES
from evalcore.tasks.recommend.task import RECOMMEND

EPOCHS, SEEDS = 20, 8


def ours(split: LogSplit, dim: int, seed: int) -> tuple[float, Embeddings]:
    started = perf_counter()
    run = train_run("item2vec", split, None, None, {"dim": dim, "epochs": EPOCHS}, seed)
    return perf_counter() - started, run


def gensims(split: LogSplit, dim: int, seed: int) -> tuple[float, Embeddings]:
    sequences = [
        list(ids)
        for ids in np.split(split.item_ids.to_numpy(object)[split.train_items], split.train_offsets[1:-1])
    ]
    started = perf_counter()
    model = Word2Vec(
        sequences,
        vector_size=dim,
        window=3,
        negative=3,
        sg=1,
        min_count=1,
        workers=1,
        epochs=EPOCHS,
        seed=seed,
    )
    return perf_counter() - started, Embeddings(model.wv.index_to_key, model.wv.vectors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    split = DataSet.read(parser.parse_args().folder).log_split
    rows = []
    for dim in (2, 32):
        seconds, qualities = [], []
        for trainer in (ours, gensims):
            times, runs = zip(*(trainer(split, dim, seed) for seed in range(SEEDS)), strict=True)
            outcomes = [
                RECOMMEND.evaluate(SCORES.named("kernel", RECOMMEND.name), run, split) for run in runs
            ]
            ndcg = [ranking_metric("ndcg", outcome.above, outcome.tied).mean() for outcome in outcomes]
            seconds.append(min(times))
            qualities.append(f"{np.mean(ndcg):.4f} ± {np.std(ndcg, ddof=1):.4f}")
        rows.append([dim, f"{seconds[0]:.2f} s", f"{seconds[1] / seconds[0]:.1f}×", *qualities])
    print(
        f"{EPOCHS} epochs; quality is the kernel score's NDCG, mean ± standard deviation of {SEEDS} runs.\n"
    )
    print_table(["d", "One run", "Faster than gensim", "Our quality", "gensim's quality"], rows)


if __name__ == "__main__":
    main()
