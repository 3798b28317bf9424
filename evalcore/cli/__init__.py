"""The command line. Each module here declares its commands on ``shell.app``."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

from evalcore.cli import shell

# The order of the help, which is the order of the work.
_FIRST = ("app", "inspect", "split", "train", "derive", "stability", "compare")


def main(arguments: Sequence[str] | None = None) -> None:
    """Bad input ends in a message on standard error and status 2."""
    from evalcore.domain import InputError

    # Redirected output on Windows has a legacy encoding, which lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    _declare_commands(arguments[0] if arguments else "")
    try:
        shell.app(arguments, prog_name="evalcore")
    except InputError as error:
        shell.warn(f"Error: {error}")
        sys.exit(2)


def _declare_commands(wanted: str) -> None:
    """A command that has a module of its own name starts without importing the others."""
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    first = [name for name in _FIRST if name in modules]
    for name in [wanted] if wanted in first else [*first, *modules]:
        importlib.import_module(f"{__name__}.{name}")


@shell.app.callback()
def _group() -> None:
    pass
