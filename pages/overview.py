"""Which embedding should I use, and how sure is that?"""

import streamlit as st

from evalcore.api.story import choosing_story, runs_story
from evalcore.compare.words import METRIC_MEANINGS
from evalcore.figures.scores import FIELD_READING
from evalcore.ui.comparing import (
    correction_control,
    drawn,
    offer_other_task,
    report_button,
    scored,
    show_caveats,
    task_and_metric,
)
from evalcore.ui.comparison_tabs import summary_table
from evalcore.ui.display import show_chart
from evalcore.ui.navigation import link_to, study_with_candidates
from evalcore.ui.retraining import confirm_button
from evalcore.ui.text import answer, plain

st.title("Overview")
study = study_with_candidates()
headline = st.container()

controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    task, metric = task_and_metric(study)
    model_slot = st.container(width=160)
    clip = correction_control() if task == "recommend" else None

comparison, gathering = scored(study, task, metric, clip=clip)
verdicts = {verdict.method: verdict for verdict in comparison.verdicts_for(task)}
method = model_slot.selectbox(
    "Judged by",
    verdicts,
    key="model",
    bind="query-params",
    help="A model retrained on each candidate's vectors or, until then, the kernel score, which needs no training.",
)
verdict = verdicts[method]
with headline:
    answer(verdict.sentence())

figure, steps = st.columns([3, 2], gap="large")
with figure:
    view = gathering.key, task, metric, method
    show_chart(drawn(view, lambda: comparison.plot(task, metric, method)), "field")
    st.caption(f"{FIELD_READING} {METRIC_MEANINGS[metric]}")
    confirm_button(study, comparison, gathering, verdict)
with controls:
    report_button(comparison, gathering)

with steps:
    story = runs_story(study, list(comparison.origins), wait=False)
    st.markdown("**1. Runs differ**")
    if story is None:
        st.write(
            "Train a candidate twice and its items land elsewhere. It takes several runs of one to see how far."
        )
        link_to(
            "stability" if any(len(runs) > 1 for runs in comparison.origins.values()) else "train",
            "Compare runs",
        )
    else:
        st.write(plain(story.differ))
    st.markdown("**2. What of that matters**")
    st.write(
        plain(story.matters)
        if story
        else "Runs show how much is harmless rotation, and how much real change."
    )
    if story:
        link_to("stability", "Follow one item through the runs")
    st.markdown("**3. Choosing without retraining**")
    st.write(plain(choosing_story(comparison, verdict)))
    link_to("compare", "See kernel against retrain", task=task.title())

sure, runs, scores = st.tabs(
    ["How sure is that?", "One item across runs", "All scores"], key="tab", bind="query-params"
)
if sure.open:
    with sure:
        st.write(plain(f"{verdict.margin()} {verdict.advice()}"))
        show_caveats(comparison, verdict)
elif runs.open and story:
    with runs:
        show_chart(story.figure, "runs")
elif runs.open:
    with runs:
        link_to("stability", "The Stability page works this out")
else:
    with scores:
        summary_table(comparison, task, metric)
offer_other_task(gathering)
