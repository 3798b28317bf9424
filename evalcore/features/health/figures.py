"""The plots behind health findings, and all candidates' findings at a glance."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from evalcore.features.health.checks import LEVELS, Health
from evalcore.present.theme import BLUE, GREY, LEGEND_ABOVE, ORANGE, RED, escape, themed

CHECK_NAMES = {
    "coverage": "Ids match",
    "shuffled": "Rows fit ids",
    "leak": "Test events",
    "not_finite": "Missing values",
    "zero_vectors": "Zero vectors",
    "duplicate_vectors": "Duplicates",
    "norms": "Vector lengths",
    "dead_dimensions": "Dead dimensions",
    "effective_rank": "Directions used",
    "common_direction": "Common direction",
    "two_models": "One model",
    "hubs": "Hubs",
    "popularity": "Popularity",
}
_LEVEL_COLOURS = ("#D5EBE3", "#C5E2F5", ORANGE, RED)
_HEIGHT = 280
_BARS = {
    "dead_dimensions": ("Dimension", "Range, as a share of the widest"),
    "effective_rank": ("Direction, strongest first", "Share of the spread"),
    "hubs": ("The most frequent neighbours", "Share of top-ten lists"),
}


def check_figure(health: Health, check: str) -> go.Figure:
    if check == "shuffled":
        return _relatedness(health.relatedness)
    values = health.series[check]
    if check == "leak":
        return _leak_figure(values)
    if check == "norms":
        line = go.Scatter(x=np.linspace(0, 1, len(values)), y=values, line_color=BLUE, name="")
        is_wide = values[-1] > 30 * values[0]
        scale = {"type": "log", "dtick": 1} if is_wide else {"rangemode": "tozero"}
        return _framed(
            line,
            {"title": "Share of vectors that are shorter", "tickformat": ".0%"},
            {"title": "Length of the vector", **scale},
        )
    if check == "popularity":
        dots = go.Scatter(
            x=values[0], y=values[1], mode="markers", marker={"color": BLUE, "opacity": 0.5}, name=""
        )
        return _framed(
            dots,
            {"title": "Events of the item", "type": "log", "dtick": "D2"},
            {"title": "Length of its vector"},
        )
    across, up = _BARS[check]
    bars = go.Bar(x=np.arange(1, len(values) + 1), y=values, marker={"color": BLUE, "line_width": 0}, name="")
    return _framed(bars, {"title": across, "tickformat": "d"}, {"title": up, "tickformat": ".1~%"})


def _leak_figure(curve: NDArray[np.float32]) -> go.Figure:
    """Plot how well the vectors match users' events, step by step. For honest vectors it drops at the test event."""
    steps, leans, errors = curve
    bars = [
        go.Bar(
            x=steps[side],
            y=leans[side],
            error_y={"array": 2 * errors[side], "color": GREY},
            marker={"color": colour, "line_width": 0},
            name=name,
        )
        for name, colour, side in (("Before the test", BLUE, steps < 0), ("Held out", ORANGE, steps >= 0))
    ]
    across = {"title": "Steps from each user's test event", "dtick": 1}
    return _framed(bars, across, {"title": "Match (95% interval)"}).update_layout(barmode="overlay")


def checks_figure(levels: pd.DataFrame, titles: pd.DataFrame) -> go.Figure:
    """Plot a grid of candidates × checks. Each cell has a sign as well as a colour, and its finding on hover."""
    checks = [check for check in CHECK_NAMES if check in levels]
    levels, titles = levels[checks], titles[checks].fillna("Not checked")
    steps = [((place + edge) / 4, colour) for place, colour in enumerate(_LEVEL_COLOURS) for edge in (0, 1)]
    grid = go.Heatmap(
        z=levels.map(LEVELS.index, na_action="ignore").to_numpy(float),
        text=levels.fillna("").replace("ok", "✓").to_numpy(),
        hovertext=titles.to_numpy(),
        texttemplate="%{text}",
        hovertemplate="%{hovertext}<extra></extra>",
        colorscale=steps,
        zmin=-0.5,
        zmax=3.5,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    bare = {"showgrid": False, "zeroline": False, "fixedrange": True}
    across = [CHECK_NAMES[check].replace(" ", "<br>", 1) for check in checks]
    down = [escape(name if len(name) <= 40 else f"{name[:39]}…") for name in levels.index]
    return themed(
        go.Figure(grid),
        height=60 + 26 * len(levels),
        margin={"t": 50, "r": 12},
        xaxis={
            "tickvals": list(range(len(across))),
            "ticktext": across,
            "side": "top",
            "tickangle": 0,
            "ticklabeloverflow": "allow",
            **bare,
        },
        yaxis={"tickvals": list(range(len(down))), "ticktext": down, "autorange": "reversed", **bare},
    )


def _relatedness(results: pd.DataFrame) -> go.Figure:
    names = ["<br>".join(textwrap.wrap(f"Items that {pairs}", 22)) for pairs in results["pairs"]]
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
        "title": "Pairs closer than unrelated ones",
        "tickformat": ".0%",
        "range": [0.35, 1.02],
    }
    return _framed([given, shuffled], across, {})


def _framed(traces: Any, across: dict[str, Any], up: dict[str, Any]) -> go.Figure:
    return themed(go.Figure(traces), height=_HEIGHT, xaxis=across, yaxis=up, legend=LEGEND_ABOVE, margin_t=10)
