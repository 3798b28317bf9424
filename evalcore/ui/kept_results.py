"""Results that are too slow to assemble on every click."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from evalcore import Study
from evalcore.ui.jobs import in_background
from evalcore.workflows.workflow import Workflow

T = TypeVar("T")


def kept(study: Study, make: Callable[[Study], T], *view: object) -> T:
    """``make(study)``, until the inputs or ``view`` change. None is never kept."""
    found: T = _kept(lambda: make(study), str(study.folder), study.digest, repr(view))
    return found


def kept_result(study: Study, workflow: Workflow[T], key: str, *view: object) -> T | None:
    """As ``in_background``."""
    return kept(study, workflow.result, workflow, *view) or in_background(study, workflow, key)


@st.cache_resource(max_entries=12, show_spinner=False, validate=lambda found: found is not None)
def _kept(_make: Callable[[], Any], folder: str, digest: str, view: str) -> Any:
    return _make()
