"""The frame around every page."""

import streamlit as st

from evalcore.present.theme import BLUE, GREEN, ORANGE

NAME = "Evalcore Workbench"

# One item, in three runs.
_MARK = (
    f'<circle cx="16" cy="8" r="7" fill="{BLUE}"/><circle cx="8" cy="23" r="7" fill="{ORANGE}"/>'
    f'<circle cx="24" cy="23" r="7" fill="{GREEN}"/>'
)
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} 32" width="{0}" height="32">{1}</svg>'
# Without an icon of its own, the tab would fetch each page's icon from Google.
_ICON = _SVG.format(32, _MARK)
# An image cannot follow the theme, so the name has a blue that reads on both.
_LOGO = _SVG.format(
    210,
    f'{_MARK}<text x="41" y="22" textLength="167" lengthAdjust="spacingAndGlyphs" fill="#1F83C0" '
    f'font-family="system-ui, sans-serif" font-size="17" font-weight="700">{NAME}</text>',
)

# The answer and its figure should fit on a laptop's first screen. Streamlit's own CSV download lets
# text through as formulas, so tables offer ours instead.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-top: 3rem; max-width: 88rem; }
[data-testid="stMain"] h1 { font-size: 2rem; padding-bottom: 0.25rem; }
[data-testid="stMain"] h3 { font-size: 1.35rem; line-height: 1.35; }
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
</style>"""


def set_look() -> None:
    st.set_page_config(page_title=NAME, page_icon=_ICON, layout="wide")
    st.logo(_LOGO, size="large")
    st.html(_STYLE)
