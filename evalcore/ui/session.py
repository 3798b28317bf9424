"""Which study this browser tab is looking at, and what the person behind it may do."""

import os
import threading
import time
import uuid
from functools import cache
from pathlib import Path

import streamlit as st

from evalcore.jobs import Study, StudyError
from evalcore.store.index import INDEX_FILE
from evalcore.workflows.studies.library import demo_folder, list_studies, studies_folder
from evalcore.workflows.studies.visitors import GuestHouse, Quotas

VISITOR_COOKIE = "evalcore_visitor"
SHARED, OWN = "shared", "mine"
_CHOICE, _TOKEN = "_study_choice", "_visitor_token"
_DEFAULT = ""

_opened: dict[tuple[Path, bool], Study] = {}
_opening = threading.Lock()


def is_visitor() -> bool:
    """Visitors may not give server paths, model names or scheduler addresses: show them no such control."""
    return bool(os.environ.get("EVALCORE_VISITORS"))


def current_study() -> Study:
    choice = current_choice()
    if not is_visitor():
        return open_study(_owners_folder(choice))
    if choice == OWN:
        return guest_house().study_of(visitor_token())
    guest_house().keep_alive(visitor_token())
    return open_study(named_folder())


def current_choice() -> str:
    """The name in the URL's ``study``. It is looked up in a list, and never read as a path."""
    choice = st.session_state.get(_CHOICE, st.query_params.get("study"))
    if is_visitor():
        return OWN if choice == OWN else SHARED
    named = named_folder()
    is_named = choice == named.name and named.parent == studies_folder()
    return str(choice) if choice and not is_named else _DEFAULT


def _owners_folder(choice: str) -> Path:
    """No other study ever stands in for a missing one, since uploads would go there."""
    if folder := owners_studies().get(choice):
        return folder
    raise StudyError(
        f"There is no study {(choice or named_folder().name)[:80]!r}: it was deleted, or the link is wrong. "
        "Choose another in the sidebar, or make one under Manage studies."
    )


def keep_choice_in_url() -> None:
    """Streamlit clears the URL's parameters at each change of page."""
    choice = st.session_state[_CHOICE] = current_choice()
    if choice in (_DEFAULT, SHARED):
        st.query_params.pop("study", None)
    elif st.query_params.get("study") != choice:
        st.query_params["study"] = choice


def switch_to(choice: str) -> None:
    """Items, candidates and previews chosen in one study mean nothing in the next."""
    for key in st.session_state.keys() - {_TOKEN}:
        st.session_state.pop(key, None)
    st.session_state[_CHOICE] = choice


def owners_studies() -> dict[str, Path]:
    """The study that the app was started on, unless it has been deleted, then the shelf."""
    named = named_folder()
    shelf = {folder.name: folder for folder in list_studies() if folder != named}
    return {_DEFAULT: named} | shelf if (named / INDEX_FILE).exists() else shelf


def named_folder() -> Path:
    return Path(os.environ.get("EVALCORE_STUDY") or demo_folder())


def open_study(folder: Path) -> Study:
    """One ``Study`` for all tabs. Opening it resumes what an earlier process left unfinished."""
    key = folder, is_visitor()
    with _opening:
        if key not in _opened or not _opened[key].index.is_current():
            scheduler = None if is_visitor() else os.environ.get("EVALCORE_SCHEDULER")
            _opened[key] = Study(folder, scheduler=scheduler, read_only=is_visitor(), create=False)
            _opened[key].resume()
        return _opened[key]


def visitor_token() -> str:
    """From the browser's cookie; without one, the study lasts as long as the tab."""
    cookie = st.context.cookies.get(VISITOR_COOKIE)
    token: str = st.session_state.setdefault(
        _TOKEN, cookie if isinstance(cookie, str) and cookie else uuid.uuid4().hex
    )
    return token


def guest_house() -> GuestHouse:
    with _opening:
        return _guest_house()


@cache
def _guest_house() -> GuestHouse:
    house = GuestHouse(Quotas.from_environment())

    def expire_forever() -> None:
        while True:
            time.sleep(60)
            house.expire()

    threading.Thread(target=expire_forever, daemon=True).start()
    return house
