"""What the features' notebook widgets share."""

from collections.abc import Mapping

import ipywidgets as widgets
from plotly.graph_objects import Figure

from evalcore.present.theme import chart_config

WRAPPING_ROW = {"flex_flow": "row wrap"}


def offer_choices(control: widgets.Dropdown, titles: Mapping[str, str], value: str | None) -> None:
    control.options = [(title, code) for code, title in titles.items()]
    control.value = value


def draw_into(chart: widgets.Output, figure: Figure) -> None:
    """Draw as a cell's output, not as a ``FigureWidget``, which cannot play the runs into line."""
    chart.clear_output(wait=True)
    with chart:
        figure.show(config=chart_config())
