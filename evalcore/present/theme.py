"""One look for every figure: colour-blind-safe, and legible on a light or a dark page."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

# Okabe and Ito's colours less yellow and black, which vanish on one page or the other; then Paul Tol's.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#999933",
    "#AA4499",
    "#44AA99",
    "#EE6677",
)
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
GREY = "#8A8F98"
FAINT = "rgba(138,143,152,0.25)"
SEQUENTIAL = "Viridis"

_AXIS = {"gridcolor": FAINT, "zerolinecolor": FAINT, "linecolor": FAINT, "automargin": True}
TEMPLATE = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "colorscale": {"sequential": SEQUENTIAL},
        "font": {"family": "'Source Sans', system-ui, sans-serif", "size": 14},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)
HOVER = "%{customdata}<extra></extra>"
LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
IMAGE_FORMATS = ("png", "svg")


def chart_config(name: str = "chart", image_format: str = IMAGE_FORMATS[0]) -> dict[str, Any]:
    """The camera in a chart's corner saves it under this name, at twice its size on screen."""
    return {
        "displaylogo": False,
        "toImageButtonOptions": {"filename": name, "format": image_format, "scale": 2},
    }


def themed(figure: go.Figure, **layout: Any) -> go.Figure:
    """Give a figure the product's look, and any further layout."""
    figure.layout.template = TEMPLATE
    return figure.update_layout(**layout)


def dots(x: Sequence[Any], y: Sequence[Any], hover: Sequence[str], **style: Any) -> go.Scatter:
    """Return points that each show their own text, already escaped, when pointed at."""
    return go.Scatter(x=x, y=y, customdata=hover, hovertemplate=HOVER, **{"mode": "markers", **style})


def bars_figure(names: Sequence[str], counts: Sequence[int], title: str) -> go.Figure:
    bars = go.Bar(x=counts, y=[*map(escape, names)], orientation="h", texttemplate="%{x:,}")
    axes = {"xaxis_title": title, "yaxis": {"autorange": "reversed", "type": "category"}}
    return themed(go.Figure(bars), height=120 + 32 * len(names), **axes)


def error_bars(values: Any, lows: Any, highs: Any) -> dict[str, Any]:
    """Return the whiskers of intervals around these values, for ``error_x`` or ``error_y``."""
    return {
        "array": np.subtract(highs, values),
        "arrayminus": np.subtract(values, lows),
        "color": GREY,
        "width": 0,
    }


def candidate_colours(names: Iterable[str]) -> dict[str, str]:
    """Pass all of a study's candidates, in its order, and each keeps its colour in every figure."""
    names = list(dict.fromkeys(names))
    own = [name for name in names if not name.startswith("baseline:")]
    return dict.fromkeys(names, GREY) | {
        name: PALETTE[place % len(PALETTE)] for place, name in enumerate(own)
    }


def escape(text: object) -> str:
    """Make a user's text safe for Plotly, which renders tags, ``%{...}`` templates and ``$`` formulas."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")
