"""Did my files load, do they fit together, is anything wrong with these vectors?"""

import streamlit as st

from evalcore.ui.health_view import checked_up, health_tab, show_checks
from evalcore.ui.navigation import can_change, link_to
from evalcore.ui.protocol_form import protocol_form
from evalcore.ui.session import current_study
from evalcore.ui.study_contents import candidates_tab, tables_tab
from evalcore.ui.text import answer
from evalcore.ui.uploading import drop_zone, preview, say_what_was_replaced, waiting_batch
from evalcore.workflows.health.checkup import describe_contents

st.title("Data")
study = current_study()

if (batch := waiting_batch(study)).entries:
    preview(study, batch)
    drop_zone(study)
    st.stop()

if not (study.candidates or study.log or study.catalogue):
    answer("This study is empty. One file of embeddings is enough to start.")
    if can_change(study):
        drop_zone(study)
    st.markdown(
        "- **Embeddings**, an id and a vector for each item, get a health check; several runs show their stability.\n"
        "- A **log** of user, item and time scores them on recommending the next item.\n"
        "- A **catalogue** of item, label and title scores them on classifying items."
    )
    st.stop()

headline = st.container()
say_what_was_replaced(study)
if can_change(study):
    drop_zone(study)
checkup = checked_up(study)
with headline:
    answer(f"{describe_contents(study)} {checkup.sentence if checkup else ''}")
if checkup:
    show_checks(study, checkup)

health, candidates, tables, protocol = st.tabs(
    ["Health", "Candidates", "Log and catalogue", "Protocol"],
    key="tab",
    bind="query-params",
    on_change="rerun",
)
if health.open:
    with health:
        if checkup:
            health_tab(study, checkup)
            link_to("overview", "See which candidate to use")
        elif study.candidates:
            st.info("The findings appear here once every run has been checked.")
        else:
            candidates_tab(study, None)
if candidates.open:
    with candidates:
        candidates_tab(study, checkup)
if tables.open:
    with tables:
        tables_tab(study)
if protocol.open:
    with protocol:
        tasks = [
            task
            for task, split in (("recommend", study.log_split()), ("classify", study.label_split()))
            if split
        ]
        if tasks:
            protocol_form(study, st.radio("Task", tasks, horizontal=True, format_func=str.capitalize))
        else:
            st.info(
                "The protocol says how data is split for scoring. It needs a log, or a catalogue with labels."
            )
