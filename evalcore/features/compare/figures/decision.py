"""The picture of a verdict: every candidate's result, and its gain over the current one."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import (
    Colours,
    field_figure,
    label_of,
    name_axis,
    whiskers,
)
from evalcore.metrics.intervals import Estimate
from evalcore.present.theme import GREY, dots, escape, themed
from evalcore.tasks.task import RANDOM, is_baseline, is_random
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_lift

DECISION_READING = (
    "Lines are 95% intervals, and filled points could still be the best. A cross was not retrained and stands at its "
    "rescaled estimate."
)
CROSS_READING = "A cross is an estimate: not retrained."


def decision_figure(verdict: Verdict, estimates: Sequence[ResultRow], colours: Colours) -> go.Figure:
    """Candidates that the verdict's method has not judged stand at their ``estimates``, put on its scale."""
    absent = _rescaled(estimates, verdict)
    baselines = [row for row in verdict.rows if is_baseline(row.candidate)]
    weaker = [row for row in baselines if is_random(row.candidate)][1:]
    marked = [replace(row, contender=row.candidate in verdict.starred) for row in verdict.candidates]
    judged = sorted([*marked, *absent], key=lambda row: row.leaked)
    kept = [row for row in baselines if row not in weaker]
    rows = [*judged, *(replace(row, candidate=RANDOM) if is_random(row.candidate) else row for row in kept)]
    return field_figure(rows, colours, verdict.judge.title, absent)


def lifts_figure(verdict: Verdict, colours: Colours) -> go.Figure:
    """Draw every other candidate's gain over the current one, with the interval that decides."""
    rows = [row for row in verdict.fair if verdict.current in row.lifts]
    lifts = [row.sure_lifts[str(verdict.current)] for row in rows]
    points = dots(
        [lift.value for lift in lifts],
        list(range(len(rows))),
        [f"<b>{label_of(row)}</b><br>{on_lift(lift)}" for row, lift in zip(rows, lifts, strict=True)],
        error_x=whiskers(lifts, 2),
        marker={"size": 12, "color": [colours.get(row.candidate, GREY) for row in rows]},
    )
    axis = {
        "title": f"Over {escape(verdict.current)}",
        "tickformat": "+.0%",
        "rangemode": "tozero",
        "zerolinecolor": GREY,
    }
    return themed(go.Figure(points), height=120 + 27 * len(rows), xaxis=axis, yaxis=name_axis(rows))


def _rescaled(estimates: Sequence[ResultRow], verdict: Verdict) -> list[ResultRow]:
    """As in choosing the pick, one that is not retrained holds up like the median of those that are."""
    scored = {row.candidate: row.score.value for row in estimates}
    ratios = [row.score.value / scored[row.candidate] for row in verdict.fair if scored.get(row.candidate)]
    factor = median_high(ratios or [1.0])
    return [
        replace(row, score=Estimate(factor * score.value, factor * score.low, factor * score.high, score.n))
        for row in estimates
        for score in [row.score]
        if not is_baseline(row.candidate) and not verdict.row(row.candidate)
    ]
