"""``evalcore inspect``."""

from pathlib import Path
from typing import Annotated

import typer

import evalcore
from evalcore.readers.options import Kind, ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import JsonFlag, StudyFlag, TargetFlag, app, call_verb, print_result


@app.command("inspect")
@reading_flags
def inspect(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="Embeddings, a log, a catalogue or a folder of runs; or several tables of embeddings.",
            metavar="FILE...",
        ),
    ],
    options: ReadOptions,
    kind: Annotated[
        Kind | None, typer.Option("--as", help="What the file holds, if the guess is wrong.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check the vectors against this log.")
    ] = None,
    catalogue: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check the vectors against this catalogue.")
    ] = None,
    cutoff: Annotated[
        str | None, typer.Option(metavar="TIME", help="Check for a leak of the events from this date on.")
    ] = None,
    target: TargetFlag = None,
    trained_on: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="What the vectors saw: content, train, all or a date."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a serious finding.")] = False,
    study: StudyFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what a file holds, and check the health of its vectors. Of several, also say how they differ."""
    from evalcore.features.health.result import Inspection
    from evalcore.study.settings import warn_idle

    # As compare spells it, NAME=WHAT, serves too.
    seen = trained_on and trained_on.rpartition("=")[2]
    result = call_verb(evalcore.inspect, locals(), source=files if files[1:] else files[0], trained_on=seen)
    print_result(result, as_json, details=True)
    if isinstance(result, Inspection) and result.health is None:
        warn_idle("vectors", strict=strict)
    if strict and result.is_serious:
        raise typer.Exit(1)
