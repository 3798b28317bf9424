"""The ten-run picture: where items land in each run, as trained and aligned."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from evalcore.features.stability.drift.tracks import Positions, Track
from evalcore.present.theme import BLUE, FAINT, GREEN, GREY, LEGEND_ABOVE, ORANGE, PINK, RED, escape, themed

ITEM_COLOURS = (RED, BLUE, GREEN, PINK, ORANGE)
_STEPS = 12
_STEP_MILLISECONDS = 130
_PILED = 0.05
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))

Points = NDArray[np.complex128]
"""The plane as complex numbers, in which turning is multiplying."""
Trace = dict[str, Any]


def runs_figure(tracks: Sequence[Track], cloud: Positions, names: pd.Series) -> go.Figure:
    """Draw two panels on one scale. The button turns each run of the left one into its place in the right one."""
    reach = _reach(tracks, cloud)
    styles = _styles(tracks, cloud, names)
    scenes = [_scene(tracks, cloud, done, reach) for done in np.linspace(0, 1, _STEPS + 1)]
    right = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
    data = [style | shape for style, shape in zip(styles, scenes[0], strict=True)]
    data += [style | shape | right for style, shape in zip(styles, scenes[-1], strict=True)]
    layout = {
        **_axes("", (0, 0.48), "right", reach),
        **_axes("2", (0.52, 1), "left", reach),
        "shapes": [_ring(panel, radius * reach) for panel in ("", "2") for radius in (1 / 3, 2 / 3, 1)],
        "updatemenus": [_buttons()],
        "legend": LEGEND_ABOVE | {"x": 0.5, "xanchor": "center", "font": {"size": 16}},
        "height": 500,
        "margin": {"l": 0, "r": 0, "t": 36, "b": 4},
        "dragmode": "pan",
    }
    # Validating a hundred small traces would cost more than the rest of a click; a test does it instead.
    figure = _Animated({"data": data, "layout": layout}, _validate=False)
    figure._steps = [_frame(step, scene) for step, scene in enumerate(scenes)]
    return themed(figure)


class _Animated(go.Figure):
    """This figure holds its frames ready to send, since Plotly checks and copies them even when told not to."""

    _steps: Sequence[Trace] = ()

    def to_dict(self) -> Trace:
        return super().to_dict() | {"frames": list(self._steps)}


def _frame(step: int, scene: Sequence[Trace]) -> Trace:
    packed = [
        trace | {axis: {"dtype": "f4", "bdata": b64encode(trace[axis].tobytes()).decode()} for axis in "xy"}
        for trace in scene
    ]
    return {"name": str(step), "data": packed, "traces": list(range(len(scene)))}


def _styles(tracks: Sequence[Track], cloud: Positions, names: pd.Series) -> list[Trace]:
    """Return what never changes about each trace, in the order of ``_scene``."""
    runs = range(1, len(cloud.raw) + 1)
    quiet = {"hoverinfo": "skip", "showlegend": False}
    under = [{"mode": "markers", "marker": {"size": 3.5, "color": GREY, "opacity": 0.4}, **quiet}]
    over: list[Trace] = []
    for track, colour in zip(tracks, ITEM_COLOURS, strict=False):
        place = int(track.item.places[0])
        name = escape(names.iloc[place])
        item = {"legendgroup": str(place), "showlegend": False, "hoverinfo": "text"}
        under += [
            item | quiet | {"mode": "lines", "line": {"color": _faded(colour, 0.7), "width": 1.5, "dash": "dot"}}
            | {"fill": "toself", "fillcolor": _faded(colour, 0.07)},
            item | quiet | {"mode": "lines", "line": {"color": _faded(colour, 0.35), "width": 1.2}},
        ]  # fmt: skip
        size, digits = 22 if len(tracks) < 3 else 18, {"color": "white", "size": 12, "weight": 600}
        dot = {"size": size, "color": colour, "line": {"color": "white", "width": 1.2}}
        named = {"name": name, "showlegend": True, "hovertext": [f"{name}<br>run {run}" for run in runs]}
        over.append(item | {"mode": "markers+text", "marker": dot, "textfont": digits} | named)
    title = {"mode": "text", "textposition": "top center", "textfont": {"size": 17}, "cliponaxis": False}
    return [{"type": "scatter"} | style for style in (*under, *over, title | quiet)]


def _scene(tracks: Sequence[Track], cloud: Positions, done: float, reach: float) -> list[Trace]:
    """Return every trace's points when the alignment is ``done``, from 0 to 1."""
    others = _at(cloud, done)
    under, over = [_xy(np.where(abs(others) <= reach, others, np.nan))], []
    for track in tracks:
        dots = _at(track.item, done)
        spokes = np.column_stack([np.zeros_like(dots), dots])
        under += [_xy(_ellipse(dots)), _xy(spokes)]
        over.append(_xy(dots) | {"text": _run_numbers(dots, reach)})
    title = "<b>Turning each run…</b><br> "
    if done in (0, 1):
        variance = np.mean([track.aligned_variance if done else track.raw_variance for track in tracks])
        what = "variance" if len(tracks) == 1 else "mean variance"
        title = f"<b>{'After alignment' if done else 'As trained'}</b><br>{what} across runs: {variance:.3g}"
    return [*under, *over, _xy(np.array([1.04j * reach])) | {"text": [title]}]


