"""What tuning a join's weights gains on the test, over an equal join and over the better parent.

python -m benchmarks.joins DATA_FOLDER FIRST.npz SECOND.npz
"""

import sys
from pathlib import Path

from benchmarks.data_set import DataSet
from evalcore.domain import Embeddings
from evalcore.features.derive.recipe import Recipe
from evalcore.features.derive.transform import fit_transform
from evalcore.features.derive.weights import tuned_weights
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.intervals import measure_mean
from evalcore.readers import read_runs
from evalcore.scores import SCORES
from evalcore.tasks.events import TrainingEvents
from evalcore.tasks.recommend.evaluation import evaluate
from evalcore.verdict.scoreboard import Grade, Scoreboard


def main(folder: Path, *files: Path) -> None:
    split, parents = DataSet.read(folder).log_split, {file.stem: read_runs(file)[0] for file in files}
    runs = list(parents.values())
    for score in (SCORES.named(name, "recommend") for name in ("kernel", "cosine")):
        recipes = {
            "equal": Recipe(),
            "tuned": Recipe().weighted(tuned_weights(runs, TrainingEvents.of(split), score)),
        }
        joins = {name: Embeddings(*fit_transform(runs, each).of_runs(runs)) for name, each in recipes.items()}
        outcomes = {name: evaluate(score, run, split) for name, run in (parents | joins).items()}
        for metric in ("ndcg", "recall@10"):
            means = {name: measure_mean(unit_scores(metric, each)) for name, each in outcomes.items()}
            board = Scoreboard({name: Grade.of([[mean]]) for name, mean in means.items()})
            print(f"{folder.name}, {score.name}, {metric}, weights {recipes['tuned'].weights or 'equal'}")
            for rival in ("equal", max(parents, key=board.value)):
                print(f"  over {rival} ({board.value(rival):.4f}): {board.lift('tuned', rival):+.1%}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
