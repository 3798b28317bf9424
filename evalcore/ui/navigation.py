"""The pages, and the empty states that lead from one to another."""

from copy import copy
from functools import cache
from typing import NoReturn

import streamlit as st

from evalcore import Study
from evalcore.study.library import APP_ROOT
from evalcore.ui import url
from evalcore.ui.session import current_study

ICONS = {
    "overview": "verified",
    "data": "upload_file",
    "train": "model_training",
    "stability": "scatter_plot",
    "compare": "compare_arrows",
    "explore": "travel_explore",
    "experiments": "science",
}


def page(name: str) -> st.Page:
    """Return a copy, since each run of the app marks its own pages."""
    return copy(_page(name))


@cache
def _page(name: str) -> st.Page:
    path = APP_ROOT / "pages" / f"{name}.py"
    return st.Page(path, title=name.title(), icon=f":material/{ICONS[name]}:", url_path=name)


def link_to(name: str, label: str, **query: str) -> None:
    """The address holds the study and the shared choices, so it also works in a new tab."""
    whole: dict[str, str | list[str]] = {
        **url.kept(url.VIEW if name in ("overview", "compare") else ()),
        **query,
    }
    if study := url.given("study"):
        whole["study"] = study
    st.page_link(page(name), label=label, icon=":material/arrow_forward:", query_params=whole)


def next_step(message: str, label: str = "Add data") -> None:
    """Show an empty state: what is missing, as Markdown, and a link to the Data page."""
    st.info(message, icon=":material/lightbulb:")
    link_to("data", label)


def stop_at(message: str, label: str = "Add data") -> NoReturn:
    next_step(message, label)
    st.stop()


def study_with_candidates() -> Study:
    """Return the current study, or else end the page with the next step."""
    study = current_study()
    if not study.candidates:
        next_step("This study has no embeddings yet.", "Upload embeddings")
        if study.log or study.catalogue:
            link_to("train", "Train some from your data")
        st.stop()
    return study


def can_change(study: Study) -> bool:
    """If the study is read-only, say what to do and return False."""
    if study.read_only:
        st.info("This study is read-only. To add data or start jobs, choose **My study** in the sidebar.")
    return not study.read_only
