"""What a page shows when it fails for a reason that nobody foresaw."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.ui.navigation import link_to
from evalcore.ui.session import current_study, is_visitor
from evalcore.ui.text import explained, show_error

FAILED = "This page failed"


@contextmanager
def recovering() -> Iterator[None]:
    """Send the traceback to the server's log, and leave the ways to remove what may have caused it."""
    try:
        yield
    except Exception as error:
        from evalcore.ui.compare.own_results import removal_buttons

        logging.getLogger("evalcore").exception(FAILED)
        cause = "" if is_visitor() else f" ({type(error).__name__}: {error})"
        show_error(
            f"{FAILED}{cause}. Nothing is lost. If it began with something that you added, remove that."
        )
        link_to("data", "Remove a candidate or a file")
        with explained():
            removal_buttons(current_study(), "after-failure")
