"""The button that downloads the report of what a page shows."""

import streamlit as st

from evalcore import Comparison
from evalcore.features.compare.sections import Focus


def report_button(comparison: Comparison, focus: Focus) -> None:
    def report() -> str:
        from evalcore.features.report.report import report_of

        return report_of(comparison, focus)

    explanation = "This view as one HTML file that works offline. Its first page is a slide."
    st.download_button(
        "Report",
        report,
        "report.html",
        "text/html",
        help=explanation,
        on_click="ignore",
        icon=":material/download:",
    )
