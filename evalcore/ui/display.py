"""Charts and tables, shown the same way on every page."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from evalcore.domain.file_names import file_name
from evalcore.present.spreadsheet import csv_bytes
from evalcore.present.theme import IMAGE_FORMATS, chart_config
from evalcore.ui.session import current_study

T = TypeVar("T")

_IMAGE_FORMAT = "image-format"


def cached(view: tuple[object, ...], make: Callable[[], T]) -> T:
    """Keeps figures and tables out of a click. ``view`` names all that they depend on but the study's inputs."""

    def made() -> T:
        if isinstance(value := make(), go.Figure):
            # Plotly would copy and encode every trace again each time that the figure is sent.
            value.to_dict = cache(value.to_dict)
        return value

    return current_study().memo(repr(view), made)


def show_chart(figure: go.Figure, key: str, **options: Any) -> Any:
    """``options`` go to ``st.plotly_chart``, whose selection is returned."""
    config = chart_config(key, st.session_state.get(_IMAGE_FORMAT, IMAGE_FORMATS[0]))
    return st.plotly_chart(figure, key=key, config=config, **options)


def show_wide_chart(figure: go.Figure, key: str) -> None:
    """Show a chart of many columns, which scrolls sideways on a phone."""
    with st.container(key=f"wide-{key}"):
        show_chart(figure, key)


def show_paired_chart(figure: go.Figure, key: str, **options: Any) -> None:
    """Show two square panels side by side. ``options`` go to ``show_chart``."""
    with st.container(key=f"paired-{key}"):
        show_chart(figure, key, **options)


def image_format_control() -> None:
    """One for all charts, since Plotly gives each a single camera button."""
    st.segmented_control(
        "Save charts as",
        IMAGE_FORMATS,
        default=IMAGE_FORMATS[0],
        required=True,
        format_func=str.upper,
        key=_IMAGE_FORMAT,
        help="Point at a chart, and press the camera in its corner.",
    )


def show_table(frame: pd.DataFrame, name: str, download: pd.DataFrame | None = None, **options: Any) -> Any:
    """A table that downloads as ``name``.csv, a name unique on the page. ``options`` go to Streamlit."""
    shown = st.dataframe(
        frame, **{"hide_index": not any(frame.index.names), "key": f"table-{name}", **options}
    )
    download_button(
        "Download CSV",
        lambda: csv_bytes(frame if download is None else download),
        f"{file_name(name)}.csv",
        "text/csv",
        key=f"csv-{name}",
        type="tertiary",
    )
    return shown


def download_button(label: str, content: Any, file: str, mime: str | None = None, **options: Any) -> None:
    """Offer a file without a rerun. ``content`` may be a function, which is called on the click."""
    st.download_button(label, content, file, mime, on_click="ignore", icon=":material/download:", **options)
