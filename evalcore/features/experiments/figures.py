"""Figures of the experiments: each head before and after a rerun, and scores with intervals side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from evalcore.metrics.table import MetricTable
from evalcore.present.theme import (
    BLUE,
    GREEN,
    GREY,
    LEGEND_ABOVE,
    RED,
    dots,
    error_bars,
    escape,
    themed,
)
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import is_baseline

Records = Sequence[Mapping[str, Any]]

_HEAD_WORDS = {
    "inner-product": "<b>Compares<br>items</b><br>inner product",
    "linear": "<b>Reads<br>coordinates</b><br>linear",
    "mlp": "<b>Reads<br>coordinates</b><br>small network",
}
_BARS = {
    "refitted": ("On the vectors it learned from", BLUE),
    "kept": ("On retrained vectors", RED),
    "aligned": ("On those, aligned to the old", GREEN),
}
_LONGEST_NAME = 30


def kept_heads_figure(cells: Records, baseline: float, metric: str) -> go.Figure:
    """Plot each head's score on one pre-training, before and after its vectors are trained again."""
    bars = []
    for use, (name, colour) in _BARS.items():
        own = [cell for cell in cells if cell["use"] == use]
        value, low, high = (np.array([cell[key] for cell in own]) for key in ("value", "low", "high"))
        bars.append(
            go.Bar(
                x=[_HEAD_WORDS[cell["head"]] for cell in own],
                y=value,
                name=name,
                marker_color=colour,
                error_y=error_bars(value, low, high),
                hovertemplate="%{y:.3f}<extra></extra>",
            )
        )
    return themed(
        go.Figure(bars).add_hline(baseline, line={"color": GREY, "dash": "dash", "width": 1.5}),
        height=400,
        legend=LEGEND_ABOVE,
        xaxis={"tickangle": 0},
        yaxis={"title": f"Score ({metric})", "rangemode": "tozero"},
    )


def models_figure(rows: Records, metrics: MetricTable) -> go.Figure:
    """Plot each row's ``model`` and its score, in a panel for each ``metric``."""
    return panels_figure(
        [{**row, "name": row["model"], "panel": metrics.named(row["metric"]).title} for row in rows]
    )


def panels_figure(points: Records, lift_panel: str | None = None) -> go.Figure:
    """Plot each point's ``value``, from ``low`` to ``high``, by ``name`` and ``panel``. It may have a ``colour``."""
    names, panels = (list(dict.fromkeys(point[key] for point in points)) for key in ("name", "panel"))
    labels = [baseline_title(name) or escape(name[:_LONGEST_NAME]) for name in names]
    figure = go.Figure(layout={"grid": {"rows": 1, "columns": len(panels), "xgap": 0.12}})
    for number, panel in enumerate(panels):
        own = [point for point in points if point["panel"] == panel]
        axis = f"x{number + 1 if number else ''}"
        value, low, high = (
            np.array([point[key] for point in own], float) for key in ("value", "low", "high")
        )
        spec = "+.1%" if panel == lift_panel else ".4f"
        hover = [f"{escape(point['name'])}: {point['value']:{spec}}" for point in own]
        colours = [GREY if is_baseline(point["name"]) else point.get("colour", BLUE) for point in own]
        style = {
            "xaxis": axis,
            "error_x": error_bars(value, low, high),
            "marker": {"size": 11, "color": colours},
        }
        figure.add_trace(dots(value.tolist(), [names.index(point["name"]) for point in own], hover, **style))
        name = axis.replace("x", "xaxis")
        figure.layout[name] = {"title": f"<b>{panel}</b>", "showgrid": True, "zeroline": False}
        if panel == lift_panel:
            figure.layout[name].update(
                tickformat="+.1~%", zeroline=True, zerolinecolor=GREY, rangemode="tozero"
            )
    rows = {"tickvals": list(range(len(names))), "ticktext": labels, "range": [len(names) - 0.5, -0.5]}
    y_axis = rows | {"showgrid": False, "zeroline": False}
    return themed(figure, height=100 + 36 * len(names), showlegend=False, margin_t=10, yaxis=y_axis)
