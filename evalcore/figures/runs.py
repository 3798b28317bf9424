"""The ten-run picture: where items land in each run, as trained and aligned."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from evalcore.figures.theme import BLUE, FAINT, GREEN, GREY, ORANGE, PINK, RED, escape, themed
from evalcore.stability.tracks import Positions, Track

ITEM_COLOURS = (RED, BLUE, GREEN, PINK, ORANGE)
_STEPS = 12
_STEP_MILLISECONDS = 130
_PILED = 0.04
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))

Points = NDArray[np.complex128]
"""The plane as complex numbers, in which turning is multiplying."""
Trace = dict[str, Any]


def runs_figure(tracks: Sequence[Track], cloud: Positions, name_of: Callable[[int], str]) -> go.Figure:
    """Two panels on one scale. The button turns each run of the left one into its place in the right one."""
    reach = _reach(tracks, cloud)
    styles = _styles(tracks, cloud, name_of)
    scenes = [_scene(tracks, cloud, done, reach) for done in np.linspace(0, 1, _STEPS + 1)]
    right = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
    data = [style | shape for style, shape in zip(styles, scenes[0], strict=True)]
    data += [style | shape | right for style, shape in zip(styles, scenes[-1], strict=True)]
    frames = [
        {"name": str(step), "data": scene, "traces": list(range(len(scene)))}
        for step, scene in enumerate(scenes)
    ]
    layout = {
        **_axes("", (0, 0.495), reach),
        **_axes("2", (0.505, 1), reach),
        "shapes": [_ring(panel, radius * reach) for panel in ("", "2") for radius in (1 / 3, 2 / 3, 1)],
        "annotations": [
            _pile_label(track, reach) for track in tracks[:1] if _is_piled(_at(track.item, 1), reach)
        ],
        "updatemenus": [_buttons()],
        "legend": {"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.09, "yanchor": "top"},
        "height": 540,
        "margin": {"l": 0, "r": 0, "t": 56, "b": 80},
        "dragmode": "pan",
    }
    # Validating a hundred small traces would cost more than the rest of a click; a test does it instead.
    return themed(go.Figure({"data": data, "layout": layout, "frames": frames}, _validate=False))


def _styles(tracks: Sequence[Track], cloud: Positions, name_of: Callable[[int], str]) -> list[Trace]:
    """What never changes about each trace, in the order of ``_scene``."""
    runs = range(1, len(cloud.raw) + 1)
    quiet = {"hoverinfo": "skip", "showlegend": False}
    under = [{"mode": "markers", "marker": {"size": 3.5, "color": GREY, "opacity": 0.4}, **quiet}]
    over: list[Trace] = []
    for track, colour in zip(tracks, ITEM_COLOURS, strict=False):
        place = int(track.item.places[0])
        name, companions = escape(name_of(place)), [escape(name_of(each)) for each in track.companions.places]
        item = {"legendgroup": str(place), "showlegend": False, "hoverinfo": "text"}
        under += [
            item | quiet | {"mode": "lines", "line": {"color": _faded(colour, 0.7), "width": 1.5, "dash": "dot"}}
            | {"fill": "toself", "fillcolor": _faded(colour, 0.07)},
            item | quiet | {"mode": "lines", "line": {"color": _faded(colour, 0.35), "width": 1.2}},
            item | {"mode": "markers", "marker": {"symbol": "diamond", "size": 7, "color": _faded(colour, 0.65)}}
            | {"hovertext": [f"{each}<br>a neighbour, in run {run}" for run in runs for each in companions]},
        ]  # fmt: skip
        dot = {
            "size": 22 if len(tracks) < 3 else 18,
            "color": colour,
            "line": {"color": "white", "width": 1.2},
        }
        over.append(
            item
            | {
                "mode": "markers+text",
                "marker": dot,
                "textfont": {"color": "white", "size": 12, "weight": 600},
            }
            | {"name": name, "showlegend": True, "hovertext": [f"{name}<br>run {run}" for run in runs]}
        )
    title = {"mode": "text", "textposition": "top center", "textfont": {"size": 17}, "cliponaxis": False}
    return [{"type": "scatter"} | style for style in (*under, *over, title | quiet)]


def _scene(tracks: Sequence[Track], cloud: Positions, done: float, reach: float) -> list[Trace]:
    """Every trace's points when the alignment is ``done``, from 0 to 1."""
    under, over = [_xy(_at(cloud, done))], []
    for track in tracks:
        dots = _at(track.item, done)
        spokes = np.column_stack([np.zeros_like(dots), dots])
        under += [_xy(_ellipse(dots)), _xy(spokes), _xy(_at(track.companions, done))]
        numbers = ["" if _is_piled(dots, reach) else str(run + 1) for run in range(len(dots))]
        over.append(_xy(dots) | {"text": numbers})
    title = "<b>Turning each run…</b><br> "
    if done in (0, 1):
        variance = np.mean([track.aligned_variance if done else track.raw_variance for track in tracks])
        what = "variance" if len(tracks) == 1 else "mean variance"
        title = f"<b>{'After alignment' if done else 'As trained'}</b><br>{what} across runs: {variance:.3g}"
    return [*under, *over, {"x": [0], "y": [reach * 1.01], "text": [title]}]


