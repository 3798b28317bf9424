"""The picture of a verdict: every candidate's result, and beside it where each could be the best."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from evalcore.figures.scores import Colours, described, field_figure, label_of, name_axis
from evalcore.figures.theme import BLUE, GREY, ORANGE, escape, themed
from evalcore.tasks.task import is_baseline, is_random
from evalcore.tasks.uses import USES
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict

DECISION_READING = (
    "Bars are 95% intervals, and filled points could still be the best. A cross was not retrained and stands at its "
    "estimate. On the right, a star could be the best for that use, and a larger dot is nearer to it."
)
_HOVER = "%{customdata}<extra></extra>"


def decision_figure(
    verdict: Verdict,
    how: str,
    estimates: Sequence[ResultRow],
    uses: Mapping[str, Verdict],
    colours: Colours,
) -> go.Figure:
    """Candidates that the verdict's method has not judged stand at their ``estimates``."""
    absent = [row for row in estimates if not is_baseline(row.candidate) and not verdict.row(row.candidate)]
    baselines = [row for row in verdict.rows if is_baseline(row.candidate)]
    weaker = [row for row in baselines if is_random(row.candidate)][1:]
    rows = [*verdict.candidates, *absent, *(row for row in baselines if row not in weaker)]
    figure = field_figure(rows, colours, how, absent)
    if len(uses) > 1:
        names = [row.candidate for row in rows if not is_baseline(row.candidate)]
        figure.add_traces([_use_column(place, names, each) for place, each in enumerate(uses.values())])
        figure.update_layout(
            showlegend=False,
            height=figure.layout.height + 45,
            xaxis={"domain": [0, 0.66]},
            xaxis2={
                "domain": [0.7, 1],
                "side": "top",
                "range": [-0.5, len(uses) - 0.5],
                "tickvals": list(range(len(uses))),
                "ticktext": [USES[use].title.replace(" ", "<br>", 1) for use in uses],
                "tickfont": {"size": 12},
                "showgrid": False,
                "zeroline": False,
                "fixedrange": True,
            },
        )
    return figure


def lifts_figure(verdict: Verdict, colours: Colours) -> go.Figure:
    """Every other candidate as a percentage over the current one."""
    rows = [row for row in verdict.candidates if verdict.current in row.lifts]
    lifts = [row.lifts[str(verdict.current)] for row in rows]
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
        customdata=[f"<b>{label_of(row)}</b><br>{lift:+.1%}" for row, lift in zip(rows, lifts, strict=True)],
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
        go.Bar(x=[part / total], name=source, orientation="h", marker_color=colour, hovertemplate="%{x:.0%}")
        for (source, part), colour in zip(parts.items(), (BLUE, ORANGE, GREY, "#009E73"), strict=False)
    ]
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    axis = {"tickformat": ".0%", "range": [0, 1]}
    layout = {"barmode": "stack", "showlegend": True, "legend": legend, "yaxis": {"visible": False}}
    return themed(go.Figure(bars), height=120, xaxis=axis, **layout)


def _use_column(place: int, names: Sequence[str], verdict: Verdict) -> go.Scatter:
    rows = [verdict.row(name) for name in names]
    values = [row.score.value for row in verdict.fair] or [0.0]
    low, span = min(values), (max(values) - min(values)) or 1.0
    stars = [name in verdict.contenders for name in names]
    nearness = [(row.score.value - low) / span if row and not row.leaked else 0.0 for row in rows]
    return go.Scatter(
        x=[place] * len(names),
        y=list(range(len(names))),
        xaxis="x2",
        mode="markers",
        marker={
            "symbol": ["star" if star else "circle" for star in stars],
            "size": [
                11 + 6 * near if star else 3 + 8 * near for star, near in zip(stars, nearness, strict=True)
            ],
            "color": [ORANGE if star else GREY for star in stars],
        },
        customdata=[
            f"<b>{label_of(row)}</b><br>{described(row)}" if row else "Not retrained" for row in rows
        ],
        hovertemplate=_HOVER,
    )
