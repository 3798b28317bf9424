"""``evalcore derive``."""

from pathlib import Path
from typing import Annotated

import typer

import evalcore
from evalcore.domain import InputError
from evalcore.readers.options import ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import ForceFlag, JsonFlag, StudyFlag, app, call_verb, print_result


@app.command("derive")
@reading_flags
def derive(
    *,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="A file or a folder of runs for each, or its name in the study."
        ),
    ],
    truncate: Annotated[
        list[str] | None, typer.Option(metavar="D", help="Keep the first D dimensions. 32,64 makes both.")
    ] = None,
    pca: Annotated[
        list[str] | None, typer.Option(metavar="D", help="Keep D principal components. 32,64 makes both.")
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Store one byte a dimension.")] = False,
    binary: Annotated[bool, typer.Option("--binary", help="Store one bit a dimension: its sign.")] = False,
    concat: Annotated[
        bool, typer.Option("--concat", help="First join all the candidates, each scaled alike.")
    ] = False,
    weights: Annotated[
        str | None,
        typer.Option(
            metavar="W,W", help="Weigh the join's parts. auto tunes on the study's validation events."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets a folder for each new candidate.")
    ] = None,
    force: ForceFlag = False,
    study: StudyFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Make smaller or joined candidates: each width at each precision, or with no step the usual sizes."""
    if out is None and study is None:
        raise InputError("The new candidates need somewhere to go. Give --out DIR, --study DIR or both.")
    print_result(call_verb(evalcore.derive, locals(), candidates=files), as_json)
