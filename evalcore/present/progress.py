"""Progress for a person at a prompt or in a notebook."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from html import escape

from evalcore.domain import Progress, silent
from evalcore.present.notebook import show


def shown_progress(progress: Progress | None) -> AbstractContextManager[Progress]:
    """Give the caller's own ``progress``, or else a bar that goes when the work ends, if someone can see it."""
    if not progress and "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython():
        return _notebook_bar()
    return _terminal_bar() if not progress and sys.stderr.isatty() else nullcontext(progress or silent)


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    bar = show({"text/html": ""}, display_id=True)
    # Only a change is sent, since Jupyter limits the rate of messages.
    draw = lru_cache(1)(lambda html: bar.update({"text/html": html}, raw=True))
    try:
        yield lambda share, step: draw(f'<progress value="{share:.2f}"></progress> {escape(step)}')
    finally:
        draw("")


@contextmanager
def _terminal_bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True, force_terminal=True)
    columns = bars.BarColumn(20), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    words = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, words, console=console, transient=True, redirect_stdout=False) as bar:
        line = bar.add_task("", total=1)
        yield lambda share, step: bar.update(
            line, completed=share, description="".join(filter(str.isprintable, step))
        )
