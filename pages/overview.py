"""Which embedding should I use, and how sure is that?"""

import streamlit as st

from evalcore.figures.scores import FIELD_READING
from evalcore.metrics.table import metric_named
from evalcore.ui.comparing import (
    correction_control,
    offer_other_task,
    report_button,
    scored,
    show_caveats,
    task_and_metric,
)
from evalcore.ui.comparison_tabs import summary_table
from evalcore.ui.display import cached, show_chart
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.retraining import confirm_button
from evalcore.ui.story import three_steps
from evalcore.ui.text import answer, plain
from evalcore.workflows.compare.workflow import Compare

st.title("Overview")
study = study_with_candidates()
headline = st.container()

controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    task, metric = task_and_metric(study)
    model_slot = st.container(width=160)
    clip = correction_control() if task == "recommend" else None

workflow = Compare(metrics={task: metric}, clip=clip)
comparison = scored(study, task, workflow)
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
    view = comparison.snapshot.key, task, metric, method
    show_chart(cached(view, lambda: comparison.plot(task, metric, method)), "field")
    st.caption(f"{FIELD_READING} {metric_named(metric).meaning}")
    confirm_button(study, workflow, comparison, verdict)
with controls:
    report_button(comparison)

with steps:
    story = three_steps(study, comparison, verdict)

labels = ["How sure is that?", "All scores", *["One item in every run"] * bool(story)]
sure, scores, *runs = st.tabs(labels, key="tab", bind="query-params")
if sure.open:
    with sure:
        st.write(plain(f"{verdict.margin()} {verdict.advice()}"))
        show_caveats(comparison, verdict)
elif scores.open:
    with scores:
        summary_table(comparison, task, metric)
elif story:
    with runs[0]:
        show_chart(story.picture, "runs")
        st.caption(plain(story.caption))
offer_other_task(study)
