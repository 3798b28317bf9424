"""The plots behind health findings, and the coverage of all candidates."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.figures.theme import BLUE, GREEN, GREY, ORANGE, escape, themed
from evalcore.health import Health

_HEIGHT = 280
_BARS = {
    "dead_dimensions": ("Dimension", "Range, as a share of the widest"),
    "effective_rank": ("Direction, strongest first", "Share of the spread"),
    "hubs": ("The most frequent neighbours", "Share of top-ten lists"),
}


def plotted_checks(health: Health) -> list[str]:
    """The checks that have a plot, worst finding first."""
    plotted = {*health.series, *(["shuffled"] if len(health.relatedness) else [])}
    return [finding.check for finding in health.findings if finding.check in plotted]


def check_figure(health: Health, check: str) -> go.Figure:
    if check == "shuffled":
        return _relatedness(health.relatedness)
    values = health.series[check]
    if check == "norms":
        line = go.Scatter(x=np.linspace(0, 1, len(values)), y=values, line_color=BLUE, name="")
        is_wide = values[-1] > 30 * values[0]
        scale = {"type": "log", "dtick": 1} if is_wide else {"rangemode": "tozero"}
        return _framed(
            line,
            {"title": "Share of vectors that are shorter", "tickformat": ".0%"},
            {"title": "Norm", **scale},
        )
    if check == "popularity":
        dots = go.Scatter(
            x=values[0], y=values[1], mode="markers", marker={"color": BLUE, "opacity": 0.5}, name=""
        )
        return _framed(dots, {"title": "Events of the item", "type": "log", "dtick": "D2"}, {"title": "Norm"})
    across, up = _BARS[check]
    bars = go.Bar(x=np.arange(1, len(values) + 1), y=values, marker={"color": BLUE, "line_width": 0}, name="")
    return _framed(bars, {"title": across, "tickformat": "d"}, {"title": up, "tickformat": ".1~%"})


def coverage_figure(shares: pd.DataFrame) -> go.Figure:
    """``shares`` has a row for each candidate and a column for each thing that vectors can cover."""
    places = np.arange(len(shares))
    names = [escape(name) for name in shares.index]
    figure = go.Figure(
        [
            go.Bar(
                x=places,
                y=shares[column],
                name=str(column).capitalize(),
                marker_color=colour,
                hovertext=names,
                hovertemplate="%{hovertext}: %{y:.1%}",
            )
            for column, colour in zip(shares.columns, (BLUE, ORANGE, GREEN), strict=False)
        ]
    )
    # With one or two candidates, bars that filled the page would look like a wall.
    margin = max(0.5, (6 - len(shares)) / 2)
    return themed(
        figure,
        height=_HEIGHT,
        xaxis={"tickvals": places, "ticktext": names, "range": [-margin, len(shares) - 1 + margin]},
        yaxis={"title": "Share that has a vector", "tickformat": ".0%", "range": [0, 1.02]},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        showlegend=True,
        bargap=0.35,
    )


def _relatedness(results: pd.DataFrame) -> go.Figure:
    names = [f"Items that {pairs}" for pairs in results["pairs"]]
    given = go.Scatter(
        x=results["closer"], y=names, mode="markers", marker={"color": BLUE, "size": 13}, name="These vectors"
    )
    shuffled = go.Scatter(
        x=results["shuffled"],
        y=names,
        mode="markers",
        marker={"color": GREY, "size": 8, "symbol": "diamond"},
        error_x={"array": 2 * results["spread"], "color": GREY},
        name="Shuffled (95% range)",
    )
    across = {
        "title": "Pairs that are closer than unrelated items",
        "tickformat": ".0%",
        "range": [0.35, 1.02],
    }
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    return themed(go.Figure([given, shuffled]), height=_HEIGHT, xaxis=across, legend=legend)


def _framed(trace: go.Scatter | go.Bar, across: dict[str, object], up: dict[str, object]) -> go.Figure:
    return themed(go.Figure(trace), height=_HEIGHT, xaxis=across, yaxis=up, margin_t=10)
