"""What retraining says of the candidates under one use and metric, and how far each score strays from that."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.agreement.candidates import CANDIDATES
from benchmarks.agreement.scoring import read_scores
from benchmarks.agreement.truth import RETRAINED, read_truth
from evalcore.metrics.correlation import spearman
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks.method import Method
from evalcore.tasks.table import metrics_of

STAND_INS = [score for score in SCORES if not score.exact]
"""The scores that stand in for a model."""

_FEWEST_REPEATED = 3

Errors = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True, eq=False)
class Judge:
    """The fits of a use's models on the candidates that all of them have. The truth is their mean."""

    fits: pd.DataFrame

    @classmethod
    def of(cls, score: Method, truth: pd.DataFrame, metric: str) -> Self | None:
        """None if too few candidates were retrained to say anything."""
        models = [model.name for model in MODELS.of(score.task) if model.use == score.use]
        fits = truth[truth["model"].isin({*models} & {*RETRAINED}) & (truth["metric"] == metric)]
        fits = fits[fits["candidate"].isin(CANDIDATES)]
        fits = fits[fits.groupby("candidate")["model"].transform("nunique") == fits["model"].nunique()]
        return cls(fits) if fits["candidate"].nunique() >= len(CANDIDATES) // 2 else None

    @property
    def truth(self) -> pd.Series:
        """Best first."""
        return self.fits.pivot_table("score", "candidate", "model").mean(axis=1).sort_values(ascending=False)

    @property
    def better_half(self) -> list[str]:
        return list(self.truth.index[: len(self.truth) // 2])

    @property
    def ceiling(self) -> float:
        """The best Spearman that the truth's own noise allows; NaN where too few fits were repeated to tell."""
        by_model = self.fits.pivot_table("score", "candidate", "model")
        if (n_models := by_model.shape[1]) > 1:
            agreement = np.mean(
                [spearman(by_model[a], by_model[b]).value for a, b in combinations(by_model, 2)]
            )
            return float(np.sqrt(max(0, n_models * agreement / (1 + (n_models - 1) * agreement))))
        seeds, truth = self.fits.groupby("candidate")["score"], self.truth
        if (seeds.size() > 1).sum() < _FEWEST_REPEATED:
            return np.nan
        noise = np.sqrt(seeds.var().mean() / seeds.size()[truth.index].to_numpy())
        redrawn = np.random.default_rng(0).normal(truth, noise, (200, len(truth)))
        return float(np.mean([spearman(each, truth).value for each in redrawn]))

    def gap_error(self, first: str, second: str) -> float:
        """The standard error, over test cases, of the gap between two candidates."""
        first_scores, second_scores = (
            np.mean(list(self.fits[self.fits["candidate"] == name]["resampled"]), axis=0)
            for name in (first, second)
        )
        return float(np.std(first_scores - second_scores, ddof=1))

    def error(self, scores: pd.Series) -> float:
        """How far scores lie from their line on the truth, as a share, where it matters: near the top."""
        truth, better = self.truth, self.better_half
        residuals = scores[truth.index] - np.polyval(np.polyfit(truth, scores[truth.index], 1), truth)
        return float(np.sqrt(np.square(residuals[better]).sum() / np.square(scores[better]).sum()))


@cache
def scored_truth(name: str) -> pd.DataFrame:
    """A data set's fits, of the candidates that were scored too."""
    truth = read_truth(name)
    return truth[truth["candidate"].isin(read_scores()[name]["recommend"]["kernel"]["cpu_seconds"])]


@cache
def measured_errors(without: str | None = None) -> Errors:
    """By task, score and metric: the largest error over the stored data sets, but for the one named."""
    errors: Errors = {}
    for name, stored in read_scores().items():
        truth = scored_truth(name)
        for score in (score for score in STAND_INS if score.task in stored and name != without):
            for metric in metrics_of(score.task):
                if judge := Judge.of(score, truth, metric):
                    error = round(judge.error(pd.Series(stored[score.task][score.name][metric])), 4)
                    by_metric = errors.setdefault(score.task, {}).setdefault(score.name, {})
                    by_metric[metric] = max(error, by_metric.get(metric, 0))
    return errors
