"""Do kernel and retrain scores agree, and what did each cost?"""

from typing import Any

import streamlit as st

from evalcore.domain.wording import counted, duration
from evalcore.figures.scores import FIELD_READING
from evalcore.metrics.table import metric_named
from evalcore.scores import DEFAULT_ALPHA, SCORES
from evalcore.ui import comparison_tabs as tabs
from evalcore.ui.comparing import (
    alpha_control,
    correction_control,
    offer_other_task,
    scored,
    show_caveats,
    task_and_metric,
)
from evalcore.ui.display import cached, show_chart
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.protocol_form import protocol_form
from evalcore.ui.retraining import retrain_panel
from evalcore.ui.text import answer, plain
from evalcore.workflows.compare.workflow import Compare

st.title("Compare")
study = study_with_candidates()
headline = st.container()

with st.container(horizontal=True, vertical_alignment="bottom"):
    task, metric = task_and_metric(study)
    kernel = st.selectbox(
        "Kernel score",
        SCORES.names(task),
        key="kernel",
        bind="query-params",
        help="\n\n".join(f"**{score.name}**: {score.summary}" for score in SCORES.of(task)),
        width=150,
    )
    model_slot = st.container(width=140)
    alpha, clip = DEFAULT_ALPHA, None
    if task == "recommend":
        alpha = alpha_control()
        with st.popover("Advanced"):
            clip = correction_control()

workflow = Compare(metrics={task: metric}, alpha=alpha, clip=clip)
comparison = scored(study, task, workflow)
models = comparison.models(task)
# An empty box has no key, or its None would outlive it and stay chosen once there are models.
binding: dict[str, Any] = {"key": "model", "bind": "query-params"} if models else {"disabled": True}
model = model_slot.selectbox("Retrained model", models, placeholder="None yet", **binding)
verdicts = comparison.verdicts_for(task, metric)
verdict = next((each for each in verdicts if each.method == model), verdicts[0])
agreement = comparison.agreement(task, metric, model, kernel)
kernel = kernel if kernel in comparison.methods(task) else verdict.method

if agreement is None:
    rows = [row for row in comparison.table(task, kernel, metric) if row.candidate in comparison.origins]
    with headline:
        answer(
            f"{counted(len(rows), 'candidate')} scored by {kernel} in {duration(sum(row.seconds for row in rows))}. "
            "Whether that agrees with retraining here is not known yet."
        )
    retrain_panel(study, workflow, comparison, task)
    show_chart(comparison.plot(task, metric, kernel), "field")
    st.caption(f"{FIELD_READING} {metric_named(metric).meaning}")
else:
    with headline:
        answer(agreement.sentence())
    view = comparison.snapshot.key, task, metric, model, kernel
    show_chart(cached(view, lambda: comparison.plot_agreement(task, metric, model, kernel)), "agreement")
    st.caption(
        f"Points that rise from left to right agree. Bars are 95% intervals. {metric_named(metric).meaning}"
    )
    for column, (label, value, detail) in zip(st.columns(3), agreement.figures(), strict=True):
        with column.container(gap=None):
            st.metric(label, value)
            st.caption(plain(detail))
    if warnings := agreement.warnings():
        st.warning(" ".join(warnings), icon=":material/warning:")
    retrain_panel(study, workflow, comparison, task)

method = model or kernel
own_tab = "Training curves" if task == "recommend" else "Confusions"
scores, slices, own, uncertainty, protocol = st.tabs(
    ["Scores", "Slices", own_tab, "Uncertainty", "Protocol"], key="tab", bind="query-params"
)
if scores.open:
    with scores:
        tabs.scores_tab(comparison, task, metric)
elif slices.open:
    with slices:
        tabs.slices_tab(comparison, task, metric, method)
elif own.open and task == "recommend":
    with own:
        tabs.curves_tab(comparison, metric, method)
elif own.open:
    with own:
        tabs.confusions_tab(comparison, metric, method)
elif uncertainty.open:
    with uncertainty:
        tabs.uncertainty_tab(comparison, verdict)
        show_caveats(comparison, verdict)
else:
    with protocol:
        protocol_form(study, task)
offer_other_task(study)
