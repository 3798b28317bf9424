"""The finished table of one method. Rows are plain values, so a study can store them and open at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from evalcore.metrics.intervals import Estimate
from evalcore.tasks.method import Method
from evalcore.tasks.task import Grader, is_baseline
from evalcore.verdict.contenders import against_baselines, contenders
from evalcore.verdict.scoreboard import Outcomes, Scoreboard, grade

ROWS_VERSION = 1
"""Part of the key of stored rows. Raise it when the statistics change."""


@dataclass(frozen=True)
class ResultRow:
    """One candidate under one method and metric: the mean over ``runs`` and ``seeds``.

    ``common`` is the score on the cases that every candidate covers. ``behind`` is the paired gap to the
    best candidate, and ``lift`` the gap over the best baseline. The three variances split the score's
    uncertainty; None means that the source was not repeated. With several runs of one seed each,
    ``run_variance`` holds the seed's part too.
    """

    candidate: str
    task: str
    method: str
    metric: str
    score: Estimate
    common: Estimate
    behind: Estimate | None
    lift: Estimate | None
    contender: bool
    above_baselines: bool
    below_baseline: bool
    coverage: float
    seconds: float
    runs: int
    seeds: int
    sample_variance: float
    behind_sample_variance: float
    run_variance: float | None
    seed_variance: float | None
    details: dict[str, float]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ResultRow":
        estimates: dict[str, Any] = {
            key: Estimate(**stored[key]) for key in ("score", "common", "behind", "lift") if stored[key]
        }
        return cls(**stored | estimates)


ROWS_FORMAT = [ROWS_VERSION, [field.name for field in (*fields(ResultRow), *fields(Estimate))]]
"""What a stored table depends on besides its results and settings, for its key."""


def method_rows(
    grader: Grader, method: Method, metrics: Sequence[str], outcomes: Outcomes
) -> list[ResultRow]:
    """For each metric, the best candidate first and the baselines last."""
    flat = {name: [outcome for seeds in runs for outcome in seeds] for name, runs in outcomes.items()}
    covered = np.logical_and.reduce([grader.keep, *(one.covered for each in flat.values() for one in each)])
    common_grader = None if covered.all() else grader.within(covered)
    rows = []
    for metric in metrics:
        board = Scoreboard(grade(grader, metric, outcomes), method.error)
        common = grade(common_grader, metric, outcomes) if common_grader else board.scores
        candidates, baselines = board.candidates, board.baselines
        standing = contenders(board)
        above, below = against_baselines(board)
        for name in candidates + baselines:
            score, judged = board.scores[name], not is_baseline(name)
            noise = score.noise
            rows.append(
                ResultRow(
                    name,
                    method.task,
                    method.name,
                    metric,
                    score.estimate,
                    common[name].estimate,
                    behind=board.gap(candidates[0], name) if judged else None,
                    lift=board.gap(name, baselines[0]) if judged and baselines else None,
                    contender=name in standing,
                    above_baselines=name in above,
                    below_baseline=name in below,
                    coverage=float(np.mean([outcome.covered.mean() for outcome in flat[name]])),
                    seconds=float(sum(outcome.seconds for outcome in flat[name])),
                    runs=score.runs,
                    seeds=score.seeds,
                    sample_variance=noise.sample,
                    behind_sample_variance=board.sample_variance(candidates[0], name) if judged else 0.0,
                    run_variance=noise.training - (noise.seed or 0.0) if score.runs > 1 else None,
                    seed_variance=noise.seed,
                    details=_mean_details(flat[name]),
                )
            )
    return rows


def _mean_details(outcomes: Sequence[Any]) -> dict[str, float]:
    shared = [key for key in outcomes[0].details if all(key in outcome.details for outcome in outcomes)]
    return {key: float(np.mean([outcome.details[key] for outcome in outcomes])) for key in shared}
