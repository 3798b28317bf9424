"""A report as one HTML file that needs no network: sections of sentences, figures and tables."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from evalcore.domain.file_names import file_name
from evalcore.present.section import Section, Table
from evalcore.present.spreadsheet import csv_bytes
from evalcore.present.theme import IMAGE_FORMATS, chart_config

_TITLE = "Which embedding to use"


def is_report(path: Path, title: str = _TITLE) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return f"<title>{title}</title>".encode() in head and b"default-src 'none'" in head


def report_html(subtitle: str, slide: Section, sections: Sequence[Section], title: str = _TITLE) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"csv_address": _csv_address, "file_name": file_name, "chart": _chart}
    template = environment.from_string((files(__package__) / "report.html.j2").read_text("utf-8"))
    return template.render(
        title=title,
        subtitle=subtitle,
        slide=slide,
        sections=sections,
        formats=IMAGE_FORMATS,
        plotly=get_plotlyjs(),
    )


def _csv_address(table: Table) -> str:
    return f"data:text/csv;base64,{base64.b64encode(csv_bytes(table.download)).decode()}"


def _chart(figure: go.Figure, number: int) -> str:
    """Plotly writes ``<`` inside its JSON as an escape, so no text in a figure can close the script."""
    config = chart_config() | {"displayModeBar": False}
    return figure.to_html(
        config, auto_play=False, include_plotlyjs=False, full_html=False, div_id=f"figure-{number}"
    )
