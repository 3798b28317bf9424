"""The panel that says how small a candidate can get."""

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import percent
from evalcore.features.compare.figures.sizes import SIZES_READING
from evalcore.features.compare.sizes import sizes_of
from evalcore.features.derive.workflow import originals
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.text import plain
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
    sizes = cached(view, lambda: sizes_of(comparison, task, metric, margin))
    with top:
        for sentence in sizes.sentences() or [str(sizes)]:
            st.markdown(plain(sentence))
    show_chart(cached((*view, "figure"), sizes.plot), "sizes")
    if len(frame := sizes.to_frame()):
        st.caption(SIZES_READING)
        columns = {
            "bytes": st.column_config.NumberColumn("bytes per item", format="localized"),
            "change": st.column_config.NumberColumn("change in score", format="percent"),
            "at_worst": st.column_config.NumberColumn(
                "at worst",
                format="percent",
                help="Allows for trying several sizes, and for the score's error.",
            ),
            "within_margin": f"loses less than {chosen}",
        }
        show_table(frame, "sizes", column_config=columns)
