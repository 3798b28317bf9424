"""Progress for a person at a prompt or in a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.domain import Progress, silent

_QUIET_SECONDS, _EVERY_SECONDS = 1.0, 0.2
_BAR, _WIDTH = 20, 79


@contextmanager
def shown_progress(progress: Progress | None) -> Iterator[Progress]:
    """The caller's own ``progress``, or else one line that rewrites itself once work has taken a second."""
    if progress or not ("ipykernel" in sys.modules or sys.stderr.isatty()):
        yield progress or silent
        return
    due, drawn = time.monotonic() + _QUIET_SECONDS, False

    def draw(share: float, step: str) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + _EVERY_SECONDS, True
            words = "".join(filter(str.isprintable, step))
            _rewrite(f"[{'#' * round(share * _BAR):{_BAR}}] {share:4.0%} {words}")

    try:
        yield draw
    finally:
        if drawn:
            _rewrite("")


def _rewrite(line: str) -> None:
    print(f"\r{line[:_WIDTH]:{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
