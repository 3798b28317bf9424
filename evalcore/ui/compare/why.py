"""Why the pick, on the Overview: a picture whose slices open their cases, and the offer of a join."""

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.embeddings import Derived
from evalcore.domain.wording import quoted
from evalcore.features.compare.why import why_of
from evalcore.tasks.inputs import LOG
from evalcore.tasks.uses import TWO_TOWER
from evalcore.ui.compare.view import View
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.sections import kept_sections
from evalcore.ui.text import plain
from evalcore.ui.train.deriving import join_button


def why_panel(study: Study, comparison: Comparison, view: View) -> None:
    if not (why := why_of(comparison, view.task)):
        return
    key = comparison.snapshot.key, view, "why"
    (section,) = kept_sections(key, lambda: [why.section()])
    assert section.figure
    st.markdown(f"**Why?** {plain(section.answer)}")
    show_chart(section.figure(), "why", on_select="rerun", selection_mode="points")
    st.caption(plain(" ".join([section.caption, *section.notes, "Click a bar to see its cases."])))
    points = st.session_state.get("why", {}).get("selection", {}).get("points")
    if points and (gap := dict(enumerate(why.drawn)).get(points[0]["point_index"])):
        shown = f"Each one's {why.task.answer} on {quoted(why.label(gap))}"
        st.write(plain(f"{shown}, in cases drawn at random among those where their first runs differ:"))
        cases = cached((*key, gap.by, gap.group), lambda: why.cases(comparison, gap))
        show_table(cases, "cases")
    if why.gaps.each_wins_some and set.isdisjoint(*(_sources(study, name) for name in why.pair)):
        join_button(study, why.pair, view.use, tune=LOG in why.task.inputs and view.use != TWO_TOWER)


def _sources(study: Study, name: str) -> set[str]:
    """A join with its own parent would hold nothing new."""
    run = study.candidates[name].runs[0]
    parents = run.origin.parents if isinstance(run.origin, Derived) else ()
    return {run.digest, *(parent.digest for parent in parents)}
