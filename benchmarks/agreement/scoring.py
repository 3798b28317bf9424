"""Run the cheap scores and their rivals on the candidates, and keep what they gave in scores/<data set>.json.

Beside it, <data set>.csv holds how far each score moves on the resamples that the retrained truth shares.
"""

import json
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.agreement.candidates import CANDIDATES, candidate, candidate_path
from benchmarks.agreement.rivals import RIVALS
from benchmarks.agreement.truth import Outcome, outcome_of, scores_of
from benchmarks.data_set import DataSet
from evalcore.scores import ITEM_SCORES, SCORES, closed_form
from evalcore.store.codec import read_value, write_value
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.jobs import NO_VECTORS
from evalcore.tasks.table import metrics_of

FOLDER = Path(__file__).parent / "scores"
LEADING = [score for score in SCORES if not score.exact and score.name != "kernel-paper"]
"""One score for each use."""

_SHIFT_KEY = ["task", "score", "metric", "candidate"]

Stored = dict[str, dict[str, dict[str, Any]]]
"""By task, and by score or rival: its ``version``, and by candidate its ``cpu_seconds`` and each metric."""


def timed_outcome(score: Method, name: str, data: DataSet, cache: Path) -> tuple[Outcome, float]:
    """The outcome and its CPU seconds, from the cache if this version of the score has run before."""

    def work() -> Outcome:
        closed_form._KEPT.clear()  # Each score pays for what the scores share in a comparison.
        return outcome_of(score, run, data)

    run = None if name == NO_VECTORS else candidate(name, data, cache)
    stem = f"{name.removeprefix('baseline:')}.{score.name}-{score.task}-{score.version}"
    return _timed(work, cache / data.name / "scores" / stem)


def score_all(data: DataSet, cache: Path) -> None:
    """A candidate that is not in the cache is left out, since training one can take many minutes."""
    names = [name for name in CANDIDATES if candidate_path(name, data, cache).exists()]
    stored: Stored = {}
    shifts = {}
    for score in ITEM_SCORES:
        if score.task == "classify" and data.label_split is None:
            continue
        outcome_of(score, candidate("item2vec-16", data, cache), data)  # Loads the compiled code.
        found: dict[str, Any] = {"version": score.version}
        for name in [*names, NO_VECTORS] if score.without_vectors else names:
            outcome, seconds = timed_outcome(score, name, data, cache)
            found.setdefault("cpu_seconds", {})[name] = round(seconds, 3)
            for metric in metrics_of(score.task):
                value, *resampled = scores_of(outcome, data, metric)
                found.setdefault(metric, {})[name] = round(value, 6)
                if score in LEADING and name != NO_VECTORS:
                    shifts[score.task, score.name, metric, name] = np.subtract(resampled, value)
        stored.setdefault(score.task, {})[score.name] = found
    for task, by_score in stored.items():
        for title, rival in RIVALS.items():
            by_score[title] = {"value": {}}
            for name in names:
                work = partial(rival, candidate(name, data, cache), data, task)
                value = _timed(work, cache / data.name / "scores" / f"{name}.{rival.__name__}-{task}")[0]
                by_score[title]["value"][name] = round(value, 8)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{data.name}.json").write_text(json.dumps(stored, indent=1) + "\n")
    pd.DataFrame(shifts).T.rename_axis(_SHIFT_KEY).to_csv(FOLDER / f"{data.name}.csv", float_format="%.5f")


def read_scores() -> dict[str, Stored]:
    """By data set."""
    return {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}


def read_shifts(name: str) -> pd.DataFrame:
    """A row for each task, score, metric and candidate, and a column for each resample."""
    return pd.read_csv(FOLDER / f"{name}.csv", index_col=_SHIFT_KEY).sort_index()


def _timed(work: Any, stem: Path) -> tuple[Any, float]:
    path = stem.with_name(stem.name + ".arrow")
    if not path.exists():
        started = process_time()
        result = work()
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            write_value((result, process_time() - started), file)
    result, seconds = read_value(path.read_bytes(), Outcome)
    return result, seconds
