"""``evalcore train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import evalcore
from evalcore.domain import InputError
from evalcore.features.split.command import CutoffFlag
from evalcore.pretrain import PRETRAINERS
from evalcore.pretrain.table import SETTINGS
from evalcore.readers.options import ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import (
    TARGET_HELP,
    CatalogueFlag,
    ForceFlag,
    JsonFlag,
    LogFlag,
    SchedulerFlag,
    StudyFlag,
    app,
    call_verb,
    print_result,
    warn,
)

_PRETRAINER_LINES = "\n\n".join(
    f"**{name}**: {each.summary} Defaults: {', '.join(f'{key} {value}' for key, value in each.defaults.items())}."
    for name, each in PRETRAINERS.items()
)


def _setting(name: str, metavar: str) -> Any:
    panel = (
        "Settings: values joined by commas make a candidate of each combination, but for fields and prefix"
    )
    return typer.Option(metavar=metavar, help=SETTINGS[name][1], rich_help_panel=panel)


@app.command("train", epilog=_PRETRAINER_LINES)
@reading_flags
def train(
    *,
    method: Annotated[str, typer.Argument(metavar="METHOD", help=", ".join(PRETRAINERS))],
    log: LogFlag = None,
    catalogue: CatalogueFlag = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For run-01.parquet and so on.")] = None,
    force: ForceFlag = False,
    runs: Annotated[int, typer.Option(metavar="N", help="Independent runs of each candidate.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="The first run's seed; the others count on.")] = 0,
    cutoff: CutoffFlag = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="event|visit", help=f"{TARGET_HELP} For supervised also: {SETTINGS['target'][1]}"
        ),
    ] = None,
    dim: Annotated[str | None, _setting("dim", "D")] = None,
    window: Annotated[str | None, _setting("window", "N")] = None,
    negatives: Annotated[str | None, _setting("negatives", "N")] = None,
    epochs: Annotated[str | None, _setting("epochs", "N")] = None,
    rate: Annotated[str | None, _setting("rate", "R")] = None,
    source: Annotated[str | None, _setting("source", "WHAT")] = None,
    head: Annotated[str | None, _setting("head", "KIND")] = None,
    model: Annotated[str | None, _setting("model", "NAME")] = None,
    fields: Annotated[str | None, _setting("fields", "A,B")] = None,
    prefix: Annotated[str | None, _setting("prefix", "TEXT")] = None,
    max_tokens: Annotated[str | None, _setting("max_tokens", "N")] = None,
    study: StudyFlag = None,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The candidate's name in the study.")
    ] = None,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Make embeddings from a log's training part and a catalogue. Exits 1 if only some runs finish."""
    flags = dict(locals())
    if out is None and study is None:
        raise InputError("The runs need somewhere to go. Give --out DIR, --study DIR or both.")
    settings = {key: flags[key] for key in SETTINGS if flags[key] is not None}
    training = call_verb(evalcore.train, flags, **settings)
    for label, error in training.failures.items():
        warn(f"{label} failed. {error}")
    print_result(training, as_json)
    if training.failures:
        raise typer.Exit(1)
