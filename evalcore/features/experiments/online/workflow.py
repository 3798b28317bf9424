"""A user's own A/B/C test beside the offline rankings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from evalcore.domain import InputError, Progress, silent
from evalcore.domain.wording import listed, quoted
from evalcore.features.compare.plan import plan_of
from evalcore.features.compare.workflow import Compare
from evalcore.features.experiments.figures import panels_figure
from evalcore.features.experiments.online import lifts
from evalcore.features.experiments.online.arms import Arm
from evalcore.features.experiments.result import Experiment, Row, with_interval
from evalcore.features.health.leaks import leak_checks, leak_states
from evalcore.jobs import Job, Study
from evalcore.metrics.intervals import Estimate
from evalcore.models import MODELS
from evalcore.present.theme import candidate_colours
from evalcore.study.workflow import Workflow

_SCORE, _MODEL = "kernel", "wide-deep"
"""The two that the paper sets beside its online test."""
_TITLES = {_SCORE: "the kernel score", _MODEL: "the retrained network"}
_NOTE = "online arms"
_SPECS = {"conversions": ".2%", "orders": ".4f", "gmv": ",.2f"}

Scores = dict[str, dict[str, Estimate]]
"""Each offline method's score of each candidate."""


@dataclass(frozen=True)
class Online(Workflow[Experiment]):
    """Measure each arm's lift in ``metric`` over the ``control``. The jobs rank the arms' candidates offline."""

    arms: Sequence[Arm]
    control: str | None = None
    metric: str | None = None

    def __post_init__(self) -> None:
        control_of(self.arms, self.control)
        _metric_of(self.arms, self.metric)

    def jobs(self, study: Study) -> list[Job[Any]]:
        plan = plan_of(study)
        names = [name for name in plan.candidates if any(arm.candidate == name for arm in self.arms)]
        if not names or study.log is None:
            return []
        retraining = plan.retrain_jobs([MODELS.named(_MODEL)], names=names)
        return [*leak_checks(study, names), *plan.score_jobs(["recommend"]), *retraining]

    def result(self, study: Study) -> Experiment:
        """Use the offline scores that the study holds just now."""
        return _experiment(
            study, self.arms, control_of(self.arms, self.control), _metric_of(self.arms, self.metric)
        )

    def run(self, study: Study, progress: Progress = silent) -> Experiment:
        """The study keeps the arms, for its Experiments page."""
        self.on(study).finish(progress)
        keep_arms(study, self.arms)
        return self.result(study)


def keep_arms(study: Study, arms: Sequence[Arm] | None) -> None:
    study.set_note(_NOTE, arms and [asdict(arm) for arm in arms])


def kept_arms(study: Study) -> list[Arm]:
    return [Arm(**fields) for fields in study.note(_NOTE) or ()]


def control_of(arms: Sequence[Arm], name: str | None = None) -> Arm:
    if name is None:
        return next((arm for arm in arms if arm.name.casefold() == "control"), arms[0])
    for arm in arms:
        if arm.name == name:
            return arm
    raise InputError(
        f"There is no arm {name!r} to be the control. There are: {listed([arm.name for arm in arms], 9)}."
    )


def _experiment(study: Study, arms: Sequence[Arm], base: Arm, metric: str) -> Experiment:
    scores = _offline_scores(study, arms)
    leaks = leak_states(
        study, [name for name in study.candidates if any(name in one for one in scores.values())]
    )
    leaked, unsure = (
        [name for name in leaks if leaks[name].state == state] for state in ("leaked", "unknown")
    )
    rows = _rows(arms, base, scores, leaked)
    fair = {
        _TITLES[method]: {name: one for name, one in score.items() if name not in leaked}
        for method, score in scores.items()
    }
    parts = [lifts.online_sentence(arms, base, metric), lifts.offline_sentence(arms, metric, fair)]
    parts += [f"Not ranked offline, for having seen the test's answers: {listed(leaked)}."] if leaked else []
    parts += [f"Offline, {listed(unsure)} may have seen the test's answers."] if unsure else []
    rankings = {"rankings": _rankings_table(rows, metric, scores)} if scores else {}
    return Experiment(
        title="Online results",
        sentence=" ".join(filter(None, parts)),
        tables={"online": _lift_table(rows, arms, base), **rankings},
        notes=_notes(study, arms) + [f"{quoted(name)}: {leaks[name].reason}" for name in (*leaked, *unsure)],
        rows=rows,
        plot=partial(_figure, rows, metric, list(study.candidates)),
    )


