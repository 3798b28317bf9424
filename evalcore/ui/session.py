"""Which study this browser tab is looking at, and what its owner may do."""

import os
from pathlib import Path

import streamlit as st

from evalcore.study import Study
from evalcore.study.shelf import demo_folder


def is_visitor() -> bool:
    """Visitors may not give server paths, model names or scheduler addresses: show them no such control."""
    return bool(os.environ.get("EVALCORE_VISITORS"))


def current_study() -> Study:
    return _opened(Path(os.environ.get("EVALCORE_STUDY") or demo_folder()))


@st.cache_resource(show_spinner=False)
def _opened(folder: Path) -> Study:
    study = Study(folder, read_only=is_visitor())
    study.resume()
    return study
