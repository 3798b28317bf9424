"""Which embedding should I use, and how sure is that?"""

import streamlit as st

from evalcore.figures.decision import DECISION_READING, doubt_figure, lifts_figure
from evalcore.metrics.table import metric_named
from evalcore.ui import url
from evalcore.ui import view as controls
from evalcore.ui.comparing import offer_other_task, report_button, scored, show_notes
from evalcore.ui.comparison_tabs import summary_table
from evalcore.ui.display import cached, show_chart
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.retraining import confirm_button
from evalcore.ui.story import three_steps
from evalcore.ui.text import answer, plain
from evalcore.verdict.caveats import grave_caveats

st.title("Overview")
study = study_with_candidates()
view = controls.View.of(study)
comparison = scored(study, view)
verdict, brief = comparison.verdict(view.task), comparison.brief(view.task)

answer(brief.headline)
st.write(plain(f"{brief.in_people} {brief.set_aside}"))
how_sure = " ".join([brief.how_sure, *comparison.settings_in_force()])
st.markdown(f"**How sure?** {plain(how_sure or 'Not at all.')} **Next:** {plain(brief.next_step)}")
if grave := list(grave_caveats(comparison, verdict)):
    more = f" And {len(grave) - 1} more, under “How sure is that?”." if len(grave) > 1 else ""
    st.warning(plain(grave[0] + more), icon=":material/warning:")

with st.container(horizontal=True, vertical_alignment="bottom"):
    controls.use_control(study, view, comparison)
    with st.popover("Options"):
        controls.task_control(study, view)
        controls.metric_control(view)
        judges = [each.method for each in comparison.verdicts_for(view.task)]
        controls.model_control("Judged by", comparison, view.task, judges, verdict.method)
        controls.further_controls(study, view)
    report_button(comparison)
confirm_button(study, view.workflow, comparison, verdict)

show_chart(cached((comparison.snapshot.key, view), lambda: comparison.plot_decision(view.task)), "field")
if verdict.decision:
    show_chart(lifts_figure(verdict, comparison.colours), "lifts")

story = three_steps(study, comparison, verdict)

label, tab = url.tabs(["How sure is that?", "All scores", *(["One item in every run"] if story else [])])
with tab:
    if label == "How sure is that?":
        st.write(plain(f"{verdict.margin()} {brief.what_would_settle_it}"))
        show_chart(cached((comparison.snapshot.key, view, "doubt"), lambda: doubt_figure(verdict)), "doubt")
        st.caption(f"{DECISION_READING} {metric_named(view.metric).meaning}")
        show_notes(comparison.details(view.task))
    elif label == "All scores":
        summary_table(comparison, view)
    elif story:
        show_chart(story.picture, "runs")
        st.caption(plain(story.caption))
offer_other_task(study)
