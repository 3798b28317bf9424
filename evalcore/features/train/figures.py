"""The figure of freshly trained runs."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from evalcore.domain import Candidate
from evalcore.present.theme import candidate_colours, escape, themed


def lengths_figure(candidates: Sequence[Candidate], all_names: Sequence[str]) -> go.Figure:
    colours = candidate_colours([*all_names, *(candidate.name for candidate in candidates)])
    boxes = []
    for candidate in candidates:
        lengths = [np.linalg.norm(run.vectors, axis=1) for run in candidate.runs]
        marks = np.array([np.quantile(each, [0, 0.25, 0.5, 0.75, 1]) for each in lengths]).T.tolist()
        boxes.append(
            go.Box(
                name=escape(candidate.name),
                x=list(range(1, len(lengths) + 1)),
                marker={"color": colours[candidate.name]},
                **dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), marks, strict=True)),
            )
        )
    # From zero, or the rounding errors of unit vectors would fill the chart.
    up = {"title": "Length of an item's vector", "rangemode": "tozero"}
    return themed(
        go.Figure(boxes), boxmode="group", showlegend=True, xaxis={"title": "Run", "dtick": 1}, yaxis=up
    )
