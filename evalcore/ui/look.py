"""The frame around every page."""

import streamlit as st

from evalcore.figures.theme import BLUE, GREEN, ORANGE

# Without an icon of its own, the tab would fetch each page's icon from Google.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    f'<circle cx="16" cy="8" r="7" fill="{BLUE}"/><circle cx="8" cy="23" r="7" fill="{ORANGE}"/>'
    f'<circle cx="24" cy="23" r="7" fill="{GREEN}"/></svg>'
)

# The answer and its figure should fit on a laptop's first screen. Streamlit's own CSV download lets
# text through as formulas, so tables offer ours instead.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-top: 3rem; }
[data-testid="stMain"] h1 { font-size: 2rem; padding-bottom: 0.25rem; }
[data-testid="stMain"] h3 { font-size: 1.35rem; line-height: 1.35; }
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
</style>"""


def set_look() -> None:
    st.set_page_config(page_title="Evalcore Workbench", page_icon=_ICON, layout="wide")
    st.html(_STYLE)
