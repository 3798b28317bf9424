"""The picture of where the pick gains on its rival, and where it loses."""

from collections.abc import Mapping

import plotly.graph_objects as go

from evalcore.features.compare.figures.scores import short, whiskers
from evalcore.present.theme import BLUE, FAINT, GREY, HOVER, ORANGE, escape, themed
from evalcore.verdict.slices import Gaps, SliceGap

WHY_READING = (
    "The dashed line is the gap on all cases. A coloured slice lies clearly beyond both that and zero: its 95% "
    "interval allows for the {} tried."
)


def gaps_figure(drawn: Mapping[str, SliceGap], gaps: Gaps, pair: tuple[str, str], measure: str) -> go.Figure:
    """A bar for each of the ``drawn`` slices, in their order. Only the reasons have a colour."""
    gains, reasons = [gap.gain for gap in drawn.values()], gaps.reasons
    bars = go.Bar(
        x=[gain.value for gain in gains],
        orientation="h",
        error_x=whiskers(gains, 2),
        marker_color=[
            FAINT if gap not in reasons else BLUE if gap.gain.value > 0 else ORANGE for gap in drawn.values()
        ],
        customdata=[
            f"{escape(label)}<br>{gap.gain:+.4f}, n = {gap.gain.n:,}" for label, gap in drawn.items()
        ],
        hovertemplate=HOVER,
        unselected={"marker": {"opacity": 0.6}},
    )
    return themed(
        go.Figure(bars).add_vline(gaps.whole.value, line={"color": GREY, "dash": "dash", "width": 1.5}),
        height=120 + 27 * len(drawn),
        xaxis={"title": f"{escape(measure)}: {short(pair[0])} less {short(pair[1])}"},
        yaxis={
            "tickvals": list(range(len(drawn))),
            "ticktext": list(map(short, drawn)),
            "autorange": "reversed",
        },
    )
