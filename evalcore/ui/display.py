"""Charts and tables, shown the same way on every page."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from evalcore.domain.file_names import file_name
from evalcore.present.spreadsheet import csv_bytes
from evalcore.present.theme import IMAGE_FORMATS, chart_config
from evalcore.ui.session import current_study

T = TypeVar("T")

_IMAGE_FORMAT = "image-format"
_LETTER_WIDTH = 7


def cached(view: tuple[object, ...], make: Callable[[], T]) -> T:
    """Return ``make()``, kept until the study's inputs or ``view`` change. None is never kept."""

    def made() -> T:
        if isinstance(value := make(), go.Figure):
            # Plotly would copy and encode every trace again each time that the figure is sent.
            value.to_dict = cache(value.to_dict)
        return value

    return current_study().memo(repr(view), made)


def show_chart(
    figure: go.Figure, key: str, shape: Literal["wide", "paired"] | None = None, **options: Any
) -> None:
    """Draw a figure. On a phone a ``wide`` one scrolls sideways, and a ``paired`` one shrinks its two panels."""
    config = chart_config(key, st.session_state.get(_IMAGE_FORMAT, IMAGE_FORMATS[0]))
    (st.container(key=f"{shape}-{key}") if shape else st).plotly_chart(
        figure, key=key, config=config, **options
    )


def image_format_control() -> None:
    """Offer one format for all charts, since Plotly gives each a single camera button."""
    st.segmented_control(
        "Save charts as",
        IMAGE_FORMATS,
        default=IMAGE_FORMATS[0],
        required=True,
        format_func=str.upper,
        key=_IMAGE_FORMAT,
        help="Point at a chart, and press the camera in its corner.",
    )


def show_table(frame: pd.DataFrame, name: str, download: pd.DataFrame | None = None, **options: Any) -> None:
    """Show a table that downloads as ``name``.csv, a name unique on the page. ``options`` go to Streamlit."""
    # Streamlit sizes a column by its first rows, less any long one, which would cut a name or its mark of a leak.
    options["column_config"] = {
        name: st.column_config.Column(
            width=24 + _LETTER_WIDTH * max(map(len, map(str, {name, *frame[name]})))
        )
        for name in frame.columns.intersection(["candidate", "method", "parent", "arm"])
    } | options.get("column_config", {})
    st.dataframe(frame, **{"hide_index": not any(frame.index.names), "key": f"table-{name}", **options})
    csv_button(frame if download is None else download, name)


def csv_button(frame: pd.DataFrame, name: str) -> None:
    file = f"{file_name(name)}.csv"
    download_button(
        "Download CSV", lambda: csv_bytes(frame), file, "text/csv", key=f"csv-{name}", type="tertiary"
    )


def download_button(label: str, content: Any, file: str, mime: str | None = None, **options: Any) -> None:
    """Offer a file without a rerun. ``content`` may be a function, which is called on the click."""
    st.download_button(label, content, file, mime, on_click="ignore", icon=":material/download:", **options)
