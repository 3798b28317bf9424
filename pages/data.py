"""Did my files load, do they fit together, is anything wrong with these vectors?"""

import streamlit as st

from evalcore.features.health.contents import describe_contents
from evalcore.study.example import example_zip
from evalcore.ui import url
from evalcore.ui.data.contents import TABLES, candidates_tab, protocol_tab, tables_tab
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.data.uploading import drop_zone, preview, say_what_was_replaced, waiting_batch
from evalcore.ui.display import download_button
from evalcore.ui.health.findings import checked_up, health_tab, show_checks
from evalcore.ui.navigation import can_change, link_to
from evalcore.ui.session import current_study
from evalcore.ui.stability.pair import has_only_pairs, show_pair
from evalcore.ui.text import answer

st.title("Data")
study = current_study()

if (batch := waiting_batch(study)).entries:
    preview(study, batch)
    drop_zone(study)
    st.stop()

if not study.held():
    answer("This study is empty. One file of embeddings is enough to start.")
    if can_change(study):
        drop_zone(study)
    vectors = "**Embeddings**, an id and a vector for each item, get a health check."
    st.markdown("- " + "\n- ".join([vectors, *(table.invitation for table in TABLES.values())]))
    download_button(
        "Download example files",
        example_zip,
        "example-files.zip",
        help="A made-up shop's log and catalogue, and three candidates, as CSV. Upload the zip as it is.",
    )
    st.stop()

headline = st.container()
say_what_was_replaced(study)
if can_change(study):
    drop_zone(study)
checkup = checked_up(study)
with headline:
    answer(f"{describe_contents(study)} {checkup.sentence if checkup else ''}")
    say_cutoff(study)
if checkup:
    show_checks(study, checkup)
if has_only_pairs(study):
    show_pair(study)

label, tab = url.tabs(["Health", "Candidates", "Log and catalogue", "Protocol"])
with tab:
    if label == "Protocol":
        protocol_tab(study)
    elif label == "Log and catalogue":
        tables_tab(study)
    elif label == "Candidates" or not study.candidates:
        candidates_tab(study, checkup)
    elif checkup:
        health_tab(study, checkup)
        link_to("overview", "See which candidate to use")
    else:
        st.info("The findings appear here once every run has been checked.")
