"""Every candidate's score under one method and metric, with all that a paired comparison needs."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from evalcore.metrics.intervals import (
    SIGNIFICANCE,
    Estimate,
    Measurement,
    Noise,
    critical_value,
    pool,
    score_interval,
    total_variance,
    two_sided_p,
)
from evalcore.tasks.table import baseline_role
from evalcore.tasks.task import Grader, Role, is_baseline, is_random

Outcomes = Mapping[str, Sequence[Sequence[Any]]]
"""Under one method: each candidate's runs, and each run's outcome for every seed."""

TRUSTED_LEAD = 0.8
"""How much of a stand-in's lead a bound counts on: the served model often finds a smaller one."""
DOUBTED_LIFT = 1 / 3
"""How much of a score's lift its interval doubts: large lifts miss by more than small ones."""


@dataclass(frozen=True, eq=False)
class Grade:
    """One candidate's mean over its runs and seeds."""

    mean: Measurement
    noise: Noise
    runs: int
    seeds: int

    @classmethod
    def of(cls, runs: Sequence[Sequence[Measurement]]) -> "Grade":
        """Pool one measurement for each run and seed."""
        return cls(*pool(runs), runs=len(runs), seeds=max(map(len, runs)))

    @property
    def estimate(self) -> Estimate:
        return score_interval(self.mean, self.noise)


class Loss(NamedTuple):
    """What a candidate loses against a rival, as a ``share`` of the better score of the two. A lead is negative.

    ``sample`` and ``training`` are that share's variances, and ``stray`` is its judge's, as in a ``Scoreboard``.
    """

    share: float
    sample: float = 0.0
    training: float = 0.0
    freedom: float = 1e9
    stray: float | None = 0.0

    def parts(self, rivals: int = 1) -> tuple[float, float, float]:
        """Return the one-sided 95% allowances for the sample, for training and for the stray, among so many rivals.

        Candidates stray in families and not one by one, so only chance is corrected for their number.
        """
        errors = critical_value(self.freedom, 2 * SIGNIFICANCE / rivals)
        return (
            errors * self.sample**0.5,
            errors * self.training**0.5,
            np.inf if self.stray is None else self.stray,
        )

    def at_worst(self, rivals: int = 1) -> float:
        """Return the share with all its allowances. It is endless where the stray is unknown."""
        share = max(self.share, TRUSTED_LEAD * self.share) if self.stray else self.share
        return share + math.hypot(*self.parts(rivals))


