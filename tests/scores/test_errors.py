"""The errors that the product allows for are those that the agreement benchmark measured, on today's scores."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.agreement.judging import STAND_INS, Judge, measured_errors
from benchmarks.agreement.scoring import read_scores
from evalcore.scores import SCORES
from evalcore.scores.errors import measured_error
from evalcore.tasks.table import metrics_of

RERUN = "Run python -m benchmarks.agreement.report, as docs/accuracy.md says."


def test_every_stand_in_has_the_benchmarks_error_for_every_usual_metric():
    measured = measured_errors()
    for score in STAND_INS:
        for metric in metrics_of(score.task):
            assert measured_error(score, metric) == pytest.approx(measured[score.task][score.name][metric]), (
                RERUN
            )


def test_the_benchmark_ran_todays_version_of_each_score():
    for stored in read_scores().values():
        for score in (score for score in STAND_INS if score.task in stored):
            assert stored[score.task][score.name]["version"] == score.version, RERUN


def test_another_cutoff_has_no_error():
    assert measured_error(SCORES.named("kernel", "recommend"), "recall@20") is None


def test_the_error_is_the_better_halfs_distance_from_the_line():
    truth = pd.Series([4.0, 3.0, 2.0, 1.0], list("abcd"))
    judge = Judge(pd.DataFrame({"candidate": truth.index, "model": "dense", "score": truth.to_numpy()}))
    assert judge.error(10 * truth + 5) == pytest.approx(0)
    # These residuals have no mean and no slope, so the line stays where it is.
    assert judge.error(10 * truth + np.array([1, -1, -1, 1])) == pytest.approx(np.sqrt(2 / (41**2 + 29**2)))
