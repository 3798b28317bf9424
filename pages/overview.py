"""Which embedding should I use, and how sure is that?"""

import streamlit as st

from evalcore.features.compare.figures.decision import (
    CROSS_READING,
    DECISION_READING,
    doubt_figure,
    lifts_figure,
)
from evalcore.tasks.recommend.task import RECOMMEND
from evalcore.tasks.table import metric_named
from evalcore.ui import url
from evalcore.ui.compare import view as controls
from evalcore.ui.compare.retraining import confirm_button
from evalcore.ui.compare.scoring import caveat_panel, offer_other_task, report_button, scored, show_notes
from evalcore.ui.compare.shoppers import shopper_tab
from evalcore.ui.compare.story import measured_runs, three_steps
from evalcore.ui.compare.tabs import summary_table
from evalcore.ui.display import cached, show_chart
from evalcore.ui.health.leaks import leak_panel
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.text import answer, plain

st.title("Overview")
study = study_with_candidates()
view = controls.View.of(study)
comparison = scored(study, view)
key, recommends = (comparison.snapshot.key, view), view.task == RECOMMEND.name
brief = comparison.brief(view.task)
verdict = brief.verdict

answer(brief.headline)
how_sure = " ".join([brief.how_sure, *comparison.settings_in_force()]).strip()
lines = [
    plain(f"{brief.in_people} {brief.set_aside}"),
    how_sure and f"**How sure?** {plain(how_sure)}",
    f"**Next:** {plain(brief.next_step)}",
]
st.markdown("  \n".join(filter(None, lines)))
caveat_panel(study, comparison, verdict)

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

# The way out of a leak goes before the chart only where no candidate is left.
above, chart, below = st.container(), st.container(), st.container()
if recommends and verdict.leaked:
    with below if verdict.fair else above:
        leak_panel(study, comparison.snapshot.key)
with chart:
    show_chart(cached(key, lambda: comparison.plot_decision(view.task)), "field")
    if verdict.leaves_some_out:
        st.caption(CROSS_READING)
    if verdict.decision and verdict.decision.challengers:
        show_chart(cached((*key, "lifts"), lambda: lifts_figure(verdict, comparison.colours)), "lifts")

details, steps = st.container(), st.container()
with steps:
    story = measured_runs(study)
    three_steps(study, story, comparison, view)
offer_other_task(study)

offered = {
    "One shopper": recommends,
    "How sure is that?": True,
    "All scores": True,
    "One item in every run": story,
}
with details:
    label, tab = url.tabs([label for label, possible in offered.items() if possible])
with tab:
    if label == "How sure is that?":
        show_chart(cached((*key, "doubt"), lambda: doubt_figure(verdict)), "doubt")
        st.write(plain(f"{brief.what_would_settle_it} {verdict.margin()}"))
        st.caption(f"{DECISION_READING} {metric_named(view.metric, view.task).meaning}")
        with st.expander("All that stands behind it"):
            show_notes(cached((*key, "details"), lambda: comparison.details(view.task)))
    elif label == "One shopper":
        shopper_tab(study, comparison, verdict)
    elif label == "All scores":
        summary_table(comparison, view)
    elif story:
        st.write(plain(f"{story.runs_differ} {story.what_matters}"))
        show_chart(story.picture, "runs")
        st.caption(plain(story.caption))
