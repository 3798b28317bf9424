"""What the features' notebook widgets share."""

from collections.abc import Mapping

from plotly.graph_objects import Figure

from evalcore.domain import InputError
from evalcore.present.theme import chart_config

try:
    import ipywidgets as widgets
except ModuleNotFoundError:
    raise InputError("Widgets need an extra. In the project's folder: pip install '.[notebook]'") from None

WRAPPING_ROW = {"flex_flow": "row wrap"}


def offer_choices(control: widgets.Dropdown, titles: Mapping[str, str], value: str | None) -> None:
    control.options = [(title, code) for code, title in titles.items()]
    control.value = value


def draw_into(chart: widgets.Output, figure: Figure) -> None:
    """Draw as a cell's output, not as a ``FigureWidget``, which cannot play the runs into line."""
    chart.clear_output(wait=True)
    with chart:
        figure.show(config=chart_config())
