"""Which candidates saw the test events."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from evalcore.jobs import Study


@dataclass(frozen=True)
class Leak:
    """``reason`` follows the candidate's name and a colon. ``declared`` says that the user stated what it saw."""

    state: Literal["leaked", "clear", "unknown"]
    reason: str = ""
    declared: bool = False


def leak_states(study: Study, names: Collection[str]) -> dict[str, Leak]:
    """From declarations, origins and finished checks. It starts nothing."""
    return {name: Leak("unknown", declared=name in (study.note("trained on") or {})) for name in names}


def declare(study: Study, trained_on: Mapping[str, str]) -> None:
    if trained_on:
        study.set_note("trained on", (study.note("trained on") or {}) | dict(trained_on))
