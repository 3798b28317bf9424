"""How far each score, and each of our models, is from the model that is served, as the agreement benchmark found."""

import json
from functools import cache
from pathlib import Path

from evalcore.tasks.method import Method

ERRORS_FILE = Path(__file__).with_name("errors.json")
"""By figure, task, method and metric. ``python -m benchmarks.agreement.report`` writes it."""


def measured_error(score: Method, metric: str) -> float | None:
    """Return the error as a share of the score, or None where it was not measured."""
    return _measured("error", score.task).get(score.name, {}).get(metric)


def measured_lift_error(score: Method, metric: str) -> float | None:
    """Return the error that lifts over the current candidate need to cover retraining. It is never the smaller."""
    return _measured("lift_error", score.task).get(score.name, {}).get(metric)


def measured_stray(method: Method, metric: str) -> float | None:
    """Return what a pick's bound allows for this judge not being the served model, or None if not measured."""
    return _measured("stray", method.task).get(method.name, {}).get(metric)


@cache
def _measured(figure: str, task: str) -> dict[str, dict[str, float]]:
    return dict(json.loads(ERRORS_FILE.read_text(encoding="utf-8"))[figure].get(task, {}))
