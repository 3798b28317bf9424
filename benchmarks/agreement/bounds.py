"""Hold the product's pick, its bound and its deciding lifts against retraining, and fit what the bound allows."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from benchmarks.agreement.candidates import DIMENSIONS
from benchmarks.agreement.fields import Grades, fields_of
from benchmarks.agreement.judging import Errors, measured_errors
from benchmarks.agreement.scoring import LEADING
from benchmarks.agreement.truth import MAIN_METRICS
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks.method import Method
from evalcore.tasks.table import metrics_of
from evalcore.verdict.decision import DEFAULT_MARGIN
from evalcore.verdict.pick import bound, choose
from evalcore.verdict.scoreboard import Grade, Loss, Scoreboard

SIZES = 2, 4, 8
COVERAGE, LIFT_COVERAGE, WRONGLY_PASSED = 0.95, 0.9, 0.025
PLAIN_RULE = 0.07
"""The rival of the bound for a transformer by NDCG: this share, less the pick's lead."""

_STEPS = 1_000


class _Remembering(Loss):
    """A pair's limit depends only on the number of rivals, so the subsets share it."""

    at_worst = cache(Loss.at_worst)


@dataclass(frozen=True, eq=False)
class Trial:
    """A judge's grades of the candidates, and the ``truth`` that it stands in for."""

    grades: Grades
    truth: Mapping[str, float]

    def losses(self, stray: float) -> dict[str, dict[str, Loss]]:
        found = Scoreboard(self.grades, stray=stray).losses()
        return {name: {rival: _Remembering(*loss) for rival, loss in found[name].items()} for name in found}

    def lost(self, pick: str, names: Iterable[str]) -> float:
        return 1 - self.truth[pick] / max(self.truth[name] for name in names)

    def covered(self, stray: float, size: int) -> Iterator[bool]:
        """Say for each subset whether its leader's bound holds."""
        losses = self.losses(stray)
        for leader, *rivals in combinations(losses, size):
            lost = self.lost(leader, [leader, *rivals])
            limits = {name: losses[leader][name] for name in rivals}
            yield not lost or lost <= (bound(leader, limits).at_worst or 0)

    def picks(self, stray: float, size: int, item_bytes: Mapping[str, int] | None = None) -> pd.DataFrame:
        """A row for each subset: the pick's bound, what it ``lost``, and its ``lead`` by the judge."""
        losses, rows = self.losses(stray), []
        for names in combinations(losses, size):
            among = {name: {rival: losses[name][rival] for rival in names if rival != name} for name in names}
            pick = choose(among, DEFAULT_MARGIN, item_bytes=item_bytes)
            lead = -max(loss.share for loss in among[pick.name].values())
            rows.append((pick.at_worst, self.lost(pick.name, names), lead))
        return pd.DataFrame(rows, columns=["at_worst", "lost", "lead"])

    def lifts(self, error: float) -> dict[str, float]:
        """Over all pairs: how often the deciding lift is ``covered``, its median ``half_width``, and how often the
        gate ``passed`` a challenger that is truly worse than the margin.
        """
        board, pairs = Scoreboard(self.grades), list(permutations(self.truth, 2))
        lifts = pd.DataFrame(vars(board.deciding_lift(*pair, 1, error)) for pair in pairs)
        true = pd.Series(self.truth[challenger] / self.truth[current] - 1 for challenger, current in pairs)
        return {
            "covered": true.between(lifts["low"], lifts["high"]).mean(),
            "half_width": (lifts["high"] - lifts["value"]).median(),
            "passed": (lifts["low"] >= -DEFAULT_MARGIN)[true < -DEFAULT_MARGIN].mean(),
        }


@cache
def score_trials(score: Method, metric: str) -> dict[str, Trial]:
    """By data set: the score, held against its use's models."""
    return {name: Trial(field.scored, field.truth) for name, field in fields_of(score, metric).items()}


