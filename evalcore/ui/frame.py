"""The frame around every page: its logo and style, and what it shows when it fails unforeseen."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from evalcore.present.theme import BLUE, GREEN, ORANGE
from evalcore.ui.navigation import link_to
from evalcore.ui.session import current_study, is_visitor
from evalcore.ui.text import explained, show_error

NAME = "Evalcore Workbench"
FAILED = "This page failed"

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
# text through as formulas, so tables offer ours instead. On a phone, a wide chart scrolls sideways. Paired panels
# shrink their words.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-top: 3rem; max-width: 88rem; }
[data-testid="stMain"] h1 { font-size: 2rem; padding-bottom: 0.25rem; }
[data-testid="stMain"] h3 { font-size: 1.35rem; line-height: 1.35; }
[data-testid="stElementToolbarButton"]:has([aria-label="Download as CSV"]) { display: none; }
@media (max-width: 640px) {
[data-testid="stButtonGroup"] button { padding-inline: 0.5rem }
[class*="st-key-wide-"] { overflow-x: auto }
[class*="st-key-wide-"] > * { min-width: 760px }
[class*="st-key-paired-"] :is(.stElementContainer, .stPlotlyChart) { height: 340px !important; flex: none }
[class*="st-key-paired-"] :is(.textpoint text, .legendtext, .annotation-text) { font-size: 11px !important }
}
</style>"""


def set_look() -> None:
    st.set_page_config(page_title=NAME, page_icon=_ICON, layout="wide")
    st.logo(_LOGO, size="large")
    st.html(_STYLE)


@contextmanager
def recovering() -> Iterator[None]:
    """Send the traceback to the server's log, and leave the ways to remove what may have caused it."""
    try:
        yield
    except Exception as error:
        from evalcore.ui.compare.own_results import removal_buttons

        logging.getLogger("evalcore").exception(FAILED)
        cause = "" if is_visitor() else f" ({type(error).__name__}: {error})"
        show_error(
            f"{FAILED}{cause}. Nothing is lost. If it began with something that you added, remove that."
        )
        link_to("data", "Remove a candidate or a file")
        with explained():
            removal_buttons(current_study(), "after-failure")
