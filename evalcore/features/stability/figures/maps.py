"""One map, or two side by side which zoom together and mark the same items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.colors import get_colorscale

from evalcore.present.theme import BLUE, FAINT, GREY, PALETTE, RED, SEQUENTIAL, escape, themed

Trace = dict[str, Any]
_DIAMOND = {"size": 10, "color": BLUE, "symbol": "diamond", "line": {"color": "white", "width": 1}}
_STAR = _DIAMOND | {"size": 20, "color": RED, "symbol": "star"}


@dataclass(frozen=True, eq=False)
class Panel:
    """``values`` colour the ``points``: labels, or numbers, with NaN for unknown.

    ``found`` holds the rows of ``points`` at which a found item and then its neighbours are marked, by hover text.
    """

    title: str
    points: NDArray[np.float32]
    values: pd.Series | None
    found: pd.Series


def maps_figure(
    panels: Sequence[Panel], hover: NDArray[np.object_], colour: str, selected: NDArray[np.int64]
) -> go.Figure:
    """``hover`` is escaped text for each point. A point's ``customdata`` is its row, whatever trace holds it."""
    logarithmic = colour == "events"
    size = float(np.clip(330 / np.sqrt(len(hover)), 2, 9))
    opacity = np.full(
        len(hover), 0.08 if len(selected) else 0.3 if len(panels[0].found) else 0.75, np.float32
    )
    opacity[selected] = 0.95
    lassoing = {"selected": {"marker": {"opacity": 0.95}}, "unselected": {"marker": {"opacity": 0.1}}}
    data: list[Trace] = []
    for number, panel in enumerate(panels):
        axis = "2" if number else ""
        axes = {"type": "scattergl", "mode": "markers", "xaxis": f"x{axis}", "yaxis": f"y{axis}"}
        for rows, name, paint in _layers(panel.values, len(hover), logarithmic):
            marker = paint | {"size": size, "opacity": opacity[rows] if len(selected) else float(opacity[0])}
            legend = {"name": name, "legendgroup": name, "showlegend": bool(name) and number == 0}
            texts = {"hovertext": hover[rows], "hoverinfo": "text", "customdata": rows.astype(np.int32)}
            data.append(axes | xy(panel.points[rows]) | legend | texts | lassoing | {"marker": marker})
        # The star comes last, so that nothing covers it.
        for marks, marker in ((panel.found.iloc[1:], _DIAMOND), (panel.found.iloc[:1], _STAR)):
            if len(marks):
                texts = {"hovertext": list(marks.index), "hoverinfo": "text", "showlegend": False}
                data.append(axes | xy(panel.points[marks]) | texts | {"marker": marker})
    bare = {"visible": False}
    domains = [(0, 0.49), (0.51, 1)] if len(panels) == 2 else [(0, 1)]
    titles = [_title(panel.title, sum(domain) / 2) for panel, domain in zip(panels, domains, strict=True)]
    layout: Trace = {
        "xaxis": bare | {"domain": domains[0]},
        "yaxis": bare | {"scaleanchor": "x"},
        "annotations": titles,
        "shapes": [_frame(*domain) for domain in domains],
        "coloraxis": _colour_axis(panels, colour, logarithmic),
        "legend": {"orientation": "h", "y": -0.02, "yanchor": "top", "itemsizing": "constant"},
        "dragmode": "lasso",
        "height": 540,
        "margin": {"l": 1, "r": 1, "t": 56, "b": 10},
    }
    if len(panels) == 2:
        layout["xaxis2"] = bare | {"domain": domains[1], "matches": "x", "anchor": "y2"}
        layout["yaxis2"] = bare | {"matches": "y", "anchor": "x2"}
    # Validation would copy every array of 100,000 points; a test validates instead.
    return themed(go.Figure({"data": data, "layout": layout}, _validate=False))


def _layers(
    values: pd.Series | None, n_points: int, logarithmic: bool
) -> list[tuple[NDArray[np.int64], str, Trace]]:
    """Return the rows, legend name and paint of each trace. Grey comes first, to lie underneath."""
    if values is None:
        return [(np.arange(n_points), "", {"color": BLUE})]
    layers: list[tuple[NDArray[np.int64], str, Trace]]
    if values.dtype.kind in "fiu":
        numbers = _scaled(values, logarithmic)
        unknown = np.isnan(numbers)
        paint = {"color": numbers[~unknown], "coloraxis": "coloraxis"}
        layers = [(np.flatnonzero(unknown), "", {"color": GREY}), (np.flatnonzero(~unknown), "", paint)]
    else:
        largest = values.value_counts().index[: len(PALETTE)]
        codes = largest.get_indexer(pd.Index(values))
        layers = [(np.flatnonzero(codes < 0), "Other", {"color": "rgba(138,143,152,0.45)"})]
        layers += [
            (np.flatnonzero(codes == code), escape(label[:28]), {"color": PALETTE[code]})
            for code, label in enumerate(largest)
        ]
    return [layer for layer in layers if len(layer[0])]


def _scaled(values: pd.Series, logarithmic: bool) -> NDArray[np.float32]:
    numbers = values.to_numpy(np.float32)
    return np.log10(np.maximum(numbers, 1)) if logarithmic else numbers


def _colour_axis(panels: Sequence[Panel], colour: str, logarithmic: bool) -> Trace:
    bar: Trace = {
        "title": {"text": colour.replace("_", " ").capitalize()},
        "orientation": "h",
        "y": -0.02,
        "yanchor": "top",
        "len": 0.5,
        "thickness": 12,
    }
    if logarithmic:
        counts = [step * 10**power for power in range(9) for step in (1, 3)]
        bar |= {"tickvals": np.log10(counts).tolist(), "ticktext": [f"{count:,}" for count in counts]}
    axis = {"colorscale": get_colorscale(SEQUENTIAL), "colorbar": bar}
    known = [
        _scaled(panel.values.dropna(), logarithmic)
        for panel in panels
        if panel.values is not None and panel.values.dtype.kind in "fiu" and panel.values.notna().any()
    ]
    if known:
        # A few extreme items must not wash out the rest.
        low, high = np.quantile(np.concatenate(known), [0.01, 0.99]).tolist()
        axis |= {"cmin": low, "cmax": high} if high > low else {}
    return axis


def xy(points: NDArray[np.floating]) -> Trace:
    return {"x": points[:, 0].astype(np.float32), "y": points[:, 1].astype(np.float32)}


def _title(text: str, x: float) -> Trace:
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    return place | {"text": f"<b>{escape(text)}</b>", "showarrow": False, "font": {"size": 16}}


def _frame(left: float, right: float) -> Trace:
    corners = {"x0": left, "x1": right, "y0": 0, "y1": 1, "xref": "paper", "yref": "paper"}
    return corners | {"type": "rect", "line": {"color": FAINT, "width": 1}, "layer": "below"}
