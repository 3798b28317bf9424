"""The sidebar: which study, how to manage studies, and what is running."""

import io
from contextlib import suppress
from pathlib import Path

import streamlit as st

from evalcore import Study
from evalcore.domain import InputError
from evalcore.domain.file_names import file_name
from evalcore.study.archive import SUFFIX, export_study
from evalcore.study.library import (
    DamagedIndex,
    activity,
    create_study,
    delete_study,
    demo_folder,
    studies_folder,
    study_name,
)
from evalcore.study.search_example import SEARCH_DEMO, add_search_demo
from evalcore.ui import session
from evalcore.ui.display import download_button
from evalcore.ui.navigation import page
from evalcore.ui.text import explained, literal, plain, show_error
from evalcore.ui.url import with_value

_MANAGING = "_managing_studies"


def study_picker() -> None:
    """Draw the sidebar before the page, which may stop early. It works even if the study cannot be opened."""
    session.keep_choice_in_url()
    with st.sidebar:
        choice, titles = session.current_choice(), _titles()
        key = f"_study_picker:{choice}:{hash(tuple(titles.items()))}"
        st.selectbox(
            "Study",
            titles,
            list(titles).index(choice) if choice in titles else None,
            titles.__getitem__,
            key=key,
            on_change=with_value(key, lambda new: None if new is None else session.switch_to(new)),
            placeholder="Choose a study",
            help="A study holds one set of data, its candidates and all their results.",
        )
        if session.is_visitor() and choice == session.OWN:
            quotas = session.visitor_studies().quotas
            st.caption(
                f"No other visitor can see this study. It holds up to {quotas.megabytes:,} MB, and is deleted "
                f"{quotas.minutes:,} minutes after your last click."
            )
        if choice == session.OWN or not session.is_visitor():
            if st.button("Manage studies", icon=":material/folder_open:", width="stretch"):
                st.session_state[_MANAGING] = True
            # Kept in the session, since a job that ends reruns the app, which would close it.
            if st.session_state.get(_MANAGING):
                _manage()
            with suppress(InputError):  # The page itself says why the study cannot be opened.
                if activity(study := session.current_study()):
                    _follow(study)
        if choice == session.SHARED or (choice in titles and session.is_demo(choice)):
            _own_files_button()
            _search_demo_button()
        if choice not in titles and not session.is_visitor() and st.button("Open the demo", width="stretch"):
            session.switch_to(demo_folder().name)
            st.rerun()
    if session.is_lost():
        st.warning(
            "If you had files here, they are gone: a visitor's study ends after a while without a click, or when "
            "the server restarts. A copied link never carries one."
        )


@explained()
def _own_files_button() -> None:
    if st.button("Try your own files", "own-files", type="primary", width="stretch"):
        _open_on_data(session.OWN if session.is_visitor() else create_study("My files").folder.name)


@explained()
def _search_demo_button() -> None:
    """A visitor has one study, and the demo never replaces what that holds."""
    if st.button("Open the search demo", "search-demo", width="stretch"):
        if session.is_visitor():
            choice, study = session.OWN, session.visitor_studies().study_of(session.visitor_token())
        else:
            choice, study = (folder := studies_folder() / "search-demo").name, Study(folder)
        if not study.held():
            add_search_demo(study)
        elif session.is_visitor() and study.name != SEARCH_DEMO:
            raise InputError("The search demo would go into your own study. Delete what that holds first.")
        session.switch_to(choice)
        st.switch_page(page("overview"))


def _open_on_data(choice: str) -> None:
    session.switch_to(choice)
    st.switch_page(page("data"))


def _titles() -> dict[str, str]:
    if session.is_visitor():
        return {session.SHARED: f"{study_name(session.named_folder())} (shared)", session.OWN: "My study"}
    folders = session.owners_studies()
    names = {choice: study_name(folder) for choice, folder in folders.items()}
    shared = {name for name in names.values() if list(names.values()).count(name) > 1}
    return {key: f"{name} ({folders[key].name})" if name in shared else name for key, name in names.items()}


@st.fragment(run_every=2)
def _follow(study: Study) -> None:
    if study.deleted:
        st.rerun()
    if words := activity(study):
        st.caption(plain(words))
        if st.button("Stop all jobs", type="tertiary", icon=":material/stop_circle:"):
            study.cancel()
            st.rerun()


def _close() -> None:
    st.session_state.pop(_MANAGING, None)


@st.dialog("Studies", on_dismiss=_close)
def _manage() -> None:
    if session.is_visitor():
        with explained():
            _this_study(session.current_study())
        return
    new, this = st.tabs(["New", "This study"])
    with new, explained(), st.form("new-study", border=False):
        name = st.text_input("Name of the new study", max_chars=80)
        if st.form_submit_button("Create", type="primary"):
            _open_on_data(create_study(name).folder.name)
    with this, explained():
        try:
            _this_study(session.current_study())
        except DamagedIndex as error:
            show_error(error)
            _delete_button(session.owners_studies()[session.current_choice()])


def _this_study(study: Study) -> None:
    if not session.is_visitor():
        st.caption(f"{study.n_bytes / 1e6:,.1f} MB in {literal(study.folder)}")
        with st.form("rename-study", border=False):
            name = st.text_input("Name", study.name, max_chars=80)
            if st.form_submit_button("Rename"):
                study.rename(name)
                _close()
                st.rerun()
    download_button(
        "Export as one file", lambda: _exported(study), file_name(study.name) + SUFFIX, "application/zip"
    )
    st.divider()
    _delete_button(study.folder)


def _delete_button(folder: Path) -> None:
    sure = st.checkbox(f"Delete {literal(study_name(folder))} with its data and results, for good")
    if st.button("Delete", disabled=not sure, icon=":material/delete:"):
        if session.is_visitor():
            session.visitor_studies().remove(session.visitor_token())
        else:
            delete_study(folder)
        # The tab stays on the missing study, and says so: the next upload must not land in another.
        session.switch_to(session.current_choice())
        st.rerun()


def _exported(study: Study) -> bytes:
    export_study(study, sink := io.BytesIO())
    return sink.getvalue()
