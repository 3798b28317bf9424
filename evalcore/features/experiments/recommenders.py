"""The paper's recommending experiments on Item2vec: every downstream model, and window × negatives."""

from abc import abstractmethod
from dataclasses import asdict
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from evalcore.domain import Progress, silent
from evalcore.domain.wording import joined
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.plan import plan_of
from evalcore.features.compare.workflow import Compare
from evalcore.features.experiments.result import Experiment, models_figure, side_of, with_interval
from evalcore.features.train.workflow import Train
from evalcore.jobs import Job, Study
from evalcore.metrics.table import RANKING_METRICS
from evalcore.models import MODELS
from evalcore.study.workflow import Workflow, part_of
from evalcore.tasks.recommend.jobs import POPULARITY
from evalcore.tasks.task import RANDOM
from evalcore.verdict.rows import ResultRow

EPOCHS = 50
SWEEP = {"window": (1, 3, 6), "negatives": (3, 8)}
TOWERS = ("dense", "gru", "attention", "wide-deep")
_SCORES = ("kernel", "kernel-paper")
_METRICS = ("ndcg", "recall@10", "mrr")


class _OnItem2vec(Workflow[Experiment]):
    """Do the ``training``, then judge its candidates by the scores and by retrained ``models``."""

    training: ClassVar[Train]
    models: ClassVar[tuple[str, ...]]

    @abstractmethod
    def describe(self, names: list[str], comparison: Comparison) -> Experiment: ...

    def jobs(self, study: Study) -> list[Job[Any]]:
        """Those that judge a candidate are among them once it is trained."""
        plan = plan_of(study, names=self.training.names(study))
        retraining = plan.retrain_jobs(map(MODELS.named, self.models))
        return [*self.training.jobs(study), *plan.score_jobs(["recommend"]), *retraining]

    def result(self, study: Study) -> Experiment | None:
        if not self.on(study).complete:
            return None
        names, models = self.training.names(study), [MODELS.named(name) for name in self.models]
        return self.describe(names, Compare(names, models=models).result(study))

    def run(self, study: Study, progress: Progress = silent) -> Experiment:
        self.training.on(study).finish(part_of(progress, 0, 0.5))
        return super().run(study, part_of(progress, 0.5, 1))


class Towers(_OnItem2vec):
    """One well-trained run under both kernel scores and each of the paper's models."""

    training, models = Train("item2vec", {"epochs": EPOCHS}), TOWERS

    def describe(self, names: list[str], comparison: Comparison) -> Experiment:
        (name,) = names
        shown = [(method, method, name) for method in (*TOWERS, *_SCORES)]
        shown += [(RANDOM, TOWERS[0], RANDOM), (POPULARITY, TOWERS[0], POPULARITY)]
        rows, table, gains = [], [], {}
        for label, method, candidate in shown:
            found = {metric: _row(comparison, method, candidate, metric) for metric in _METRICS}
            rows += [{"model": label, "metric": metric, **asdict(row.score)} for metric, row in found.items()]
            gains[label] = found["ndcg"].score.value / _row(comparison, method, POPULARITY).score.value - 1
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
        columns = [
            "model",
            *(RANKING_METRICS.named(metric).title for metric in _METRICS),
            "NDCG over popularity",
        ]
        return Experiment(
            "Downstream models on Item2vec",
            " ".join(parts),
            {"models": pd.DataFrame(table, columns=columns)},
            [
                f"Item2vec with {EPOCHS} epochs; {RANDOM} is dense on random vectors.",
                *comparison.caveats("recommend"),
            ],
            rows,
            partial(models_figure, rows),
        )


class Sweep(_OnItem2vec):
    """Do the kernel scores order a family of near relatives as retraining does?"""

    training, models = Train("item2vec", {"epochs": EPOCHS, **SWEEP}), TOWERS[:1]

    def describe(self, names: list[str], comparison: Comparison) -> Experiment:
        (model,) = self.models
        methods, rows, table = (model, *_SCORES), [], []
        for name in (*names, POPULARITY):
            origin = next(iter(comparison.origins.get(name, ())), None)
            settings = {key: origin.settings[key] for key in SWEEP} if origin else {}
            scores = {method: asdict(_row(comparison, method, name).score) for method in methods}
            rows += [
                {"candidate": name, **settings, "method": method, "metric": "ndcg", **scores[method]}
                for method in methods
            ]
            label = ", ".join(f"{key} {value}" for key, value in settings.items()) or name
            table.append((label, *(with_interval(score, ".4f") for score in scores.values())))
        agreements = [comparison.agreement("recommend", model=model, kernel=kernel) for kernel in _SCORES]
        return Experiment(
            "Window × negatives",
            str(comparison.verdict("recommend")),
            {
                "sweep": pd.DataFrame(
                    table, columns=["Item2vec", *(f"NDCG by {method}" for method in methods)]
                )
            },
            [agreement.sentence() for agreement in agreements if agreement],
            rows,
            lambda: comparison.plot_agreement("recommend", model=model),
        )


def _row(comparison: Comparison, method: str, candidate: str, metric: str = "ndcg") -> ResultRow:
    return next(row for row in comparison.table("recommend", method, metric) if row.candidate == candidate)
