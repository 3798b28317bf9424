"""Results that are too slow to assemble on every click."""

from collections.abc import Callable
from typing import TypeVar

from evalcore import Study
from evalcore.study.workflow import Workflow
from evalcore.ui.jobs import in_background

T = TypeVar("T")


def kept(study: Study, make: Callable[[Study], T], *view: object) -> T:
    """``make(study)``, until the inputs or ``view`` change. None is never kept."""
    return study.memo(("kept", repr(view)), lambda: make(study))


def kept_result(study: Study, workflow: Workflow[T], key: str, *view: object) -> T | None:
    """As ``in_background``."""
    return kept(study, workflow.result, workflow, *view) or in_background(study, workflow, key)
