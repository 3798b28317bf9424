"""What the Explore page's maps can be coloured by, and the jobs that each colour waits for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalcore.drift.item_errors import classify_errors, recommend_errors
from evalcore.jobs import Study
from evalcore.ui.jobs import in_background
from evalcore.workflows.compare.plan import Plan
from evalcore.workflows.stability.explore import Exploration
from evalcore.workflows.stability.plan import stability_job

_ERRORS = {
    "Classify error": ("classify", "lr", "the share of an item's tests in which {} gave it the wrong label"),
    "Recommend error": ("recommend", "dense", "the share of items that {} ranked above the one bought next"),
}


@dataclass(frozen=True, eq=False)
class Colouring:
    """A column of the exploration's table, or else a name for ``values``, one series a side."""

    name: str | None
    note: str = ""
    values: Sequence[pd.Series | None] | None = None


def colour_choices(study: Study, sides: Sequence[str]) -> list[str]:
    offered = {
        "Label": study.label_split(),
        "Difference": True,
        "Popularity": study.log,
        "Instability": any(len(study.candidates[name].runs) > 1 for name in sides),
        "Classify error": study.label_split(),
        "Recommend error": study.log,
    }
    return [name for name, possible in offered.items() if possible]


def colouring(study: Study, found: Exploration, sides: Sequence[str], choice: str) -> Colouring:
    """Starts what the colour needs; the maps stay plain, under its progress, until that is done."""
    if choice in _ERRORS:
        return _errors(study, sides, choice)
    if choice == "Instability":
        return _instability(study, sides)
    column, note = {
        "Label": ("label", "The ten largest labels have a colour."),
        "Popularity": ("events", "Colour is the item's number of training events."),
        "Difference": ("movement", "Colour is the item's movement once aligned: 0 is none, 1 unrelated."),
    }[choice]
    return Colouring(column, note) if column in found.table else Colouring(None, values=[None, None])


def _instability(study: Study, sides: Sequence[str]) -> Colouring:
    values = {name: pd.Series(dtype=float) for name in sides}
    for number, name in enumerate(values):
        if len(study.candidates[name].runs) > 1:
            summary = in_background(study, stability_job(study, name), f"instability-{number}")
            if summary is None:
                return Colouring(None, values=[None, None])
            values[name] = pd.Series(summary.instability, summary.item_ids)
    note = (
        "Colour is how far the item moves between that candidate's own aligned runs; grey if it has one run."
    )
    return Colouring("instability", note, [values[name] for name in sides])


def _errors(study: Study, sides: Sequence[str], choice: str) -> Colouring:
    task, model, meaning = _ERRORS[choice]
    plan, runs = Plan(study), (0, int(sides[0] == sides[1]))
    jobs = {
        method: [
            plan.grid(task, method, names=[name])[name][run][0] for name, run in zip(sides, runs, strict=True)
        ]
        for method in (model, "kernel")
    }
    method = model if all(status.state == "done" for status in study.status(jobs[model])) else "kernel"
    outcomes = [in_background(study, job, f"error-{side}") for side, job in enumerate(jobs[method])]
    split: Any = plan.label_split if task == "classify" else plan.log_split
    if split is None or any(outcome is None for outcome in outcomes):
        return Colouring(None, values=[None, None])
    per_item: Callable[..., pd.Series] = classify_errors if task == "classify" else recommend_errors
    judge = "the kernel score" if method == "kernel" else f"the retrained {model}"
    values = [per_item(outcome, study.load(split)) for outcome in outcomes]
    return Colouring("error", f"Colour is {meaning.format(judge)}; grey items were not tested.", values)
