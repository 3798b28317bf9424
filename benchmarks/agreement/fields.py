"""The stored scores and fits of one use on one data set, as the product's statistics take them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.agreement.judging import Judge, scored_truth
from benchmarks.agreement.scoring import read_scores, read_shifts
from evalcore.metrics.intervals import Measurement
from evalcore.tasks.method import Method
from evalcore.verdict.scoreboard import Grade

_CASES = 1_000
"""Every data set has more test cases than this, and so many make no difference to an interval."""

Grades = dict[str, Grade]


@dataclass(frozen=True, eq=False)
class Field:
    """By candidate: what retraining gave, best first, the score's grades, and each retrained model's."""

    truth: dict[str, float]
    scored: Grades
    retrained: dict[str, Grades]


@cache
def fields_of(score: Method, metric: str) -> dict[str, Field]:
    """By data set."""
    fields = {}
    for name, stored in read_scores().items():
        if judge := Judge.of(score, scored_truth(name), metric):
            values = stored[score.task][score.name][metric]
            shifts = read_shifts(name).loc[score.task, score.name, metric]
            truth = judge.truth.to_dict()
            scored = {each: Grade.of([[_measured(values[each], shifts.loc[each])]]) for each in truth}
            retrained = {str(model): _grades_of(fits) for model, fits in judge.fits.groupby("model")}
            fields[name] = Field(truth, scored, retrained)
    return fields


def _grades_of(fits: pd.DataFrame) -> Grades:
    return {
        str(name): Grade.of([list(map(_measured, seeds["score"], seeds["resampled"]))])
        for name, seeds in fits.groupby("candidate")
    }


def _measured(value: float, resampled: ArrayLike) -> Measurement:
    values = np.asarray(resampled, float)
    spread = values - values.mean()
    return Measurement(value, spread / np.sqrt(len(spread) - 1), _CASES)
