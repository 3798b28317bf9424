"""The charts of swap tests, of instability and of movement."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.wording import model_words
from evalcore.present.theme import BLUE, GREEN, GREY, RED, error_bars, themed

_BANDS = 10


def swap_figure(swap: Swap, own: str = "Its own run", other: str = "Another run") -> go.Figure:
    bars = [(own, swap.own, BLUE), (other, swap.swapped, RED), (f"{other}, aligned", swap.aligned, GREEN)]
    _, metric, baseline = model_words(swap)
    figure = go.Figure()
    for name, found, colour in bars:
        if found is None:
            continue
        whiskers = error_bars([found.value], found.low, found.high)
        hover = f"{found:.3f}<extra></extra>"
        figure.add_bar(x=[found.value], y=[name], marker_color=colour, error_x=whiskers, hovertemplate=hover)
        words = f"<b>{found.value:.3f}</b>"
        figure.add_annotation(x=found.high, y=name, text=words, xanchor="left", xshift=6, showarrow=False)
    figure.update_traces(orientation="h", width=0.6)
    _mark(figure, swap.baseline.value, f"{baseline}: {swap.baseline.value:.3f}")
    widest = max(swap.baseline.high, *(found.high for _, found, _ in bars if found))
    measure = "Share labelled rightly" if swap.classifies else f"Ranking score ({metric})"
    x_axis = {"title": f"{measure}, with 95% intervals", "range": [0, 1.25 * widest]}
    return themed(figure, height=260, showlegend=False, xaxis=x_axis, yaxis={"autorange": "reversed"})


def matrix_figure(matrix: NDArray[np.float64], measure: str, outlying: Sequence[int]) -> go.Figure:
    """The diagonal is left out: a run always matches itself, which would flatten the colours."""
    names = [f"{run + 1}{' ⚠' * (run in outlying)}" for run in range(len(matrix))]
    cells = go.Heatmap(
        z=np.where(np.eye(len(matrix), dtype=bool), np.nan, matrix),
        x=names,
        y=names,
        # From zero, so that runs which agree look alike instead of having their last digit blown up.
        zmin=0,
        zmax=np.nanmax(matrix[~np.eye(len(matrix), dtype=bool)], initial=0.01),
        colorscale=[[0, "#F2F7FB"], [1, BLUE]],
        showscale=len(matrix) > 12,
        texttemplate="%{z:.2f}" if len(matrix) <= 12 else None,
        hovertemplate=f"Runs %{{x}} and %{{y}}<br>{measure}: %{{z:.3f}}<extra></extra>",
        hoverongaps=False,
        xgap=2,
        ygap=2,
    )
    axis = {"type": "category", "title": "Run", "showgrid": False}
    return themed(go.Figure(cells), height=420, xaxis=axis, yaxis=axis | {"autorange": "reversed"})


def popularity_figure(items: pd.DataFrame) -> go.Figure:
    """Draw the median and the middle half of ``instability``, in bands of ``events``."""
    items = items[items["events"] > 0]
    bands = items.groupby(pd.qcut(items["events"].rank(), _BANDS, duplicates="drop"), observed=True)
    low, median, high = (bands["instability"].quantile(q) for q in (0.25, 0.5, 0.75))
    line = go.Scatter(
        x=bands["events"].median(),
        y=median,
        mode="lines+markers",
        line={"color": BLUE, "width": 3},
        error_y=error_bars(median, low, high),
        hovertemplate="About %{x:,.0f} events: %{y:.2f}<extra></extra>",
    )
    x_axis = {"title": "Training events", "type": "log"}
    y_axis = {"title": "Instability: median and middle half", "rangemode": "tozero"}
    return themed(go.Figure(line), height=420, xaxis=x_axis, yaxis=y_axis)


def movement_figure(change: Change) -> go.Figure:
    """Counts are binned here, so the chart is as light for a million items as for a hundred."""
    edges = np.linspace(0, max(1.0, float(change.movement.max())), 61)
    centres, moved = (edges[1:] + edges[:-1]) / 2, change.moved
    figure = go.Figure()
    for name, chosen, colour in (("Not flagged", ~moved, GREY), ("Moved", moved, RED)):
        counts = np.histogram(change.movement[chosen], edges)[0]
        hover = "%{y:,} items near %{x:.2f}<extra></extra>"
        figure.add_bar(x=centres, y=counts, name=name, marker_color=colour, hovertemplate=hover)
    if change.noise:
        _mark(figure, float(np.median(change.usual)), "run noise", BLUE)
    x_axis = {"title": "Movement after alignment (0 is none, 1 unrelated)"}
    figure.update_layout(barmode="stack", bargap=0.05, legend={"x": 1, "xanchor": "right"})
    return themed(figure, height=300, xaxis=x_axis, yaxis={"title": "Items"})


def _mark(figure: go.Figure, x: float, words: str, colour: str = GREY) -> None:
    figure.add_vline(
        x, line={"color": colour, "dash": "dash"}, annotation_text=words, annotation_position="top"
    )
