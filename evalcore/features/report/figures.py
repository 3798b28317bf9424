"""Three small pictures: runs differ, most of that is rotation, and a score can choose without retraining."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import Colours, label_of
from evalcore.features.stability.drift.tracks import Positions
from evalcore.present.theme import BLUE, FAINT, GREY, dots, themed
from evalcore.verdict.rows import ResultRow

_BARE = {"showticklabels": False, "showgrid": False, "zeroline": False, "showline": True, "fixedrange": True}


def landing_figures(item: Positions, others: Positions) -> tuple[go.Figure, go.Figure]:
    """One item in every run, as trained and aligned, on one scale. Behind it are other items of the first run."""
    cloud = others.aligned[0].round(4)
    across, up = cloud.T.tolist()
    everything = np.vstack([cloud, item.raw[:, 0], item.aligned[:, 0]])
    margin = 0.08 * np.ptp(everything, axis=0)
    x, y = np.column_stack([everything.min(axis=0) - margin, everything.max(axis=0) + margin]).tolist()

    def figure(points: np.ndarray) -> go.Figure:
        runs = [f"Run {run + 1}" for run in range(len(points))]
        marker = {"size": 13, "color": BLUE, "opacity": 0.85, "line": {"width": 1, "color": "white"}}
        traces = [
            go.Scatter(x=across, y=up, mode="markers", marker={"size": 5, "color": FAINT}, hoverinfo="skip"),
            dots(points[:, 0].tolist(), points[:, 1].tolist(), runs, marker=marker),
        ]
        return _small(traces, {"range": x}, {"range": y})

    return figure(item.raw[:, 0]), figure(item.aligned[:, 0])


def choosing_figure(
    estimates: Sequence[ResultRow], retrained: Sequence[ResultRow], colours: Colours
) -> go.Figure:
    """Each estimate against its retrained result; before any retraining, the estimates in their order."""
    truth = {row.candidate: row.score.value for row in retrained}
    rows = [row for row in estimates if row.candidate in truth or not truth]
    points = dots(
        [row.score.value for row in rows],
        [truth.get(row.candidate, -place) for place, row in enumerate(rows)],
        list(map(label_of, rows)),
        marker={"size": 13, "color": [colours.get(row.candidate, GREY) for row in rows]},
    )
    return _small([points], {"title": "Estimate"}, {"title": "Retrained" if truth else "Candidates"})


def _small(traces: list[go.Scatter], x: dict[str, Any], y: dict[str, Any]) -> go.Figure:
    layout = {"height": 190, "showlegend": False, "margin": {"t": 5, "b": 5, "l": 5, "r": 5}}
    return themed(go.Figure(traces), xaxis=_BARE | x, yaxis=_BARE | y, **layout)
