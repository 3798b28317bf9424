"""Do kernel and retrain scores agree, and what did each cost?"""

import streamlit as st

from evalcore.compare.words import METRIC_MEANINGS, counted, duration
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
from evalcore.ui.display import show_chart
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.protocol_form import protocol_form
from evalcore.ui.retraining import retrain_panel
from evalcore.ui.text import answer, plain

st.title("Compare")
study = study_with_candidates()
headline = st.container()

controls = st.container(horizontal=True)
with controls:
    task, metric = task_and_metric(study)
    kernel = st.selectbox(
        "Kernel score",
        KERNEL_METHODS,
        key="kernel",
        bind="query-params",
        help="A kernel score needs no training. **kernel** is built to predict retraining; **kernel-paper** is "
        "the score of Xu and Yang (2023).",
        width=160,
    )
    model_slot = st.container(width=160)
    alpha, clip = (alpha_control(), correction_control()) if task == "recommend" else (DEFAULT_ALPHA, None)

comparison, gathering = scored(study, task, metric, alpha, clip)
models = comparison.models(task)
model = model_slot.selectbox(
    "Retrained model", models, key="model", bind="query-params", placeholder="None yet", disabled=not models
)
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
    show_chart(comparison.plot(task, metric, kernel), "field")
    st.caption(f"{METRIC_MEANINGS[metric]} Filled points could still be the best.")
else:
    with headline:
        answer(agreement.sentence())
    figure, facts = st.columns([3, 1])
    with figure:
        show_chart(comparison.plot_agreement(task, metric, model, kernel), "agreement")
        st.caption(
            f"Points that rise from left to right agree. Bars are 95% intervals. {METRIC_MEANINGS[metric]}"
        )
    with facts:
        for label, value, detail in agreement.figures():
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
        tabs.scores_tab(comparison, task, metric)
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
