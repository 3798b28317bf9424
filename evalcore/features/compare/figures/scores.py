"""Figures of a comparison: the field, kernel against retrain, slices and curves."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from evalcore.domain.wording import counted, duration
from evalcore.metrics.intervals import Estimate
from evalcore.present.theme import GREY, LEGEND_ABOVE, dots, escape, themed
from evalcore.tasks.table import baseline_title, metric_named
from evalcore.tasks.task import RANDOM, is_baseline, is_random
from evalcore.verdict.rows import ResultRow

Colours = Mapping[str, str]

_LONGEST_LABEL = 36
_WHISKER = "rgba(138,143,152,0.7)"
_RULE = {"line": {"color": GREY, "dash": "dash", "width": 1.5}, "layer": "below"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "star")


def field_figure(
    rows: Sequence[ResultRow], colours: Colours, how: str, estimated: Sequence[ResultRow] = ()
) -> go.Figure:
    """Every score with its interval. Those who could still be the best are filled, and ``estimated`` ones crossed."""

    def symbol(row: ResultRow) -> str:
        if row in estimated:
            return "x-thin"
        return "diamond" if is_baseline(row.candidate) else "circle" if row.contender else "circle-open"

    shades = [GREY if row.leaked or row in estimated else colours.get(row.candidate, GREY) for row in rows]
    points = dots(
        [row.score.value for row in rows],
        list(range(len(rows))),
        list(map(described, rows)),
        error_x=whiskers([row.score for row in rows], 2),
        marker={"size": 12, "color": shades, "symbol": list(map(symbol, rows))},
        marker_line={"width": 2.5, "color": shades},
    )
    figure = go.Figure(points)
    if best_baseline := next((row for row in rows if is_baseline(row.candidate)), None):
        figure.add_vline(best_baseline.score.value, **_RULE)
    axis = {"title": _axis_title(rows[0], how), "showgrid": True, "zeroline": False}
    return themed(figure, height=120 + 27 * len(rows), xaxis=axis, yaxis=name_axis(rows))


def agreement_figure(
    kernel_rows: Sequence[ResultRow],
    retrain_rows: Sequence[ResultRow],
    colours: Colours,
    score: str,
    model: str,
) -> go.Figure:
    """One point for each candidate that has both scores.

    The baseline that needs no vectors is a line. Close rivals leave no room for names, so a point carries its place
    by the retrain score, as in the legend.
    """
    # A leaked score would squeeze the fair ones into a corner, and the agreement leaves it out too.
    cheap = {row.candidate: row for row in kernel_rows if not row.leaked}
    trivial = [row for row in retrain_rows if is_baseline(row.candidate) and not is_random(row.candidate)]
    # Random vectors of every width would crowd the picture.
    retrain_rows = [row for row in retrain_rows if not is_random(row.candidate) or row.candidate == RANDOM]
    pairs = [
        (cheap[row.candidate], row) for row in retrain_rows if row.candidate in cheap and row not in trivial
    ]
    xs, ys = [x.score for x, _ in pairs], [y.score for _, y in pairs]
    intervals = dots(
        [x.value for x in xs], [y.value for y in ys], [], error_x=whiskers(xs), error_y=whiskers(ys)
    ).update(mode="none", showlegend=False, hoverinfo="skip", hovertemplate=None)
    points = []
    for place, (x, y) in enumerate(pairs, 1):
        number = "" if is_baseline(y.candidate) else str(place)
        shape = {"size": 20} if number else {"size": 12, "symbol": "diamond"}
        point = dots(
            [x.score.value],
            [y.score.value],
            [f"{described(y)}<br>{escape(score)}: {x.score:.4f}, {duration(x.seconds)}"],
            name=f"{number}. {label_of(y)}" if number else label_of(y),
            mode="markers+text",
            text=[number],
            textfont={"size": 11, "color": "white", "weight": "bold"},
            marker={"color": colours.get(y.candidate, GREY), **shape},
            legendrank=place,
        )
        points.append(point)
    figure = go.Figure([intervals, *reversed(points)])
    for row, side in zip(trivial, cycle(("top left", "top right", "top"))):
        figure.add_hline(row.score.value, annotation_text=label_of(row), annotation_position=side, **_RULE)
    across, up = f"{_axis_title(kernel_rows[0], score)}, no training", _axis_title(retrain_rows[0], model)
    return themed(figure, height=470, xaxis={"title": across, "showgrid": True}, yaxis={"title": up})


def slices_figure(table: pd.DataFrame, title: str, colours: Colours) -> go.Figure:
    """``table`` has slice, candidate, value, low, high and n."""
    sizes = table.groupby("slice", sort=False)["n"].first()
    groups = table.groupby("candidate", sort=False)
    traces = [
        dots(
            part["value"].tolist(),
            (sizes.index.get_indexer(part["slice"]) + 0.7 * ((place + 0.5) / len(groups) - 0.5)).tolist(),
            [
                f"<b>{_label(name)}</b><br>{escape(row.slice)}: {row.value:.4f} ({row.low:.4f} to {row.high:.4f})"
                for row in part.itertuples()
            ],
            name=_label(name),
            error_x=whiskers(list(part.itertuples())),
            marker={"size": 9, "color": colours.get(name, GREY), "symbol": _SYMBOLS[place % len(_SYMBOLS)]},
        )
        for place, (name, part) in enumerate(groups)
    ]
    labels = [f"{short(label)} (n = {size:,})" for label, size in sizes.items()]
    return themed(
        go.Figure(traces),
        height=130 + len(sizes) * (14 + 8 * len(groups)),
        showlegend=True,
        legend=LEGEND_ABOVE,
        xaxis={"title": f"{title}, with its 95% interval", "showgrid": True},
        yaxis=_name_axis(sizes.index) | {"ticktext": labels},
    )


def curves_figure(table: pd.DataFrame, colours: Colours) -> go.Figure:
    """``table`` has candidate, run, seed, epoch, loss and validation_recall. One line for each fit."""
    traces = []
    for name, part in table.groupby("candidate", sort=False):
        fits = [fit for _, fit in part.groupby(["run", "seed"])]
        for column, axis in (("loss", ""), ("validation_recall", "2")):
            x, y = ([value for fit in fits for value in (*fit[key], None)] for key in ("epoch", column))
            line = {"color": colours.get(name, GREY), "width": 1.5}
            style = {"name": _label(name), "legendgroup": _label(name), "showlegend": not axis, "line": line}
            traces.append(go.Scatter(x=x, y=y, mode="lines", xaxis=f"x{axis}", yaxis=f"y{axis}", **style))
    return themed(
        go.Figure(traces),
        height=420,
        xaxis={"title": "Epoch", "domain": [0, 0.44]},
        xaxis2={"title": "Epoch", "domain": [0.56, 1], "anchor": "y2"},
        yaxis={"title": "Training loss"},
        yaxis2={"title": "Validation Recall@10", "anchor": "x2"},
    )


def variety_figure(shares: pd.DataFrame, colours: Colours) -> go.Figure:
    """Draw a panel of bars for each column."""
    figure = go.Figure().set_subplots(1, shares.shape[1], shared_yaxes=True, horizontal_spacing=0.06)
    style = {"orientation": "h", "marker_color": [colours.get(name, GREY) for name in shares.index]}
    for place, column in enumerate(shares, 1):
        figure.add_bar(x=shares[column].tolist(), hoverinfo="x", showlegend=False, row=1, col=place, **style)
        figure.update_xaxes(title=column, tickformat=".0%", range=[0, 1], row=1, col=place)
    return themed(figure, height=120 + 27 * len(shares), yaxis=_name_axis(shares.index))


def periods_figure(table: pd.DataFrame, title: str, colours: Colours) -> go.Figure:
    """``table`` has candidate, period, value, low and high. One line for each candidate."""
    figure = go.Figure().update_xaxes(type="category")
    for place, (name, part) in enumerate(table.groupby("candidate", sort=False)):
        marker = {"size": 9, "color": colours.get(name, GREY), "symbol": _SYMBOLS[place % len(_SYMBOLS)]}
        style = {"name": _label(name), "mode": "lines+markers", "marker": marker}
        figure.add_scatter(
            x=part["period"], y=part["value"], error_y=whiskers(list(part.itertuples())), **style
        )
    return themed(figure, height=380, showlegend=True, legend=LEGEND_ABOVE, yaxis_title=escape(title))


def _axis_title(row: ResultRow, how: str) -> str:
    return escape(f"{how} ({metric_named(row.metric, row.task).title})" if row.metric else how)


def short(text: object) -> str:
    """Cut in the middle, since the names of a sweep differ at the end."""
    text, half = str(text), _LONGEST_LABEL // 2
    return escape(text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}")


def _label(name: str) -> str:
    return baseline_title(name) or short(name)


def label_of(row: ResultRow) -> str:
    return _label(row.candidate) + (" (leaked)" if row.leaked else "")


def name_axis(rows: Sequence[ResultRow]) -> dict[str, Any]:
    return _name_axis([row.candidate for row in rows]) | {"ticktext": list(map(label_of, rows))}


def described(row: ResultRow) -> str:
    return f"<b>{label_of(row)}</b><br>{row.score:.4f}, {counted(row.runs, 'run')}, {duration(row.seconds)}"


def whiskers(estimates: Sequence[Estimate], thickness: float = 1) -> dict[str, Any]:
    above = [each.high - each.value for each in estimates]
    below = [each.value - each.low for each in estimates]
    return {"array": above, "arrayminus": below, "color": _WHISKER, "thickness": thickness, "width": 0}


def _name_axis(names: Sequence[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [_label(name) for name in names]}
    return ticks | {"range": [len(names) - 0.5, -0.5], "showgrid": False, "zeroline": False}
