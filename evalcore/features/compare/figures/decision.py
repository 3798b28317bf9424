"""The picture of a verdict: every candidate's result, and beside it where each could be the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median_high

import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import (
    Colours,
    described,
    field_figure,
    label_of,
    name_axis,
    whiskers,
)
from evalcore.metrics.intervals import Estimate
from evalcore.present.theme import BLUE, GREY, HOVER, dots, escape, themed
from evalcore.tasks.task import is_baseline, is_random
from evalcore.tasks.uses import USES
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_lift

DECISION_READING = (
    "Lines are 95% intervals, and filled points could still be the best. A cross was not retrained and stands at its "
    "rescaled estimate. A bar under a use is a share of that use's best score, and a blue one could be the best."
)
CROSS_READING = "A cross is an estimate: not retrained."
_LEAST_HEIGHT = 440
_PALE = "rgba(138,143,152,0.4)"


def decision_figure(
    verdict: Verdict,
    estimates: Sequence[ResultRow],
    uses: Mapping[str, Verdict],
    colours: Colours,
) -> go.Figure:
    """Candidates that the verdict's method has not judged stand at their ``estimates``, put on its scale."""
    absent = _rescaled(estimates, verdict)
    baselines = [row for row in verdict.rows if is_baseline(row.candidate)]
    weaker = [row for row in baselines if is_random(row.candidate)][1:]
    marked = [replace(row, contender=row.candidate in verdict.starred) for row in verdict.candidates]
    judged = sorted([*marked, *absent], key=lambda row: row.leaked)
    rows = [*judged, *(row for row in baselines if row not in weaker)]
    figure = field_figure(rows, colours, verdict.judge.title, absent)
    height = max(_LEAST_HEIGHT, figure.layout.height + 40)
    if len(uses) < 2:
        return figure.update_layout(height=height)
    names = [row.candidate for row in rows if not is_baseline(row.candidate)]
    figure.add_traces([_use_column(place, names, each) for place, each in enumerate(uses.values())])
    return figure.update_layout(
        showlegend=False,
        barmode="overlay",
        height=height,
        xaxis={"domain": [0, 0.54]},
        xaxis2={
            "domain": [0.58, 1],
            "side": "top",
            "title": {
                "text": f'<span style="color:{BLUE}">■</span> could be best',
                "font": {"size": 13},
                "standoff": 6,
            },
            "range": [-0.5, len(uses) - 0.5],
            "tickvals": list(range(len(uses))),
            "ticktext": [USES[use].title for use in uses],
            "tickfont": {"size": 12},
            "autotickangles": [0, -90],
            "automargin": True,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )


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
    return themed(
        go.Figure(points), height=90 + 27 * len(rows), margin={"t": 10}, xaxis=axis, yaxis=name_axis(rows)
    )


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


def _use_column(place: int, names: Sequence[str], verdict: Verdict) -> go.Bar:
    """A leaked candidate has no bar, since its score means nothing."""
    fair = {row.candidate: row for row in verdict.fair}
    rows = {line: fair[name] for line, name in enumerate(names) if name in fair}
    best = max((row.score.value for row in rows.values()), default=0.0) or 1.0
    return go.Bar(
        x=[0.86 * row.score.value / best for row in rows.values()],
        y=list(rows),
        base=place - 0.43,
        width=0.55,
        orientation="h",
        xaxis="x2",
        marker={"color": [BLUE if row.candidate in verdict.starred else _PALE for row in rows.values()]},
        customdata=list(map(described, rows.values())),
        hovertemplate=HOVER,
    )
