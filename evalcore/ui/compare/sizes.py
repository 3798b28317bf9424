"""The panel that says how small a candidate can get."""

from dataclasses import replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import percent
from evalcore.features.derive.workflow import originals
from evalcore.ui import url
from evalcore.ui.sections import kept_sections, show_section
from evalcore.ui.train.deriving import usual_sizes_button

_MARGINS = (0.01, 0.02, 0.05, 0.1, 0.2)


def sizes_panel(study: Study, comparison: Comparison, task: str, metric: str | None = None) -> None:
    """Score against bytes per item by the verdict's method, the smallest size that will do, and a way to try more."""
    verdict, top = comparison.verdict(task, metric), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        margins = sorted({*_MARGINS, comparison.margin})
        chosen = url.select(
            "A loss that you can accept",
            "loss",
            [percent(margin) for margin in margins],
            percent(comparison.margin),
            help="As a share of the parent's score.",
            width=200,
        )
        margin = next(margin for margin in margins if percent(margin) == chosen)
        if names := [row.candidate for row in verdict.fair if row.candidate in originals(study)]:
            usual_sizes_button(study, st.selectbox("Candidate to shrink", names, key="shrink", width=280))
    view = "sizes", comparison.snapshot.key, task, verdict.method, verdict.metric, margin
    (section,) = kept_sections(view, lambda: comparison.sizes(task, metric, margin).sections())
    with top:
        show_section(replace(section, figure=None, tables=()))
    show_section(replace(section, paragraphs=()), "sizes")
