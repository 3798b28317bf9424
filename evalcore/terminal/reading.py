"""The flags that answer a reader's questions, declared once for every command that reads files."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from evalcore.domain import InputError
from evalcore.readers.options import ReadOptions


def _flag(help_text: str, *spellings: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *spellings, help=help_text, metavar=metavar, rich_help_panel="Reading files", show_default=False
    )


def _options(
    ids: Annotated[
        Path | None, _flag("Ids for vectors that have none, in row order.", metavar="FILE")
    ] = None,
    row_numbers: Annotated[bool, _flag("Number vectors that have no ids from 0.", "--row-numbers")] = False,
    column: Annotated[
        list[str] | None,
        _flag(
            "A column's role, such as user=visitor, log.item=sku or time=none. Repeatable.",
            metavar="ROLE=NAME",
        ),
    ] = None,
    drop_bad: Annotated[bool, _flag("Leave out rows with NaN, gaps or a repeated id.", "--drop-bad")] = False,
    drop_zero: Annotated[bool, _flag("Leave out vectors that are all zero.", "--drop-zero")] = False,
    dates: Annotated[str | None, _flag("day-first or month-first, where both fit.", metavar="ORDER")] = None,
    labels: Annotated[
        str | None, _flag("For labels like A|B or A > B: whole, first, last or a level.", metavar="RULE")
    ] = None,
    part: Annotated[str | None, _flag("The sheet, array or archive member to read.", metavar="NAME")] = None,
    header: Annotated[
        bool | None, _flag("Whether the first row names the columns.", "--header/--no-header")
    ] = None,
    events: Annotated[
        list[str] | None, _flag("The kinds of event to keep, such as cart,purchase, or all.", metavar="KINDS")
    ] = None,
    encoding: Annotated[str | None, _flag("The text's encoding, such as cp1251.", metavar="NAME")] = None,
    delimiter: Annotated[
        str | None, _flag("What divides the columns: a mark such as ';', tab or space.", metavar="MARK")
    ] = None,
    packed_bits: Annotated[
        bool | None, _flag("Whether each byte holds eight dimensions.", "--packed-bits/--no-packed-bits")
    ] = None,
) -> ReadOptions:
    flags: dict[str, Any] = {name: value for name, value in locals().items() if name != "column"}
    columns: dict[str, str] = {}
    for assignment in column or []:
        role, equals, name = assignment.partition("=")
        if not equals:
            raise InputError(f"--column {assignment!r} has no '='. Write ROLE=NAME, such as user=visitor.")
        if columns.setdefault(role.strip(), name) != name:
            raise InputError(f"--column names two columns for {role.strip()!r}. Give one.")
    kinds = [kind.strip() for given in events or [] for kind in given.split(",")]
    flags |= {"columns": columns, "events": kinds}
    return ReadOptions(**flags)


def reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's ``options: ReadOptions`` parameter to Typer as the flags above."""
    flags = inspect.signature(_options).parameters
    both = *inspect.signature(command, eval_str=True).parameters.values(), *flags.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in both if each.name != "options"]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        options = _options(**{name: arguments.pop(name) for name in flags})
        command(**arguments, options=options)

    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {value.name: value.annotation for value in parameters}
    return with_flags
