"""The kinds of data that turn a task on. A task that alone reads a kind declares it in its own folder."""

from collections.abc import Callable
from typing import NamedTuple

from evalcore.jobs import Study


class InputKind(NamedTuple):
    """``words`` name the data in a sentence, and ``flag`` gives it to a command."""

    words: str
    flag: str
    is_in: Callable[[Study], bool]


LOG = InputKind("a log", "--log", lambda study: study.log is not None)
LABELS = InputKind(
    "a catalogue with a label column of classes", "--catalogue", lambda study: bool(study.label_split())
)
