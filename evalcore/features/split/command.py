"""``evalcore split``."""

from pathlib import Path
from typing import Annotated

import typer

import evalcore
from evalcore.readers.options import ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import (
    ForceFlag,
    JsonFlag,
    LogFlag,
    StudyFlag,
    TargetFlag,
    app,
    call_verb,
    print_result,
)

CutoffFlag = Annotated[
    str | None, typer.Option("--cutoff", metavar="TIME", help="Hold out all events from this date on.")
]


@app.command("split")
@reading_flags
def split(
    *,
    log: LogFlag = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For train, validation and test .parquet.")],
    cutoff: CutoffFlag = None,
    target: TargetFlag = None,
    force: ForceFlag = False,
    study: StudyFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Divide a log as compare does, so that your own embeddings can train without seeing a test event."""
    print_result(call_verb(evalcore.split, locals(), log=log), as_json)
