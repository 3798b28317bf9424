"""How long work reports to whoever waits for it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done, 0 to 1, and a few words on the current step. May raise to cancel the work."""


def silent(share: float, step: str) -> None:
    """Report to nobody."""
