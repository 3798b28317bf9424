"""The paper's recommending experiments on Item2vec: every downstream model, and window × negatives."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from evalcore.domain import Progress
from evalcore.domain.wording import joined
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.plan import plan_of
from evalcore.features.compare.workflow import Compare
from evalcore.features.experiments.figures import models_figure
from evalcore.features.experiments.result import Experiment, with_interval
from evalcore.features.train.workflow import Train
from evalcore.jobs import Study
from evalcore.metrics.intervals import side_of
from evalcore.metrics.table import RANKING_METRICS
from evalcore.models import MODELS
from evalcore.study.workflow import Work, part_of
from evalcore.tasks.recommend.jobs import POPULARITY
from evalcore.tasks.task import RANDOM
from evalcore.verdict.rows import ResultRow

EPOCHS = 50
SWEEP = {"window": (1, 3, 6), "negatives": (3, 8)}
TOWERS = ("dense", "gru", "attention", "wide-deep")
_SCORES = ("kernel", "kernel-paper")
_METRICS = ("ndcg", "recall@10", "mrr")
_SIDES = {
    1: "Clearly above the baselines",
    0: "Cannot be told from a baseline",
    -1: "Clearly below a baseline",
}


def towers(study: Study, progress: Progress) -> Experiment:
    """Judge one well-trained run by both kernel scores and by each of the paper's models."""
    (name,), comparison = _judged(study, Train("item2vec", {"epochs": EPOCHS}), TOWERS, progress)
    shown = [(method, method, name) for method in (*TOWERS, *_SCORES)]
    shown += [(RANDOM, TOWERS[0], RANDOM), (POPULARITY, TOWERS[0], POPULARITY)]
    rows, table, gains = [], [], {}
    for label, method, candidate in shown:
        scores = {metric: _row(comparison, method, candidate, metric).score for metric in _METRICS}
        rows += [{"model": label, "metric": metric, **asdict(score)} for metric, score in scores.items()]
        gains[label] = scores["ndcg"].value / _row(comparison, method, POPULARITY).score.value - 1
        cells = [with_interval(asdict(score), ".4f") for score in scores.values()]
        table.append((label, *cells, f"{gains[label]:+.1%}"))
    sides = {model: side_of(lift) for model in TOWERS if (lift := _row(comparison, model, name).lift)}
    best = max(TOWERS, key=gains.__getitem__)
    parts = [
        f"The highest NDCG of a retrained model is that of {best}, {gains[best]:+.1%} against popularity."
    ]
    for side, words in _SIDES.items():
        if models := [model for model in sides if sides[model] == side]:
            parts.append(f"{words}: {joined(models)}.")
    titles = [RANKING_METRICS.named(metric).title for metric in _METRICS]
    note = f"Item2vec with {EPOCHS} epochs; {RANDOM} is dense on random vectors."
    return Experiment(
        title="Downstream models on Item2vec",
        sentence=" ".join(parts),
        tables={"models": pd.DataFrame(table, columns=["model", *titles, "NDCG over popularity"])},
        notes=[note, *comparison.caveats("recommend")],
        rows=rows,
        plot=partial(models_figure, rows, RANKING_METRICS),
    )


def sweep(study: Study, progress: Progress) -> Experiment:
    """Ask whether the kernel scores order a family of near relatives as retraining does."""
    model = TOWERS[0]
    names, comparison = _judged(study, Train("item2vec", {"epochs": EPOCHS, **SWEEP}), [model], progress)
    rows, table = [], []
    for name in (*names, POPULARITY):
        origin = next(iter(comparison.origins.get(name, ())), None)
        settings = {key: origin.settings[key] for key in SWEEP} if origin else {}
        scores = {method: asdict(_row(comparison, method, name).score) for method in (model, *_SCORES)}
        rows += [
            {"candidate": name, **settings, "method": by, "metric": "ndcg", **scores[by]} for by in scores
        ]
        label = ", ".join(f"{key} {value}" for key, value in settings.items()) or name
        table.append(
            {"Item2vec": label} | {f"NDCG by {by}": with_interval(scores[by], ".4f") for by in scores}
        )
    agreements = [comparison.agreement("recommend", model=model, kernel=kernel) for kernel in _SCORES]
    return Experiment(
        title="Window × negatives",
        sentence=str(comparison.verdict("recommend")),
        tables={"sweep": pd.DataFrame(table)},
        notes=[f"{each.kernel}: {each.sentence()}" for each in agreements if each],
        rows=rows,
        plot=lambda: comparison.plot_agreement("recommend", model=model),
    )


def _judged(
    study: Study, train: Train, models: Sequence[str], progress: Progress
) -> tuple[list[str], Comparison]:
    """Train the candidates, score them and retrain the models. Return their names and their comparison."""
    train.on(study).finish(part_of(progress, 0, 0.5))
    names, methods = train.names(study), [MODELS.named(model) for model in models]
    plan = plan_of(study, names=names)
    Work(study, [*plan.score_jobs(["recommend"]), *plan.retrain_jobs(methods)]).finish(
        part_of(progress, 0.5, 1)
    )
    return names, Compare(names=names, models=methods).result(study)


def _row(comparison: Comparison, method: str, candidate: str, metric: str = "ndcg") -> ResultRow:
    return next(row for row in comparison.table("recommend", method, metric) if row.candidate == candidate)
