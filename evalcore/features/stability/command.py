"""``evalcore stability`` and ``evalcore ship``."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evalcore
from evalcore.models import MODELS
from evalcore.readers.options import ReadOptions
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import (
    CatalogueFlag,
    ForceFlag,
    JsonFlag,
    LogFlag,
    StudyFlag,
    TargetFlag,
    app,
    call_verb,
    print_result,
    warn,
)

if TYPE_CHECKING:
    from evalcore.domain import Embeddings

SwapFlag = Annotated[
    str | None,
    typer.Option(
        metavar="MODELS",
        help=f"Any of {', '.join(model.name for model in MODELS if model.swappable)}, or none. "
        "Default: the first classifier with labels, then the first recommender with a log; ship tests both.",
    ),
]


@app.command("stability")
@reading_flags
def stability_command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Files, or a folder, of one method's runs.")
    ],
    *,
    catalogue: CatalogueFlag = None,
    log: LogFlag = None,
    swap: SwapFlag = None,
    consensus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the mean of the aligned runs as Parquet.")
    ] = None,
    target: TargetFlag = None,
    study: StudyFlag = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Tell harmless rotation from real change between runs of one method."""
    _require_output(consensus, "consensus", [runs, catalogue, log, options], force)
    found = call_verb(evalcore.stability, locals())
    if consensus:
        _write(found.consensus(), consensus, "consensus", [runs, catalogue, log, options], force)
    print_result(found, as_json)


@app.command("ship")
@reading_flags
def ship_command(
    old: Annotated[
        Path, typer.Argument(help="The vectors in use: a file, or a folder of runs, served run first.")
    ],
    new: Annotated[Path, typer.Argument(help="Their replacement: a file, or a folder of runs.")],
    *,
    catalogue: CatalogueFlag = None,
    log: LogFlag = None,
    swap: SwapFlag = None,
    use: Annotated[str | None, typer.Option(metavar="neighbours", help="Test a similar-items index.")] = None,
    trained_on: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="What NEW saw: content, train, all or a date. For OLD: old=WHAT."),
    ] = None,
    min_overlap: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The least neighbour overlap to accept. Default: what run noise explains."
        ),
    ] = None,
    max_loss: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of its score that a model or the index may lose. Default: 0.05 beyond what a rerun costs.",
        ),
    ] = None,
    max_lost: Annotated[
        float,
        typer.Option(
            metavar="SHARE", help="The share of the items, or with a log of their events, that may be lost."
        ),
    ] = 0.01,
    aligned: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the aligned new vectors as Parquet. Only a yes replaces a file."
        ),
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write an offline report.")] = None,
    target: TargetFlag = None,
    study: StudyFlag = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Say whether a new version can replace the old one. Exits 0 for yes, and 1 for no or cannot tell."""
    from evalcore.study.outputs import require_distinct

    require_distinct({"--aligned": aligned, "--report": report})
    if aligned or not report:
        _require_output(aligned, "aligned", [old, new, catalogue, log, options], force)
    said = {side or "new": what for side, _, what in (text.rpartition("=") for text in trained_on or ())}
    found = call_verb(evalcore.ship, locals(), trained_on=said)
    if aligned and aligned.exists() and not (found.ship or force):
        warn(f"{aligned} is left as it was, since the answer is not yes. To replace it anyway, pass --force.")
    elif aligned:
        _write(found.aligned(), aligned, "aligned", [old, new, catalogue, log, options], force)
    print_result(found, as_json)
    if not found.ship:
        raise typer.Exit(1)


def _require_output(path: Path | None, recipe: str, inputs: list[object], force: bool) -> None:
    from evalcore.study.outputs import recipe_of, require_output
    from evalcore.study.settings import warn_idle

    if path:
        require_output(path, inputs, lambda there: recipe_of(there) == recipe, force=force)
    else:
        warn_idle(f"--{recipe}", force=force)


def _write(vectors: "Embeddings", path: Path, recipe: str, inputs: list[object], force: bool) -> None:
    """Query and user vectors go beside the items. Those of an earlier run must not stay beside new items."""
    from evalcore.domain.embeddings import SECOND_TABLES
    from evalcore.study.export import embeddings_parquet
    from evalcore.study.outputs import marked, recipe_of, write_file

    beside = {kind: path.with_stem(f"{path.stem}-{kind}") for kind in SECOND_TABLES}
    for kind in vectors.tables:
        _require_output(beside[kind], f"{recipe} {kind}", inputs, force)
    write_file(path, marked(embeddings_parquet(vectors), recipe))
    for kind, place in beside.items():
        if table := vectors.tables.get(kind):
            warn(f"Wrote {write_file(place, marked(embeddings_parquet(table), f'{recipe} {kind}'))}.")
        else:
            with suppress(OSError, ValueError):
                if recipe_of(place) == f"{recipe} {kind}":
                    place.unlink()