def grade(grader: Grader, metric: str, outcomes: Outcomes) -> dict[str, Grade]:
    return {
        name: Grade.of([[grader.measure(metric, outcome) for outcome in seeds] for seeds in runs])
        for name, runs in outcomes.items()
    }


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """Grades on the same cases. Candidates that are ``set_aside`` take no part in the contest.

    ``error`` is how far such a score strays from a retrain, as a share of it; None if that is not known.
    ``stray`` is what a pick's bound allows for the judge not being the served model, likewise.
    """

    scores: Mapping[str, Grade]
    error: float | None = 0.0
    set_aside: Collection[str] = ()
    stray: float | None = 0.0

    def value(self, name: str) -> float:
        return self.scores[name].mean.value

    @property
    def candidates(self) -> list[str]:
        """The fair candidates, best first."""
        return self._ranked(
            [name for name in self.scores if not is_baseline(name) and name not in self.set_aside]
        )

    @property
    def baselines(self) -> list[str]:
        return self._ranked([name for name in self.scores if is_baseline(name)])

    def sample_variance(self, first: str, second: str) -> float:
        """Return that of the gap. Both met the same cases, so what makes a case hard for both cancels."""
        return float(
            np.square(self.scores[first].mean.deviations - self.scores[second].mean.deviations).sum()
        )

    def gap(self, first: str, second: str, among: int | None = None) -> Estimate:
        """Return ``first`` minus ``second``, with the interval as measured, or widened as that of a ``lift`` is."""
        gap, n = self.value(first) - self.value(second), self.scores[first].mean.n
        if n < 2 or (known := self._error_variance(first, second) if among else 0.0) is None:
            return Estimate(gap, -1.0, 1.0, n)
        variance, freedom = self._variance(first, second, known)
        half = critical_value(freedom, SIGNIFICANCE / (among or 1)) * float(np.sqrt(variance))
        return Estimate(gap, max(-1.0, gap - half), min(1.0, gap + half), n)

    def p_value(self, first: str, second: str) -> float:
        """Test that the two would retrain to the same score, two-sided and uncorrected."""
        if self.scores[first].mean.n < 2 or (known := self._error_variance(first, second)) is None:
            return 1.0
        return two_sided_p(self.value(first) - self.value(second), *self._variance(first, second, known))

    def lift(self, first: str, second: str, among: int | None = None) -> Estimate:
        """Return ``first`` over ``second``, less 1, with the interval as measured (by the delta method).

        ``among`` that many rivals, the interval allows for choosing the best of them, and for the score's error.
        """
        top, bottom, n = self.scores[first], self.scores[second], self.scores[first].mean.n
        if not bottom.mean.value > 0:
            return Estimate(np.nan, -1.0, np.inf, n)
        ratio = top.mean.value / bottom.mean.value
        known = self._error_variance(first, second, ratio) if among else 0.0
        if n < 2 or known is None:
            return Estimate(ratio - 1, -1.0, np.inf, n)
        sample = float(np.square(top.mean.deviations - ratio * bottom.mean.deviations).sum())
        noise = bottom.noise
        scaled = replace(noise, spread=noise.spread * ratio**2, overlap=noise.overlap * ratio**2)
        variance, freedom = total_variance(sample, n, [top.noise, scaled], known)
        half = (
            critical_value(freedom, SIGNIFICANCE / (among or 1))
            * float(np.sqrt(variance))
            / bottom.mean.value
        )
        return Estimate(ratio - 1, max(-1.0, ratio - 1 - half), ratio - 1 + half, n)

    def deciding_lift(self, challenger: str, current: str, among: int, error: float | None) -> Estimate:
        """Return the lift that a gate goes by. ``error`` is the score's for lifts, if it has one of its own."""
        if not error:
            return self.lift(challenger, current, among)
        lift = replace(self, error=error).lift(challenger, current, among)
        half = math.hypot(lift.high - lift.value, DOUBTED_LIFT * lift.value)
        return replace(lift, low=max(-1.0, lift.value - half), high=lift.value + half)

    def loss(self, name: str, rival: str) -> Loss:
        """Return what a candidate loses against a rival. One case, or no hit at all, could hide any loss."""
        better = max(self.value(name), self.value(rival))
        share = (self.value(rival) - self.value(name)) / better if better > 0 else 0.0
        if self.scores[name].mean.n < 2 or not better > 0:
            return Loss(share, sample=4.0)
        noises, sample = (
            [self.scores[each].noise for each in (name, rival)],
            self.sample_variance(name, rival),
        )
        variance, freedom = total_variance(sample, self.scores[name].mean.n, noises)
        return Loss(share, sample / better**2, (variance - sample) / better**2, min(freedom, 1e9), self.stray)

    def losses(self) -> dict[str, dict[str, Loss]]:
        """Return what each fair candidate loses against each other one."""
        found: dict[str, dict[str, Loss]] = {name: {} for name in self.candidates}
        for name, rival in combinations(found, 2):
            loss = found[name][rival] = self.loss(name, rival)
            found[rival][name] = loss._replace(share=-loss.share)
        return found

    def _error_variance(self, first: str, second: str, ratio: float = 1.0) -> float | None:
        """Return the variance that the score's error adds. A baseline that is no stand-in for a model adds none."""
        stand_ins = [
            not is_baseline(name) or is_random(name) or baseline_role(name) is Role.ABLATION
            for name in (first, second)
        ]
        if self.error is None:
            return None if all(stand_ins) and not is_random(second) else 0.0
        values = self.value(first), ratio * self.value(second)
        return sum(
            (self.error * value) ** 2 for value, stands in zip(values, stand_ins, strict=True) if stands
        )

    def _variance(self, first: str, second: str, known: float) -> tuple[float, float]:
        pair = self.scores[first], self.scores[second]
        noises = [score.noise for score in pair]
        return total_variance(self.sample_variance(first, second), pair[0].mean.n, noises, known)

    def _ranked(self, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: (-self.value(name), name))