def _at(positions: Positions, done: float) -> Points:
    """Points move along arcs, so that a rotation looks like one."""
    raw, aligned = (each.reshape(-1, 2) @ np.array([1, 1j]) for each in (positions.raw, positions.aligned))
    eased = done * done * (3 - 2 * done)
    turn = np.angle(np.exp(1j * (np.angle(aligned) - np.angle(raw))))
    return ((1 - eased) * abs(raw) + eased * abs(aligned)) * np.exp(1j * (np.angle(raw) + eased * turn))


def _ellipse(dots: Points) -> Points:
    """Two standard deviations around the mean."""
    variances, axes = np.linalg.eigh(np.cov(dots.real, dots.imag))
    x, y = axes * 2 * np.sqrt(np.maximum(variances, 0)) @ axes.T @ np.array([_CIRCLE.real, _CIRCLE.imag])
    return dots.mean() + x + 1j * y


def _reach(tracks: Sequence[Track], cloud: Positions) -> float:
    """Far enough for the chosen items and their ellipses; the catalogue's farthest strays may fall outside."""
    dots = [_at(track.item, done) for track in tracks for done in (0, 1)]
    farthest = max(max(abs(each).max() * 1.1, abs(_ellipse(each)).max()) for each in dots)
    return float(max(farthest, np.quantile(abs(_at(cloud, 1)), 0.95))) or 1.0


def _xy(points: Points) -> Trace:
    return {"x": points.real.ravel().astype(np.float32), "y": points.imag.ravel().astype(np.float32)}


def _is_piled(dots: Points, reach: float) -> bool:
    return bool(dots.std() < _PILED * reach)


def _pile_label(track: Track, reach: float) -> Trace:
    centre = _at(track.item, 1).mean()
    side = 1j * centre / abs(centre) if abs(centre) > 1e-6 * reach else 1j
    return {
        "text": f"<b>all {len(track.item.raw)} runs</b>",
        "x": centre.real,
        "y": centre.imag,
        "xref": "x2",
        "yref": "y2",
        "ax": 85 * side.real,
        "ay": -70 * side.imag,
        "standoff": 14,
        "arrowcolor": ITEM_COLOURS[0],
        "font": {"color": ITEM_COLOURS[0], "size": 16},
    }


def _axes(panel: str, domain: tuple[float, float], reach: float) -> Trace:
    axis = {"range": [-1.02 * reach, 1.02 * reach], "visible": False, "constrain": "domain"}
    return {
        f"xaxis{panel}": axis | {"domain": domain, "anchor": f"y{panel}"},
        f"yaxis{panel}": axis | {"anchor": f"x{panel}", "scaleanchor": f"x{panel}"},
    }


def _ring(panel: str, radius: float) -> Trace:
    corners = {"x0": -radius, "y0": -radius, "x1": radius, "y1": radius}
    line = {"color": FAINT, "width": 1}
    return {
        "type": "circle",
        "xref": f"x{panel}",
        "yref": f"y{panel}",
        "layer": "below",
        "line": line,
    } | corners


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
        "x": 0.25,
        "xanchor": "center",
        "y": -0.01,
        "yanchor": "top",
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
