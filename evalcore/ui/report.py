"""The report's button."""

from evalcore import Comparison
from evalcore.features.compare.sections import Focus
from evalcore.features.report.report import report_of
from evalcore.ui.display import download_button


def report_button(comparison: Comparison, focus: Focus) -> None:
    explanation = "This view as one HTML file that works offline. Its first page is a slide."
    download_button(
        "Report", lambda: report_of(comparison, focus), "report.html", "text/html", help=explanation
    )
