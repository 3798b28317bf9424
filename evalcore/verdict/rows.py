"""The finished table of one method. Rows are plain values, so a study can store them and open at once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from evalcore.metrics.intervals import Estimate
from evalcore.tasks.method import Method
from evalcore.tasks.table import baseline_role
from evalcore.tasks.task import RANDOM, Grader, Role, is_baseline, is_random
from evalcore.verdict.contenders import against_baselines, contenders
from evalcore.verdict.scoreboard import Loss, Outcomes, Scoreboard, grade

RUN, SEED, SAMPLE, RUN_AND_SEED = "pre-training run", "downstream seed", "test sample", "run and seed"
"""The sources of a score's variance."""
ROWS_VERSION = 1
"""Part of the key of stored rows. Raise it when the statistics change."""


@dataclass(frozen=True, kw_only=True)
class ResultRow:
    """One candidate under one method and metric: the mean over ``runs`` and ``seeds``.

    ``common`` is the score on the cases that every candidate covers. ``behind`` is the paired gap to the
    best candidate, and ``lift`` the gap over ``baseline``, the stronger of
    random vectors and the trivial answer. The three variances split the score's
    uncertainty; None means that the source was not repeated. With several runs of one seed each,
    ``run_variance`` holds the seed's part too.

    ``lifts`` are relative, over strong baselines, ablations and the current candidate. ``sure_lifts`` are the same,
    widened for the choice among candidates and for the score's ``error``. ``losses`` are against the other fair
    candidates.
    """

    candidate: str
    task: str
    method: str
    metric: str
    score: Estimate
    common: Estimate
    behind: Estimate | None
    lift: Estimate | None = None
    contender: bool
    above_baselines: bool = False
    below_baseline: bool = False
    coverage: float = 1.0
    seconds: float = 0.0
    runs: int = 1
    seeds: int = 1
    sample_variance: float = 0.0
    behind_sample_variance: float = 0.0
    run_variance: float | None = None
    seed_variance: float | None = None
    details: dict[str, float] = field(default_factory=dict)
    baseline: str | None = None
    lifts: dict[str, Estimate] = field(default_factory=dict)
    sure_lifts: dict[str, Estimate] = field(default_factory=dict)
    losses: dict[str, Loss] = field(default_factory=dict)
    error: float | None = 0.0
    leaked: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ResultRow":
        parsed: dict[str, Any] = {
            key: Estimate(**stored[key]) for key in ("score", "common", "behind", "lift") if stored[key]
        }
        for key in ("lifts", "sure_lifts"):
            parsed[key] = {rival: Estimate(**lift) for rival, lift in stored[key].items()}
        parsed["losses"] = {rival: Loss(*loss) for rival, loss in stored["losses"].items()}
        return cls(**stored | parsed)


@dataclass(frozen=True)
class Contest:
    """What a table depends on besides outcomes: for each metric the judge's errors and stray, and for each
    candidate the ``random`` baseline of its width."""

    errors: Mapping[str, float | None]
    random: Mapping[str, str] = field(default_factory=dict)
    leaked: Collection[str] = ()
    current: str | None = None
    strays: Mapping[str, float | None] = field(default_factory=dict)
    lift_errors: Mapping[str, float | None] = field(default_factory=dict)


ROWS_FORMAT = [ROWS_VERSION, [each.name for each in (*fields(ResultRow), *fields(Estimate))], Loss._fields]
"""What a stored table depends on besides its results and settings, for its key."""


def method_rows(grader: Grader, method: Method, contest: Contest, outcomes: Outcomes) -> list[ResultRow]:
    """Return the rows of each metric, with the best candidate first and the baselines last."""
    flat = {name: [outcome for seeds in runs for outcome in seeds] for name, runs in outcomes.items()}
    covered = np.logical_and.reduce([grader.keep, *(one.covered for each in flat.values() for one in each)])
    common_grader = None if covered.all() else grader.within(covered)
    rival_baselines = [name for name in outcomes if baseline_role(name) in (Role.STRONG, Role.ABLATION)]
    rows = []
    for metric, error in contest.errors.items():
        board = Scoreboard(
            grade(grader, metric, outcomes), error, contest.leaked, contest.strays.get(metric, 0.0)
        )
        lift_errors = {contest.current: error and contest.lift_errors.get(metric)}
        common = grade(common_grader, metric, outcomes) if common_grader else board.scores
        leaked = sorted((name for name in outcomes if name in contest.leaked), key=board.value, reverse=True)
        candidates, standing, losses = board.candidates + leaked, contenders(board), board.losses()
        for name in candidates + board.baselines:
            score, judged = board.scores[name], not is_baseline(name)
            noise, plain = (
                score.noise,
                _plain_baselines(board, contest.random.get(name, RANDOM)) if judged else [],
            )
            above, below = against_baselines(board, name, plain)
            rivals = [
                rival
                for rival in (*rival_baselines, contest.current)
                if judged and rival in outcomes and rival != name
            ]
            among = {rival: max(1, len(set(board.candidates) - {rival})) for rival in filter(None, rivals)}
            rows.append(
                ResultRow(
                    candidate=name,
                    task=method.task,
                    method=method.name,
                    metric=metric,
                    score=score.estimate,
                    common=common[name].estimate,
                    behind=board.gap(candidates[0], name) if judged else None,
                    lift=board.gap(name, plain[0]) if plain else None,
                    contender=name in standing,
                    above_baselines=above,
                    below_baseline=below,
                    coverage=float(np.mean([outcome.covered.mean() for outcome in flat[name]])),
                    seconds=float(sum(outcome.seconds for outcome in flat[name])),
                    runs=score.runs,
                    seeds=score.seeds,
                    sample_variance=noise.sample,
                    behind_sample_variance=board.sample_variance(candidates[0], name) if judged else 0.0,
                    run_variance=noise.training - (noise.seed or 0.0) if score.runs > 1 else None,
                    seed_variance=noise.seed,
                    details=_mean_details(flat[name]),
                    baseline=plain[0] if plain else None,
                    lifts={rival: board.lift(name, rival) for rival in among},
                    sure_lifts={
                        rival: board.deciding_lift(name, rival, count, lift_errors.get(rival))
                        for rival, count in among.items()
                    },
                    losses=losses.get(name, {}),
                    error=error,
                    leaked=name in leaked,
                )
            )
    return rows


def _plain_baselines(board: Scoreboard, random: str) -> list[str]:
    """Return the trivial answer and these random vectors, the stronger first."""
    return [
        name
        for name in board.baselines
        if name == random or not (is_random(name) or baseline_role(name) in (Role.STRONG, Role.ABLATION))
    ]


def _mean_details(outcomes: Sequence[Any]) -> dict[str, float]:
    shared = [key for key in outcomes[0].details if all(key in outcome.details for outcome in outcomes)]
    return {key: float(np.mean([outcome.details[key] for outcome in outcomes])) for key in shared}
