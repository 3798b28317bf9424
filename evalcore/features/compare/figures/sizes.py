"""The figure of score against size."""

from collections.abc import Collection, Mapping, Sequence

import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import described, whiskers
from evalcore.present.theme import GREY, LEGEND_ABOVE, dots, escape, themed
from evalcore.tasks.table import metric_named
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict

SIZES_READING = (
    "A diamond is a parent, and the dashed line is its score less the margin. A filled circle is shown to stay above "
    "that line. The bars are each score's own 95% interval; the comparison with the parent is paired, and so differs."
)

_LONGEST_LABEL = 24


def sizes_figure(
    verdict: Verdict,
    n_bytes: Mapping[str, int],
    families: Mapping[str, Sequence[str]],
    within: Collection[str],
    margin: float,
    colours: Mapping[str, str],
) -> go.Figure:
    """A colour for each parent and its sizes, and grey for other candidates. Those ``within`` the margin are filled."""
    rows = {row.candidate: row for row in verdict.fair}
    figure, others = go.Figure(), dict(rows)
    for parent, children in families.items():
        if parent not in rows:
            continue
        members, colour = [others.pop(name) for name in (parent, *children)], colours.get(parent, GREY)
        symbols = ["diamond", *("circle" if name in within else "circle-open" for name in children)]
        labels = ["", *(name.removeprefix(parent).strip(" -") for name in children)]
        figure.add_trace(_points(parent, members, n_bytes, labels, symbols, colour))
        figure.add_scatter(
            x=[min(n_bytes[row.candidate] for row in members), n_bytes[parent]],
            y=[rows[parent].score.value * (1 - margin)] * 2,
            mode="lines",
            line={"color": colour, "dash": "dash", "width": 1.5},
            legendgroup=escape(parent),
            showlegend=False,
            hoverinfo="skip",
        )
    if others:
        blank, symbols = [""] * len(others), ["square-open"] * len(others)
        figure.add_trace(_points("Other candidates", list(others.values()), n_bytes, blank, symbols, GREY))
    return themed(
        figure,
        height=420,
        showlegend=True,
        legend=LEGEND_ABOVE,
        xaxis={
            "title": "Bytes per item",
            "type": "log",
            "tickvals": sorted({n_bytes[name] for name in rows}),
            "tickformat": ",d",
        },
        yaxis={
            "title": escape(f"{metric_named(verdict.metric, verdict.task).title} by {verdict.judge.phrase}")
        },
    )


def _points(
    name: str,
    rows: Sequence[ResultRow],
    n_bytes: Mapping[str, int],
    labels: Sequence[str],
    symbols: Sequence[str],
    colour: str,
) -> go.Scatter:
    sizes = [n_bytes[row.candidate] for row in rows]
    # Of two points of one size, the better is labelled above and the other below.
    best = {size: max(row.score.value for row in rows if n_bytes[row.candidate] == size) for size in sizes}
    return dots(
        sizes,
        [row.score.value for row in rows],
        [f"{described(row)}<br>{size:,} bytes an item" for row, size in zip(rows, sizes, strict=True)],
        name=escape(name),
        legendgroup=escape(name),
        error_y=whiskers([row.score for row in rows]),
        mode="markers+text",
        text=[escape(label[:_LONGEST_LABEL]) for label in labels],
        textposition=[
            "top right" if row.score.value == best[size] else "bottom right"
            for row, size in zip(rows, sizes, strict=True)
        ],
        cliponaxis=False,
        marker={"size": 12, "color": colour, "symbol": symbols, "line": {"width": 2, "color": colour}},
    )