def _rows(arms: Sequence[Arm], control: Arm, scores: Scores, leaked: Sequence[str]) -> list[Row]:
    """Return a row for each arm and each online metric or offline method, with the arm's rank."""
    measured = [
        (
            arm,
            metric,
            {"per_visitor": lifts.per_visitor(arm, metric), **asdict(lifts.lift(arm, control, metric))},
        )
        for metric in lifts.metrics_of(arms)
        for arm in arms
    ]
    measured += [
        (arm, method, asdict(score[arm.candidate]))
        for method, score in scores.items()
        for arm in arms
        if arm.candidate in score
    ]
    rows: list[Row] = [
        {
            "arm": arm.name,
            "candidate": arm.candidate,
            "metric": metric,
            **values,
            "leaked": arm.candidate in leaked,
        }
        for arm, metric, values in measured
    ]
    for row in rows:
        # A leak flatters an offline score only: the visitors of an online test are new to every arm.
        is_online = "per_visitor" in row
        fair = [one for one in rows if one["metric"] == row["metric"] and (is_online or not one["leaked"])]
        by = "per_visitor" if is_online else "value"
        row["rank"] = 1 + sum(other[by] > row[by] for other in fair) if row in fair else None
        if is_online and row["arm"] == control.name:
            row["low"] = row["high"] = float("nan")
    return rows


def _figure(rows: list[Row], metric: str, candidates: list[str]) -> Figure:
    panels = {metric: f"Online: lift in {lifts.METRIC_WORDS[metric]}"}
    panels |= {method: f"Offline: {title}" for method, title in _TITLES.items()}
    colours = candidate_colours([*candidates, *(row["candidate"] for row in rows)])
    points = [
        row
        | {"name": _marked(row["arm"], row["leaked"]), "panel": panel, "colour": colours[row["candidate"]]}
        for row in rows
        if (panel := panels.get(row["metric"]))
    ]
    return panels_figure(points, lift_panel=panels[metric])


def _metric_of(arms: Sequence[Arm], metric: str | None) -> str:
    held = lifts.metrics_of(arms)
    if metric is not None and metric not in held:
        raise InputError(f"The online results have no {metric!r}. Choose among {', '.join(held)}.")
    return metric or held[0]


def _offline_scores(study: Study, arms: Sequence[Arm]) -> Scores:
    names = {arm.candidate for arm in arms} & study.candidates.keys()
    if not names or study.log is None:
        return {}
    comparison = Compare().result(study)
    scores = {
        method: {
            row.candidate: row.score
            for row in comparison.table("recommend", method)
            if row.candidate in names
        }
        for method in (_SCORE, _MODEL)
    }
    return {method: score for method, score in scores.items() if score}


def _lift_table(rows: list[Row], arms: Sequence[Arm], control: Arm) -> pd.DataFrame:
    table = {"arm": [arm.name for arm in arms], "visitors": [f"{arm.visitors:,.0f}" for arm in arms]}
    for metric in lifts.metrics_of(arms):
        own = [row for row in rows if row["metric"] == metric]
        table[lifts.METRIC_WORDS[metric]] = [format(row["per_visitor"], _SPECS[metric]) for row in own]
        table[f"{metric} lift"] = [
            "control" if row["arm"] == control.name else with_interval(row, "+.1%") for row in own
        ]
    return pd.DataFrame(table)


def _rankings_table(rows: list[Row], metric: str, scores: Scores) -> pd.DataFrame:
    names = {row["arm"]: _marked(row["candidate"], row["leaked"]) for row in rows}
    table = pd.DataFrame({"arm": list(names), "candidate": list(names.values())})
    for each in (metric, *scores):
        own = {row["arm"]: row for row in rows if row["metric"] == each}
        table["online rank" if each == metric else f"{each} rank"] = [
            str(own[name]["rank"] or "") if name in own else "" for name in table["arm"]
        ]
        if each != metric:
            table[f"{each} NDCG"] = [
                with_interval(own[name], ".4f") if name in own else "" for name in table["arm"]
            ]
    return table


def _marked(name: str, leaked: bool) -> str:
    return f"{name} (leaked)" if leaked else name


def _notes(study: Study, arms: Sequence[Arm]) -> list[str]:
    notes = [
        "Lift is per visitor, relative to the control. The 95% intervals assume that "
        "visitors were assigned at random, each once."
    ]
    for metric in lifts.metrics_of(arms):
        if not lifts.has_intervals(arms, metric):
            notes.append(
                f"For an interval on {lifts.METRIC_WORDS[metric]}, add a column {metric}_sd: its standard deviation "
                "over all of an arm's visitors, those who bought nothing included."
            )
    if unmatched := [arm for arm in arms if arm.candidate not in study.candidates]:
        example = f", such as {quoted(next(iter(study.candidates)))}," if study.candidates else ""
        notes.append(
            f"{listed([arm.name for arm in unmatched])}: no offline score. Name the embeddings that an arm "
            f"served{example} in the column candidate."
        )
    if len(unmatched) < len(arms):
        how = f"by the kernel score ({_SCORE}) and by training a small network with item facts ({_MODEL})"
        notes.append(f"Offline scores are NDCG, {how}." if study.log else "The offline rankings need a log.")
    return notes
