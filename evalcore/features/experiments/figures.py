"""Figures of the experiments: spreads across runs, and scores with intervals side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.metrics.table import MetricTable
from evalcore.present.theme import (
    BLUE,
    GREEN,
    GREY,
    LEGEND_ABOVE,
    ORANGE,
    RED,
    dots,
    error_bars,
    escape,
    themed,
)
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import is_baseline

Records = Sequence[Mapping[str, Any]]

_USES = {
    "refitted": "Refitted on each run",
    "kept": "Kept from another run",
    "aligned": "Kept, and the run aligned",
}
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
_DASHED: dict[str, Any] = {"type": "line", "line": {"color": GREY, "dash": "dash", "width": 1.5}}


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
        go.Figure(bars),
        height=400,
        shapes=[_DASHED | {"xref": "paper", "x0": 0, "x1": 1, "y0": baseline, "y1": baseline}],
        legend=LEGEND_ABOVE,
        xaxis={"tickangle": 0},
        yaxis={"title": f"Score ({metric})", "rangemode": "tozero"},
    )


def spreads_figure(cells: Records, baseline: float, metric: str) -> go.Figure:
    """Plot a point for each run, a row for each pre-training and head, and a panel for each use of the head."""
    import plotly.express as px

    runs = pd.DataFrame(list(cells)).explode("scores").astype({"scores": float})
    figure = px.strip(
        runs.assign(use=runs["use"].map(_USES)),
        x="scores",
        y="pretraining",
        color="head",
        facet_col="use",
        color_discrete_sequence=[BLUE, ORANGE, GREEN],
        hover_data={"scores": ":.3f", "sd": ":.3f"},
        labels={"scores": metric},
    )
    figure.for_each_annotation(lambda title: title.update(text=title.text.removeprefix("use=")))
    figure.update_yaxes(title=None, categoryarray=runs["pretraining"].unique()[::-1])
    return themed(figure, height=470, shapes=[_rule(panel, baseline) for panel in range(len(_USES))])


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
        own, axis = [point for point in points if point["panel"] == panel], _axis(number)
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
            figure.update_layout({name: {"tickformat": "+.1~%"}}, shapes=[_rule(number, 0)])
    rows = {"tickvals": list(range(len(names))), "ticktext": labels, "range": [len(names) - 0.5, -0.5]}
    y_axis = rows | {"showgrid": False, "zeroline": False}
    return themed(figure, height=100 + 36 * len(names), showlegend=False, margin_t=10, yaxis=y_axis)


def _axis(panel: int) -> str:
    return f"x{panel + 1 if panel else ''}"


def _rule(panel: int, at: float) -> dict[str, Any]:
    return _DASHED | {"xref": _axis(panel), "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1}
