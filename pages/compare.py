"""Do kernel and retrain scores agree, and what did each cost?"""

from typing import Any

import streamlit as st

from evalcore.compare.words import METRIC_MEANINGS, counted, duration
from evalcore.figures.scores import FIELD_READING
from evalcore.kernel import DEFAULT_ALPHA, KERNEL_METHODS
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

st.title("Compare")
study = study_with_candidates()
headline = st.container()

with st.container(horizontal=True, vertical_alignment="bottom"):
    task, metric = task_and_metric(study)
    kernel = st.selectbox(
        "Kernel score",
        KERNEL_METHODS,
        key="kernel",
        bind="query-params",
        help="A kernel score needs no training. **kernel** is built to predict retraining; **kernel-paper** is "
        "the score of Xu and Yang (2023).",
        width=150,
    )
    model_slot = st.container(width=140)
    alpha, clip = DEFAULT_ALPHA, None
    if task == "recommend":
        alpha = alpha_control()
        with st.popover("Advanced"):
            clip = correction_control()

comparison, gathering = scored(study, task, metric, alpha, clip)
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
    retrain_panel(study, comparison, gathering, task, metric)
    show_chart(comparison.plot(task, metric, kernel), "field")
    st.caption(f"{FIELD_READING} {METRIC_MEANINGS[metric]}")
else:
    with headline:
        answer(agreement.sentence())
    view = gathering.key, task, metric, model, kernel
    show_chart(cached(view, lambda: comparison.plot_agreement(task, metric, model, kernel)), "agreement")
    st.caption(
        f"Points that rise from left to right agree. Bars are 95% intervals. {METRIC_MEANINGS[metric]}"
    )
    for column, (label, value, detail) in zip(st.columns(3), agreement.figures(), strict=True):
        with column.container(gap=None):
            st.metric(label, value)
            st.caption(plain(detail))
    if warnings := agreement.warnings():
        st.warning(" ".join(warnings), icon=":material/warning:")
    retrain_panel(study, comparison, gathering, task, metric)

method = model or kernel
own_tab = "Training curves" if task == "recommend" else "Confusions"
scores, slices, own, uncertainty, protocol = st.tabs(
    ["Scores", "Slices", own_tab, "Uncertainty", "Protocol"], key="tab", bind="query-params"
)
if scores.open:
    with scores:
        tabs.scores_tab(comparison, gathering, task, metric)
elif slices.open:
    with slices:
        tabs.slices_tab(comparison, gathering, task, metric, method)
elif own.open and task == "recommend":
    with own:
        tabs.curves_tab(comparison, gathering, metric, method)
elif own.open:
    with own:
        tabs.confusions_tab(comparison, gathering, metric, method)
elif uncertainty.open:
    with uncertainty:
        tabs.uncertainty_tab(comparison, verdict)
        show_caveats(comparison, verdict)
else:
    with protocol:
        protocol_form(study, task)
offer_other_task(gathering)
