"""The ten-run picture: where items land in each run, as trained and aligned."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evalcore.features.stability.drift.tracks import Positions, Track
from evalcore.features.stability.figures.maps import Trace, xy
from evalcore.geometry.moments import Matrix
from evalcore.present.theme import BLUE, FAINT, GREEN, GREY, LEGEND_ABOVE, ORANGE, PINK, RED, escape, themed

ITEM_COLOURS = (RED, BLUE, GREEN, PINK, ORANGE)
_PILED = 0.08
_QUIET = {"hoverinfo": "skip", "showlegend": False}


def runs_figure(tracks: Sequence[Track], cloud: Positions, names: pd.Series) -> go.Figure:
    """Draw two panels on one scale: the runs as trained, and after alignment."""
    reach = _reach(tracks, cloud)
    data = [
        {"type": "scatter", "xaxis": f"x{panel}", "yaxis": f"y{panel}"} | trace
        for panel, aligned in (("", False), ("2", True))
        for trace in _traces(tracks, cloud, names, aligned, reach)
    ]
    layout = {
        **_axes("", (0, 0.49), "right", reach),
        **_axes("2", (0.51, 1), "left", reach),
        "shapes": [_ring(panel, radius * reach) for panel in ("", "2") for radius in (1 / 3, 2 / 3, 1)],
        "annotations": [
            _title("", "As trained", [track.raw_variance for track in tracks], reach),
            _title("2", "After alignment", [track.aligned_variance for track in tracks], reach),
        ],
        "legend": LEGEND_ABOVE | {"font": {"size": 15}, "tracegroupgap": 0},
        "height": 500,
        "margin": {"l": 0, "r": 0, "t": 36, "b": 4},
        # A finger on the picture must still scroll the page.
        "dragmode": False,
    }
    # Validating every trace would cost more than the rest of a click; a test does it instead.
    return themed(go.Figure({"data": data, "layout": layout}, _validate=False))


def _traces(
    tracks: Sequence[Track], cloud: Positions, names: pd.Series, aligned: bool, reach: float
) -> Iterator[Trace]:
    """Yield one panel's traces, from the lowest to the topmost."""
    others = _points(cloud, aligned)
    grey = {"mode": "markers", "marker": {"size": 3.5, "color": GREY, "opacity": 0.4}}
    yield xy(others[np.hypot(*others.T) <= reach]) | _QUIET | grey
    numbered = []
    for track, colour in zip(tracks, ITEM_COLOURS, strict=False):
        dots, name = _points(track.item, aligned), escape(names.iloc[int(track.item.places[0])])
        spokes = np.hstack([np.zeros_like(dots), dots]).reshape(-1, 2)
        line = {"mode": "lines", "line": {"color": colour, "width": 1.2}, "opacity": 0.4, "legendgroup": name}
        yield xy(spokes) | _QUIET | line
        numbered.append(_numbered(dots, name, colour, reach) | {"showlegend": not aligned})
    yield from numbered


def _numbered(dots: Matrix, name: str, colour: str, reach: float) -> Trace:
    """A dot that lies under a later one has no number, since neither could be read. A pile of all says so."""
    runs = [str(run + 1) for run in range(len(dots))]
    near = np.linalg.norm(dots[:, None] - dots, axis=2) < _PILED * reach
    texts = np.where(np.triu(near, 1).any(axis=1), "", [*runs[:-1], "all" if near[-1].all() else runs[-1]])
    return xy(dots) | {
        "name": name,
        "legendgroup": name,
        "mode": "markers+text",
        "marker": {"size": 20, "color": colour, "line": {"color": "white", "width": 1.2}},
        "text": texts.tolist(),
        "textfont": {"color": "white", "size": 12, "weight": 600},
        "hovertext": [f"{name}<br>run {run}" for run in runs],
        "hoverinfo": "text",
    }


def _points(positions: Positions, aligned: bool) -> Matrix:
    return (positions.aligned if aligned else positions.raw).reshape(-1, 2)


def _reach(tracks: Sequence[Track], cloud: Positions) -> float:
    """Return a radius that holds the items, and as much else as leaves them large."""
    dots = [_points(track.item, aligned) for track in tracks for aligned in (False, True)]
    farthest = 1.15 * np.hypot(*np.vstack(dots).T).max()
    most = np.quantile(np.hypot(*_points(cloud, True).T), 0.95)
    return float(np.clip(most, farthest, 1.25 * farthest)) or 1.0


def _axes(panel: str, domain: tuple[float, float], toward: str, reach: float) -> Trace:
    axis = {"visible": False, "constrain": "domain"}
    across = {"range": [-1.02 * reach, 1.02 * reach], "domain": domain, "constraintoward": toward}
    # The room above the circle is the title's.
    up = {"range": [-1.02 * reach, 1.4 * reach], "scaleanchor": f"x{panel}", "constraintoward": "top"}
    return {
        f"xaxis{panel}": axis | across | {"anchor": f"y{panel}"},
        f"yaxis{panel}": axis | up | {"anchor": f"x{panel}"},
    }


def _ring(panel: str, radius: float) -> Trace:
    corners = {"x0": -radius, "y0": -radius, "x1": radius, "y1": radius}
    look = {"type": "circle", "layer": "below", "line": {"color": FAINT, "width": 1}}
    return corners | look | {"xref": f"x{panel}", "yref": f"y{panel}"}


def _title(panel: str, title: str, variances: Sequence[float], reach: float) -> Trace:
    text = f"<b>{title}</b><br>{'mean ' * (len(variances) > 1)}variance: {np.mean(variances):.3g}"
    place = {"x": 0, "y": reach, "xref": f"x{panel}", "yref": f"y{panel}", "yanchor": "bottom"}
    return place | {"text": text, "showarrow": False, "font": {"size": 17}}
