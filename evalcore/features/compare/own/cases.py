"""The test cases without their answers, for a model that runs elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import InputError, LogSplit
from evalcore.jobs import Study
from evalcore.present.spreadsheet import csv_bytes
from evalcore.study.outputs import marked, recipe_of, require_output, write_file

_RECIPE = "test cases"


def split_of(study: Study) -> LogSplit:
    if (ref := study.log_split()) is None:
        raise InputError("Test cases and rankings belong to a log, and there is none. Give one with --log.")
    split = study.load(ref)
    split.require_cases()
    return split


def test_cases(study: Study) -> pd.DataFrame:
    """Return each test user's events before the answer, oldest first. ``steps_back`` is 1 for the newest.

    In a split by visits, each tested ``visit`` has its own history, which ends before that visit starts.
    """
    split = split_of(study)
    cases = split.test
    owners = np.repeat(np.arange(len(cases)), cases.n_earlier)
    steps_back = np.cumsum(cases.n_earlier)[owners] - np.arange(len(owners))
    events = split.log.to_frame(split.order[cases.positions[owners] - steps_back])
    events = events.assign(steps_back=steps_back)
    return events.assign(visit=split.visit_names(cases).take(owners)) if split.protocol.by_visit else events


def require_cases_file(path: Path, inputs: Any, force: bool, study: Path | None) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"The test cases cannot be written as {path}. End the name in .csv or .parquet.")
    require_output(path, inputs, _holds_cases, force=force, study=study)


def write_cases(cases: pd.DataFrame, path: Path) -> Path:
    if path.suffix.lower() == ".parquet":
        return write_file(path, marked(cases.to_parquet(index=False), _RECIPE))
    return write_file(path, csv_bytes(cases))


def _holds_cases(path: Path) -> bool:
    if path.suffix.lower() == ".parquet":
        return recipe_of(path) == _RECIPE
    return list(pd.read_csv(path, nrows=0).drop(columns="visit", errors="ignore")) == [
        "user",
        "item",
        "timestamp",
        "steps_back",
    ]
