"""How far each score strays from retraining, as the agreement benchmark measured it."""

import json
from functools import cache
from pathlib import Path

from evalcore.tasks.method import Method

ERRORS_FILE = Path(__file__).with_name("errors.json")
"""By task, score and metric. ``python -m benchmarks.agreement.report`` writes it."""


def measured_error(score: Method, metric: str) -> float | None:
    """Return the error as a share of the score, or None where it was not measured."""
    return _errors().get(score.task, {}).get(score.name, {}).get(metric)


def measured_stray(method: Method, metric: str) -> float | None:
    """Return what a pick's bound allows for this judge not being the served model, or None if not measured."""
    error = measured_error(method, metric)
    return error and 2.3 * error


@cache
def _errors() -> dict[str, dict[str, dict[str, float]]]:
    return dict(json.loads(ERRORS_FILE.read_text(encoding="utf-8")))
