"""What all commands share: the Typer app, common flags, progress, and how answers and errors are printed."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

if TYPE_CHECKING:
    from evalcore.domain import Progress

T = TypeVar("T")


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Of a flag that takes one value and is given twice, Typer would drop the first in silence."""
        _, command, words = found = super().resolve_command(ctx, args)
        flags = [word.partition("=")[0] for word in words if word.startswith("--")]
        for option in command.params if command else ():
            if not option.multiple and sum(flag in option.opts for flag in flags) > 1:
                warn(f"{option.opts[0]} is given more than once, and only the last counts.")
        return found


app = typer.Typer(
    cls=_Commands,
    help="Choose between pre-trained item embeddings without retraining a model on each.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)

LogFlag = Annotated[Path | None, typer.Option("--log", metavar="FILE", help="Events: user, item and time.")]
CatalogueFlag = Annotated[
    Path | None, typer.Option("--catalogue", metavar="FILE", help="Items, with title and label.")
]
TARGET_HELP = "Hold out single events (the default), or whole baskets and sessions."
TargetFlag = Annotated[str | None, typer.Option("--target", metavar="event|visit", help=TARGET_HELP)]
ForceFlag = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace files that this command did not write. Never an input or a study's own."
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
StudyFlag = Annotated[
    Path | None,
    typer.Option(
        "--study", metavar="DIR", help="Keep inputs and results in this folder, and reuse what it holds."
    ),
]
SchedulerFlag = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Send long jobs to this Dask scheduler."),
]


def _printable(text: str) -> str:
    # Importing the domain loads NumPy, which must wait until ``main`` has set up its threads.
    from evalcore.domain.wording import escape_controls

    return escape_controls(text)


def say(text: str = "") -> None:
    """Print an answer. Control characters from a user's file never reach the terminal."""
    print(_printable(text))


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def print_json(answer: Any) -> None:
    """Print strict JSON, in which NaN and infinity become null."""
    loose = json.dumps(answer, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each))
    print(json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2))


def print_result(result: Any, as_json: bool, *, details: bool = False) -> None:
    """Print a verb's result, as JSON or as the text of its sections."""
    if as_json:
        print_json(result.to_json())
    else:
        say(result.to_text(details=details))


def call_verb(verb: Callable[..., T], flags: Mapping[str, Any], **instead: Any) -> T:
    """Give each of a command's flags to the verb's argument of the same name, and show the verb's progress.

    The verb has its own default for a flag that is left out. What is given ``instead`` overrules a flag.
    """
    arguments = inspect.signature(verb).parameters
    with progress_bar() as progress:
        offered = {**flags, "progress": progress}
        given = {name: each for name, each in offered.items() if name in arguments and each not in (None, [])}
        return verb(**given | instead)


def progress_bar() -> AbstractContextManager["Progress"]:
    """Show progress on standard error: a bar on a terminal, and otherwise a line for each tenth of the work."""
    from evalcore.present.progress import shown_progress

    shown = -1

    def report(share: float, step: str) -> None:
        nonlocal shown
        if int(share * 10) != shown:
            shown = int(share * 10)
            warn(f"{share:4.0%} {step}")

    return shown_progress(None if sys.stderr.isatty() else report)
