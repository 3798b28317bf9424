"""Charts on a phone. The server cannot know the screen's width, so style sheets adapt them."""

import streamlit as st
from plotly.graph_objects import Figure

from evalcore.ui.display import show_chart

_WIDE = """<style>@media (max-width: 640px) {
[class*="st-key-wide-"] { overflow-x: auto }
[class*="st-key-wide-"] > * { min-width: 760px }
}</style>"""
# Two panels share the width, so their words shrink, and of a map's words only the bold title stays.
# The runs' legend would cover their titles, so it goes below them.
_PAIRED = """<style>@media (max-width: 640px) {
[class*="st-key-paired-"] :is(.stElementContainer, .stPlotlyChart) { height: 340px !important; flex: none }
[class*="st-key-paired-"] :is(.textpoint text, .legendtext, .annotation-text) { font-size: 11px !important }
[class*="st-key-paired-"] .annotation:not(:has([style*="bold"])) { display: none }
.st-key-paired-runs .legend { translate: 0 250px }
}</style>"""


def show_wide_chart(figure: Figure, key: str) -> None:
    """A chart of many columns, which scrolls sideways where its labels would overlap."""
    st.html(_WIDE)
    with st.container(key=f"wide-{key}"):
        show_chart(figure, key)


def show_paired_chart(figure: Figure, key: str, **options: object) -> None:
    """Two square panels side by side. ``options`` go to ``show_chart``."""
    st.html(_PAIRED)
    with st.container(key=f"paired-{key}"):
        show_chart(figure, key, **options)
