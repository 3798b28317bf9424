"""The picture of a verdict: every candidate's result, and beside it where each could be the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import Colours, described, field_figure, label_of, name_axis
from evalcore.present.theme import BLUE, GREEN, GREY, ORANGE, escape, themed
from evalcore.tasks.task import is_baseline, is_random
from evalcore.tasks.uses import USES
from evalcore.verdict.rows import RUN, RUN_AND_SEED, SAMPLE, SEED, ResultRow
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_lift

DECISION_READING = (
    "Lines are 95% intervals, and filled points could still be the best. A cross was not retrained and stands at its "
    "estimate. Where uses are shown, a bar is a share of that use's best score, and a blue one could be the best."
)
CROSS_READING = "A cross is an estimate: not retrained."
_HOVER = "%{customdata}<extra></extra>"
_LEAST_HEIGHT = 440
_PALE = "rgba(138,143,152,0.4)"
_DOUBTS = {
    SAMPLE: "which cases were tested",
    RUN: "luck in making the vectors",
    SEED: "luck in retraining",
    RUN_AND_SEED: "luck in both trainings",
}


def decision_figure(
    verdict: Verdict,
    estimates: Sequence[ResultRow],
    uses: Mapping[str, Verdict],
    colours: Colours,
) -> go.Figure:
    """Candidates that the verdict's method has not judged stand at their ``estimates``.

    The user's own rankings are cut short, so estimates over all items cannot share their axis.
    """
    estimates = () if verdict.given else estimates
    absent = [row for row in estimates if not is_baseline(row.candidate) and not verdict.row(row.candidate)]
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
    points = go.Scatter(
        x=[lift.value for lift in lifts],
        y=list(range(len(rows))),
        error_x={
            "array": [lift.high - lift.value for lift in lifts],
            "arrayminus": [lift.value - lift.low for lift in lifts],
            "color": GREY,
            "width": 0,
        },
        mode="markers",
        marker={"size": 12, "color": [colours.get(row.candidate, GREY) for row in rows]},
        customdata=[
            f"<b>{label_of(row)}</b><br>{on_lift(lift)}" for row, lift in zip(rows, lifts, strict=True)
        ],
        hovertemplate=_HOVER,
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


def doubt_figure(verdict: Verdict) -> go.Figure:
    """One bar whose parts are the sources of doubt about the lead."""
    parts = verdict.uncertainty()
    total = sum(parts.values()) or 1.0
    bars = [
        go.Bar(
            x=[part / total],
            name=_DOUBTS[source],
            orientation="h",
            marker_color=colour,
            hovertemplate="%{x:.0%}",
        )
        for (source, part), colour in zip(parts.items(), (BLUE, ORANGE, GREY, GREEN), strict=False)
    ]
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    axis = {"title": "Share of the doubt", "tickformat": ".0%", "range": [0, 1]}
    layout = {"barmode": "stack", "showlegend": True, "legend": legend, "yaxis": {"visible": False}}
    return themed(go.Figure(bars), height=150, xaxis=axis, **layout)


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
        customdata=[f"<b>{label_of(row)}</b><br>{described(row)}" for row in rows.values()],
        hovertemplate=_HOVER,
    )