@cache
def model_trials(task: str) -> dict[str, tuple[Trial, ...]]:
    """By data set: each of the models that share a use, held against each other as if that one were served.

    Their grades count as free of chance. Otherwise its allowance would hide a stray that more users do not remove.
    """
    return {
        name: tuple(
            Trial(
                {each: _exact(grade) for each, grade in judge.items()},
                {each: grade.mean.value for each, grade in served.items()},
            )
            for judge, served in permutations(field.retrained.values(), 2)
        )
        for name, field in fields_of(SCORES.named("kernel", task), MAIN_METRICS[task]).items()
    }


def held(picks: pd.DataFrame) -> float:
    return float((picks["lost"] <= picks["at_worst"]).mean())


def _exact(grade: Grade) -> Grade:
    return Grade.of([[replace(grade.mean, deviations=np.zeros(1))]])


def coverage(trials: Sequence[Trial], stray: float, size: int) -> float:
    return float(np.mean([holds for trial in trials for holds in trial.covered(stray, size)]))


@cache
def least_stray(*trials: Trial) -> float:
    """The least that covers every size of subset. It is never zero, which is for the served model itself."""

    def holds(step: int, sizes: Sequence[int]) -> bool:
        return all(coverage(trials, step / _STEPS, size) >= COVERAGE for size in sizes)

    # The largest subsets are many and seldom ask for more, so they come last.
    step = bisect_left(range(_STEPS), True, lo=1, key=lambda step: holds(step, SIZES[:-1]))
    if not holds(step, SIZES[-1:]):
        step = bisect_left(range(_STEPS), True, lo=step, key=lambda step: holds(step, SIZES[-1:]))
    return step / _STEPS


@cache
def score_stray(score: Method, metric: str, without: str | None = None) -> float:
    """That of the worst data set, but for the one named. It must also cover a pick that is preferred for its size."""
    trials = [trial for name, trial in score_trials(score, metric).items() if name != without]
    stray = max(map(least_stray, trials))
    while any(
        held(trial.picks(stray, size, DIMENSIONS)) < COVERAGE for trial in trials for size in SIZES[:-1]
    ):
        stray = round(stray + 1 / _STEPS, 3)
    return stray


def model_stray(task: str) -> float:
    """That of the worst data set, by the main metric."""
    return max(least_stray(*trials) for trials in model_trials(task).values())


@cache
def least_lift_error(trial: Trial) -> float:
    """The least with which the deciding lifts cover the truth, and the gate keeps out what is worse."""

    def holds(step: int) -> bool:
        found = trial.lifts(step / _STEPS)
        return found["covered"] >= LIFT_COVERAGE and found["passed"] <= WRONGLY_PASSED

    return bisect_left(range(_STEPS), True, lo=1, key=holds) / _STEPS


def lift_error(score: Method, metric: str, without: str | None = None) -> float:
    """That of the worst data set, but for the one named, and no less than the score's error."""
    needed = (
        least_lift_error(trial) for name, trial in score_trials(score, metric).items() if name != without
    )
    return max(measured_errors(without)[score.task][score.name][metric], *needed)


def measured_lift_errors() -> Errors:
    """By task, score and metric."""
    errors: Errors = {}
    for score in LEADING:
        by_metric = {metric: lift_error(score, metric) for metric in metrics_of(score.task)}
        errors.setdefault(score.task, {})[score.name] = by_metric
    return errors


def measured_strays() -> Errors:
    """By task, score or model, and metric.

    Several models were fitted only by the main metric, so their other metrics follow the score's in proportion.
    A model is taken to stray no further than the score that stands in for it.
    """
    strays: Errors = {}
    for score in LEADING:
        own = {metric: score_stray(score, metric) for metric in metrics_of(score.task)}
        share = min(1, model_stray(score.task) / own[MAIN_METRICS[score.task]])
        strays.setdefault(score.task, {})[score.name] = own
        for model in (model for model in MODELS.of(score.task) if model.use == score.use):
            strays[score.task][model.name] = {metric: round(share * own[metric], 3) for metric in own}
    return strays
