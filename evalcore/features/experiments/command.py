"""``evalcore experiments`` and ``evalcore online``."""

from pathlib import Path
from typing import Annotated

import typer

import evalcore
from evalcore.domain import InputError
from evalcore.readers.options import ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import (
    CatalogueFlag,
    JsonFlag,
    LogFlag,
    SchedulerFlag,
    StudyFlag,
    TargetFlag,
    app,
    call_verb,
    print_result,
    say,
    warn,
)


@app.command("experiments")
@reading_flags
def experiments(
    *,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="A data set: log.parquet and catalogue.parquet.")
    ] = None,
    log: LogFlag = None,
    catalogue: CatalogueFlag = None,
    only: Annotated[
        str, typer.Option(metavar="PARTS", help="Which to run, joined by commas.")
    ] = "models,towers,sweep,structure",
    runs: Annotated[
        int, typer.Option(metavar="N", help="Runs of each pre-training in the structure test.")
    ] = 10,
    target: TargetFlag = None,
    study: StudyFlag = None,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Run the paper's experiments on a data set. With --study, it goes on where it stopped."""
    print_result(call_verb(evalcore.experiments, locals()), as_json, details=True)


@app.command("online")
@reading_flags
def online(
    *,
    results: Annotated[
        Path | None,
        typer.Argument(metavar="RESULTS", help="A row for each arm: visitors, conversions, orders, gmv."),
    ] = None,
    candidates: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CANDIDATE]...", help="The embeddings that the arms served."),
    ] = None,
    log: LogFlag = None,
    catalogue: CatalogueFlag = None,
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="The default is the arm so named, or the first.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="conversions, orders or gmv.")] = None,
    template: Annotated[bool, typer.Option("--template", help="Print an empty table to fill in.")] = False,
    target: TargetFlag = None,
    study: StudyFlag = None,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Set an A/B/C test's lifts beside the kernel and wide-deep rankings of its arms."""
    from evalcore.features.experiments.online.arms import TEMPLATE

    if template:
        if any([results, candidates, log, catalogue, control, metric, target, study, scheduler, as_json]):
            warn("--template only prints the empty table, so the other arguments have no effect.")
        say(TEMPLATE.strip())
        return
    if results is None:
        raise InputError(
            "Give the file with your test's results. For an empty one to fill in, use --template."
        )
    print_result(call_verb(evalcore.online, locals()), as_json)
