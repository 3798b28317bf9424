"""The paper's recommending experiments on Item2vec: every downstream model, and window × negatives."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from evalcore.domain import Progress
from evalcore.domain.wording import METRIC_NAMES, joined
from evalcore.jobs import Study
from evalcore.models import TOWERS
from evalcore.scores import KERNEL_METHODS
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.scoreboard import RANDOM, TRIVIAL_BASELINE
from evalcore.workflows.compare.comparison import Comparison
from evalcore.workflows.compare.plan import Plan
from evalcore.workflows.compare.snapshot import Snapshot
from evalcore.workflows.experiments.contrasts import side_of
from evalcore.workflows.experiments.result import Experiment, with_interval
from evalcore.workflows.steps import finish, part_of
from evalcore.workflows.train.plan import training_jobs

EPOCHS = 50
SWEEP = {"window": (1, 3, 6), "negatives": (3, 8)}
_METRICS = ("ndcg", "recall@10", "mrr")
_POPULARITY = TRIVIAL_BASELINE["recommend"]


def towers_experiment(study: Study, progress: Progress) -> Experiment:
    """One well-trained run under both kernel scores and every retrained model."""
    (name,), comparison = _scored(study, {}, TOWERS, progress)
    shown = [(method, method, name) for method in (*TOWERS, *KERNEL_METHODS)]
    shown += [(RANDOM, TOWERS[0], RANDOM), (_POPULARITY, TOWERS[0], _POPULARITY)]
    rows, table, gains = [], [], {}
    for label, method, candidate in shown:
        found = {metric: _row(comparison, method, candidate, metric) for metric in _METRICS}
        rows += [{"model": label, "metric": metric, **asdict(row.score)} for metric, row in found.items()]
        gains[label] = found["ndcg"].score.value / _row(comparison, method, _POPULARITY).score.value - 1
        cells = [with_interval(asdict(row.score), ".4f") for row in found.values()]
        table.append((label, *cells, f"{gains[label]:+.1%}"))
    lifts = {model: _row(comparison, model, name).lift for model in TOWERS}
    words = {
        1: "Clearly above the baselines",
        0: "Cannot be told from a baseline",
        -1: "Clearly below a baseline",
    }
    groups = {
        side: [model for model, gap in lifts.items() if gap and side_of(gap, 0) == side] for side in words
    }
    best = max(TOWERS, key=gains.__getitem__)
    parts = [
        f"The highest NDCG of a retrained model is that of {best}, {gains[best]:+.1%} against popularity."
    ]
    parts += [f"{words[side]}: {joined(models)}." for side, models in groups.items() if models]

    def draw() -> Any:
        from evalcore.figures.experiments import panels_figure

        return panels_figure(
            [row | {"name": row["model"], "panel": METRIC_NAMES[row["metric"]]} for row in rows]
        )

    columns = ["model", *(METRIC_NAMES[metric] for metric in _METRICS), "NDCG over popularity"]
    return Experiment(
        "Downstream models on Item2vec",
        " ".join(parts),
        {"models": pd.DataFrame(table, columns=columns)},
        [
            f"Item2vec with {EPOCHS} epochs; {RANDOM} is dense on random vectors.",
            *comparison.caveats("recommend"),
        ],
        rows,
        draw,
    )


def sweep_experiment(study: Study, progress: Progress) -> Experiment:
    """Do the kernel scores order a family of near relatives as retraining does?"""
    model = TOWERS[0]
    names, comparison = _scored(study, SWEEP, [model], progress)
    methods, rows, table = (model, *KERNEL_METHODS), [], []
    for name in (*names, _POPULARITY):
        origin = next(iter(comparison.origins.get(name, ())), None)
        settings = {key: origin.settings[key] for key in SWEEP} if origin else {}
        scores = {method: asdict(_row(comparison, method, name).score) for method in methods}
        rows += [
            {"candidate": name, **settings, "method": method, "metric": "ndcg", **scores[method]}
            for method in methods
        ]
        label = ", ".join(f"{key} {value}" for key, value in settings.items()) or name
        table.append((label, *(with_interval(score, ".4f") for score in scores.values())))
    agreements = [comparison.agreement("recommend", model=model, kernel=kernel) for kernel in KERNEL_METHODS]
    return Experiment(
        "Window × negatives",
        str(comparison.verdict("recommend")),
        {"sweep": pd.DataFrame(table, columns=["Item2vec", *(f"NDCG by {method}" for method in methods)])},
        [agreement.sentence() for agreement in agreements if agreement],
        rows,
        lambda: comparison.plot_agreement("recommend", model=model),
    )


def _scored(
    study: Study, settings: dict[str, Any], models: Sequence[str], progress: Progress
) -> tuple[list[str], Comparison]:
    training = training_jobs(study, "item2vec", {"epochs": EPOCHS, **settings})
    finish(study, training, part_of(progress, 0, 2))
    names = [str(job.candidate) for job in training]
    plan = Plan(study, names=names)
    finish(study, plan.score_jobs(["recommend"]) + plan.retrain_jobs(models), part_of(progress, 1, 2))
    return names, Comparison.of(Snapshot(study, plan, None, dict.fromkeys(models, 1)))


def _row(comparison: Comparison, method: str, candidate: str, metric: str = "ndcg") -> ResultRow:
    return next(row for row in comparison.table("recommend", method, metric) if row.candidate == candidate)
