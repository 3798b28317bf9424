"""Progress for a person at a prompt or in a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.domain import Progress, silent


@contextmanager
def shown_progress(progress: Progress | None) -> Iterator[Progress]:
    """Yield the caller's own ``progress``, or else a bar on standard error, if someone is there to see it."""
    if progress or not ("ipykernel" in sys.modules or sys.stderr.isatty()):
        yield progress or silent
        return
    from rich import progress as bars
    from rich.console import Console

    # A notebook is drawn on as a terminal is, since rich's own way there needs ipywidgets.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    columns = bars.BarColumn(20), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    words = bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, words, console=console, transient=True, redirect_stdout=False) as bar:
        line = bar.add_task("", total=1)
        yield lambda share, step: bar.update(
            line, completed=share, description="".join(filter(str.isprintable, step))
        )
