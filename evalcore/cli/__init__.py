"""The command line. Each feature declares its commands on ``shell.app``."""

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evalcore import __version__
from evalcore.terminal import shell

# The order of the help, which is the order of the work.
_COMMANDS = {
    "app": "evalcore.cli.studies",
    "inspect": "evalcore.features.health.command",
    "split": "evalcore.features.split.command",
    "train": "evalcore.features.train.command",
    "derive": "evalcore.features.derive.command",
    "stability": "evalcore.features.stability.command",
    "ship": "evalcore.features.stability.command",
    "compare": "evalcore.features.compare.command",
    "experiments": "evalcore.features.experiments.command",
    "online": "evalcore.features.experiments.command",
    "study": "evalcore.cli.studies",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Bad input ends in a message on standard error and status 2."""
    # NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin while the other's work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from evalcore.domain import InputError

    # Redirected output on Windows has a legacy encoding, which lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # A command starts without importing the others.
    for name in _COMMANDS.keys() & arguments[:1] or _COMMANDS:
        importlib.import_module(_COMMANDS[name])
    try:
        shell.app(arguments, prog_name="evalcore")
    except InputError as error:
        shell.warn(f"Error: {error}")
        sys.exit(2)


@shell.app.callback(invoke_without_command=True)
def _group(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        shell.say(f"evalcore {__version__}")
        raise typer.Exit