def _at(positions: Positions, done: float) -> Points:
    """Points move along arcs, so that a rotation looks like one."""
    raw, aligned = (each.reshape(-1, 2) @ np.array([1, 1j]) for each in (positions.raw, positions.aligned))
    eased = done * done * (3 - 2 * done)
    turn = np.angle(np.exp(1j * (np.angle(aligned) - np.angle(raw))))
    return ((1 - eased) * abs(raw) + eased * abs(aligned)) * np.exp(1j * (np.angle(raw) + eased * turn))


def _ellipse(dots: Points) -> Points:
    """Return the outline that lies two standard deviations from the mean."""
    variances, axes = np.linalg.eigh(np.cov(dots.real, dots.imag))
    x, y = axes * 2 * np.sqrt(np.maximum(variances, 0)) @ axes.T @ np.array([_CIRCLE.real, _CIRCLE.imag])
    return dots.mean() + x + 1j * y


def _reach(tracks: Sequence[Track], cloud: Positions) -> float:
    """Return a radius that holds the items and their ellipses, and as much else as leaves them large."""
    dots = [_at(track.item, done) for track in tracks for done in (0, 1)]
    farthest = max(max(abs(each).max() * 1.1, abs(_ellipse(each)).max()) for each in dots)
    return float(np.clip(np.quantile(abs(_at(cloud, 1)), 0.95), farthest, 1.6 * farthest)) or 1.0


def _xy(points: Points) -> Trace:
    return {"x": points.real.ravel().astype(np.float32), "y": points.imag.ravel().astype(np.float32)}


def _run_numbers(dots: Points, reach: float) -> list[str]:
    """The numbers are blank where the dots lie on one another, since they could not be read."""
    piled = dots.std() < _PILED * reach
    return ["" if piled else str(run + 1) for run in range(len(dots))]


def _axes(panel: str, domain: tuple[float, float], toward: str, reach: float) -> Trace:
    axis = {"visible": False, "constrain": "domain"}
    across = {"range": [-1.02 * reach, 1.02 * reach], "domain": domain, "constraintoward": toward}
    # The room above the circle is the title's.
    up = {"range": [-1.02 * reach, 1.3 * reach], "scaleanchor": f"x{panel}", "constraintoward": "top"}
    return {
        f"xaxis{panel}": axis | across | {"anchor": f"y{panel}"},
        f"yaxis{panel}": axis | up | {"anchor": f"x{panel}"},
    }


def _ring(panel: str, radius: float) -> Trace:
    corners = {"x0": -radius, "y0": -radius, "x1": radius, "y1": radius}
    look = {"type": "circle", "layer": "below", "line": {"color": FAINT, "width": 1}}
    return corners | look | {"xref": f"x{panel}", "yref": f"y{panel}"}


def _buttons() -> Trace:
    pace = {
        "mode": "immediate",
        "frame": {"duration": _STEP_MILLISECONDS, "redraw": False},
        "transition": {"duration": _STEP_MILLISECONDS, "easing": "linear"},
    }
    steps = [str(step) for step in range(_STEPS + 1)]
    return {
        "type": "buttons",
        "direction": "right",
        "showactive": False,
        "x": 0.5,
        "xanchor": "center",
        "y": 0,
        "yanchor": "bottom",
        # Plotly lights a hovered button in near-white whatever the page, so the text must stay dark.
        "bgcolor": "#E8EAEE",
        "bordercolor": FAINT,
        "font": {"color": "#262730", "size": 14},
        "buttons": [
            {"label": "▶ Align the runs", "method": "animate", "args": [steps, pace]},
            {"label": "Undo", "method": "animate", "args": [steps[::-1], pace]},
        ],
    }


def _faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
