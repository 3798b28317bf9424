"""A user's own A/B/C test, as a tab of the Experiments page."""

import streamlit as st

from evalcore import Study
from evalcore.features.experiments.online import workflow as online
from evalcore.features.experiments.online.arms import TEMPLATE, read_arms
from evalcore.features.experiments.online.lifts import METRIC_WORDS, metrics_of
from evalcore.features.health.leaks import leak_states
from evalcore.readers import Source
from evalcore.ui import url
from evalcore.ui.display import download_button
from evalcore.ui.experiments.tabs import show_experiment
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.jobs import start_button
from evalcore.ui.navigation import can_change
from evalcore.ui.text import answer, explained

_COLUMNS = (
    "Give one row for each arm: its **visitors**, and any of **conversions** (visitors who ordered), **orders** and "
    "**gmv** (the value sold). **candidate** names the embeddings that the arm served. For intervals on orders and "
    "GMV, add their standard deviations per visitor, **orders_sd** and **gmv_sd**."
)


def online_tab(study: Study) -> None:
    if not (arms := online.kept_arms(study)):
        answer("Did the offline scores pick your online test's winner? Upload its results to see.")
        can_change(study)
        _upload(study)
        return
    headline, names = st.container(), [arm.name for arm in arms]
    with st.container(horizontal=True):
        control = url.select("Control", "control", names, online.control_of(arms).name, width=220)
        metrics = {name: METRIC_WORDS[name] for name in metrics_of(arms)}
        metric = url.select("Online metric", "online", metrics, width=220)
    workflow = online.Online(arms, control, metric)
    if work := workflow.on(study):
        how = "By the kernel score, and by training a small network."
        start_button(work, "Rank the arms offline", "offline", help=how)
        served = leak_states(study, study.candidates.keys() & {arm.candidate for arm in arms})
        question_panel(study, sorted(name for name in served if served[name].state == "unknown"), False)
    show_experiment(workflow.result(study), headline)
    if study.read_only:
        return
    with st.expander("Replace or remove these results"):
        _upload(study)
        st.button("Remove the results", on_click=online.keep_arms, args=(study, None))


def _upload(study: Study) -> None:
    st.markdown(_COLUMNS)
    download_button("Template", TEMPLATE, "online-results.csv", "text/csv")
    # A new key empties the uploader, which would otherwise bring removed results back.
    uploads = st.session_state.setdefault("_online_uploads", 0)
    if file := st.file_uploader("Results", key=f"online-file-{uploads}", disabled=study.read_only):
        with explained():
            online.keep_arms(study, read_arms(Source(file.name, file.getvalue())))
            st.session_state["_online_uploads"] += 1
            st.rerun()
