"""Every candidate's score under one method and metric, with all that a paired comparison needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.metrics.intervals import (
    Estimate,
    Measurement,
    Noise,
    critical_value,
    pool,
    score_interval,
    total_variance,
    two_sided_p,
)
from evalcore.tasks.task import RANDOM, Grader, is_baseline

Outcomes = Mapping[str, Sequence[Sequence[Any]]]
"""Under one method: each candidate's runs, and each run's outcome for every seed."""


@dataclass(frozen=True, eq=False)
class Grade:
    """One candidate's mean over its runs and seeds."""

    mean: Measurement
    noise: Noise
    runs: int
    seeds: int

    @classmethod
    def of(cls, runs: Sequence[Sequence[Measurement]]) -> "Grade":
        """From one measurement for each run and seed."""
        return cls(*pool(runs), runs=len(runs), seeds=max(map(len, runs)))

    @property
    def estimate(self) -> Estimate:
        return score_interval(self.mean, self.noise)


def grade(grader: Grader, metric: str, outcomes: Outcomes) -> dict[str, Grade]:
    return {
        name: Grade.of([[grader.measure(metric, outcome) for outcome in seeds] for seeds in runs])
        for name, runs in outcomes.items()
    }


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Scores on the same cases. ``error`` is how far such a score strays from a retrain, as a share of it."""

    scores: Mapping[str, Grade]
    error: float = 0.0

    def value(self, name: str) -> float:
        return self.scores[name].mean.value

    @property
    def candidates(self) -> list[str]:
        """Best first, without the baselines."""
        return self._ranked([name for name in self.scores if not is_baseline(name)])

    @property
    def baselines(self) -> list[str]:
        return self._ranked([name for name in self.scores if is_baseline(name)])

    def sample_variance(self, first: str, second: str) -> float:
        """Of the gap. Both met the same cases, so what makes a case hard for both cancels."""
        return float(
            np.square(self.scores[first].mean.deviations - self.scores[second].mean.deviations).sum()
        )

    def gap(self, first: str, second: str) -> Estimate:
        """``first`` minus ``second``, with the interval of that one comparison as measured."""
        gap, n = self.value(first) - self.value(second), self.scores[first].mean.n
        if n < 2:
            return Estimate(gap, -1.0, 1.0, n)
        variance, freedom = self._variance(first, second, 0.0)
        half = critical_value(freedom) * float(np.sqrt(variance))
        return Estimate(gap, max(-1.0, gap - half), min(1.0, gap + half), n)

    def p_value(self, first: str, second: str) -> float:
        """Two-sided and uncorrected, for "they would retrain to the same score"."""
        if self.scores[first].mean.n < 2:
            return 1.0
        scored = [name for name in (first, second) if name == RANDOM or not is_baseline(name)]
        straying = sum((self.error * self.value(name)) ** 2 for name in scored)
        return two_sided_p(self.value(first) - self.value(second), *self._variance(first, second, straying))

    def _variance(self, first: str, second: str, known: float) -> tuple[float, float]:
        pair = self.scores[first], self.scores[second]
        noises = [score.noise for score in pair]
        return total_variance(self.sample_variance(first, second), pair[0].mean.n, noises, known)

    def _ranked(self, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: (-self.value(name), name))
