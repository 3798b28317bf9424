"""Results that the user's own model produced elsewhere: a score for each candidate, or rankings for each user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.jobs import Study
from evalcore.readers import ReadOptions
from evalcore.tasks.method import Method
from evalcore.verdict.rows import ResultRow
from evalcore.workflows.compare.plan import Grid, Plan


@dataclass(frozen=True)
class Given:
    """``grids`` has the jobs that grade the rankings, and ``rows`` the scores. ``key`` changes when either does."""

    methods: list[Method] = field(default_factory=list)
    grids: dict[Method, Grid] = field(default_factory=dict)
    rows: tuple[ResultRow, ...] = ()
    notes: list[str] = field(default_factory=list)
    key: str = ""


def given_results(study: Study, plan: Plan) -> Given:
    return Given()


def store_given(study: Study, scores: Any, rankings: Mapping[str, Any], options: ReadOptions) -> None:
    pass


def require_cases_file(path: Path, inputs: Any, force: bool, study: Path | None) -> None:
    raise NotImplementedError


def write_cases(cases: pd.DataFrame, path: Path) -> Path:
    raise NotImplementedError


def test_cases(study: Study) -> pd.DataFrame:
    raise NotImplementedError
