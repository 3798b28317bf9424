"""The way from the demo to a study of one's own."""

import streamlit as st

from evalcore.study.example import example_zip
from evalcore.study.library import create_study
from evalcore.ui import session
from evalcore.ui.navigation import page


def try_own_files_button() -> None:
    if st.button(
        "Try your own files", "own-files", type="primary", icon=":material/upload:", width="stretch"
    ):
        session.switch_to(session.OWN if session.is_visitor() else create_study("My files").folder.name)
        st.switch_page(page("data"))


def example_files_button() -> None:
    st.download_button(
        "Download example files",
        example_zip,
        "example-files.zip",
        "application/zip",
        help="A made-up shop's log and catalogue, and three candidates, as CSV. Upload the zip as it is.",
        on_click="ignore",
        icon=":material/download:",
    )
