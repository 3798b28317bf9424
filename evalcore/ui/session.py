"""Which study this browser tab is looking at, and what the person behind it may do."""

import os
import threading
import time
import uuid
from functools import cache
from pathlib import Path

import streamlit as st

from evalcore import InputError, Study
from evalcore.study.library import demo_folder, is_study, list_studies, studies_folder
from evalcore.study.visitors import Quotas, VisitorStudies
from evalcore.ui import url

VISITOR_COOKIE = "evalcore_visitor"
SHARED, OWN = "shared", "mine"
_CHOICE, _TOKEN, _IS_NEW = "_study_choice", "_visitor_token", "_study_is_new"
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
        return visitor_studies().study_of(visitor_token())
    visitor_studies().keep_alive(visitor_token())
    if choice != SHARED:
        raise InputError(
            f"There is no study {choice[:80]!r} here: the link is wrong. Choose one in the sidebar."
        )
    return open_study(named_folder())


def current_choice() -> str:
    """Return the name in the URL's ``study``. It is looked up in a list, and never read as a path."""
    choice, named = st.session_state.get(_CHOICE, url.given("study")), named_folder()
    if is_visitor() and choice == OWN:
        return OWN
    is_named = choice == named.name and named.parent == studies_folder()
    return str(choice) if choice and not is_named else _first_choice()


def _first_choice() -> str:
    return SHARED if is_visitor() else _DEFAULT


def is_demo(choice: str) -> bool:
    demo = studies_folder() / "demo"
    return not is_visitor() and (named_folder() == demo if choice == _DEFAULT else choice == demo.name)


def _owners_folder(choice: str) -> Path:
    """No other study ever stands in for a missing one, since uploads would go there."""
    if choice == _DEFAULT and is_study(named := named_folder()):
        return named
    if folder := owners_studies().get(choice):
        return folder
    raise InputError(
        f"There is no study {(choice or named_folder().name)[:80]!r}: it was deleted, or the link is wrong. "
        "Choose another in the sidebar, or make one under Manage studies."
    )


def keep_choice_in_url() -> None:
    """Streamlit clears the URL's parameters at each change of page."""
    if url.went_back() and (earlier := url.given("study") or _first_choice()) != current_choice():
        switch_to(earlier)
    choice = st.session_state[_CHOICE] = current_choice()
    url.write("study", None if choice == _first_choice() else choice)


def is_lost() -> bool:
    """Say whether a visitor's study is empty though they have not just opened it: it expired, or never was theirs."""
    if not is_visitor() or current_choice() != OWN:
        return False
    if held := current_study().held():
        st.session_state.pop(_IS_NEW, None)
    return not held and _IS_NEW not in st.session_state


def switch_to(choice: str) -> None:
    """Items, candidates and previews chosen in one study mean nothing in the next."""
    for key in st.session_state.keys() - {_TOKEN}:
        st.session_state.pop(key, None)
    st.session_state.update({_CHOICE: choice, _IS_NEW: True})
    for name in () if url.went_back() else url.VIEW:
        url.write(name, None)


def owners_studies() -> dict[str, Path]:
    """Return the study that the app was started on, unless it has been deleted, then the library."""
    named = named_folder()
    library = {folder.name: folder for folder in list_studies() if folder != named}
    return {_DEFAULT: named} | library if is_study(named) else library


def named_folder() -> Path:
    return Path(os.environ.get("EVALCORE_STUDY") or demo_folder())


def open_study(folder: Path) -> Study:
    """All tabs share one ``Study``. Opening it resumes what an earlier process left unfinished."""
    key = folder, is_visitor()
    with _opening:
        if key not in _opened or _opened[key].deleted:
            scheduler = None if is_visitor() else os.environ.get("EVALCORE_SCHEDULER")
            _opened[key] = Study(folder, scheduler=scheduler, read_only=is_visitor(), create=False)
            _opened[key].resume()
        return _opened[key]


def visitor_token() -> str:
    """The token comes from the browser's cookie. Without one, the study lasts as long as the tab."""
    cookie = st.context.cookies.get(VISITOR_COOKIE)
    token: str = st.session_state.setdefault(
        _TOKEN, cookie if isinstance(cookie, str) and cookie else uuid.uuid4().hex
    )
    return token


def visitor_studies() -> VisitorStudies:
    with _opening:
        return _visitor_studies()


@cache
def _visitor_studies() -> VisitorStudies:
    studies = VisitorStudies(Quotas.from_environment())

    def expire_forever() -> None:
        while True:
            time.sleep(60)
            studies.expire()

    threading.Thread(target=expire_forever, daemon=True).start()
    return studies
