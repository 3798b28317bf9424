"""``evalcore compare``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalcore.cli.reading import reading_flags
from evalcore.cli.shell import (
    ForceFlag,
    JsonFlag,
    SchedulerFlag,
    StudyFlag,
    app,
    print_json,
    print_table,
    progress_bar,
    say,
    warn,
)
from evalcore.metrics.correction import DEFAULT_CLIP
from evalcore.metrics.table import METRICS, metric_named
from evalcore.models import MODELS
from evalcore.readers.options import ReadOptions
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks import TASKS

if TYPE_CHECKING:
    from evalcore.workflows.compare.comparison import Comparison


def _protocol_flag(help_text: str, *spellings: str, metavar: str | None = None) -> Any:
    return typer.Option(*spellings, help=help_text, metavar=metavar, rich_help_panel="Protocol")


@app.command("compare")
@reading_flags
def compare(
    *,
    candidates: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CANDIDATE...",
            help="A file, or a folder of runs. With --study alone: all of its candidates.",
        ),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Events. Turns on the recommend task.")
    ] = None,
    catalogue: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Items. Labels turn on the classify task.")
    ] = None,
    retrain: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODELS", help=f"Any of {', '.join(MODELS.names())}, or package.module:name for your own."
        ),
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="Train each seeded model this many times on each run.")
    ] = 1,
    shortlist: Annotated[
        bool, typer.Option("--shortlist", help="Retrain only the candidates that could still win.")
    ] = False,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"The verdict's metric, one for each task: {', '.join(metric.name for metric in METRICS)}. "
            f"Any K in recall@K and ndcg@K. "
            f"Default: {', '.join(task.default_metric for task in TASKS.values())}.",
        ),
    ] = None,
    alpha: Annotated[
        float, typer.Option(help="α of kernel-paper: the smaller, the less popular items count.")
    ] = DEFAULT_ALPHA,
    cutoff: Annotated[
        str | None, _protocol_flag("Hold out all events from this date on.", metavar="TIME")
    ] = None,
    exclude_seen: Annotated[
        bool | None,
        _protocol_flag("Do not rank items that the user has seen.", "--exclude-seen/--include-seen"),
    ] = None,
    popularity_correction: Annotated[
        bool, _protocol_flag("Weigh each case by 1 / its target's popularity.", "--popularity-correction")
    ] = False,
    clip: Annotated[
        float, _protocol_flag("Cap those weights at this percentile; 100 for none.", metavar="P")
    ] = DEFAULT_CLIP,
    max_users: Annotated[
        int | None, _protocol_flag("Test on a seeded sample of users (default 50,000).", metavar="N")
    ] = None,
    recall_set: Annotated[
        Path | None, _protocol_flag("User and item pairs: all that wide-deep ranks.", metavar="FILE")
    ] = None,
    study: StudyFlag = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report that works offline.")
    ] = None,
    force: ForceFlag = False,
    scheduler: SchedulerFlag = None,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Score candidates with and without retraining, and say which to use."""
    from evalcore.api.compare import compare as compare_candidates
    from evalcore.verdict.caveats import failure_notes

    if report:
        from evalcore.workflows.compare.report import is_report
        from evalcore.workflows.outputs import require_output

        # Before the work, so that a mistyped path does not cost an hour's retraining.
        inputs = [candidates, log, catalogue, recall_set, options]
        require_output(report, inputs, is_report, force=force, study=study)
    with progress_bar() as progress:
        comparison = compare_candidates(
            candidates or None,
            log=log,
            catalogue=catalogue,
            retrain=retrain or (),
            seeds=seeds,
            shortlist=shortlist,
            metric=metric or (),
            alpha=alpha,
            popularity_correction=popularity_correction,
            clip=clip,
            cutoff=cutoff,
            exclude_seen=exclude_seen,
            max_users=max_users,
            recall_set=recall_set,
            study=study,
            scheduler=scheduler,
            options=options,
            progress=progress,
        )
    for note in failure_notes(comparison.failures):
        warn(note)
    if as_json:
        print_json(comparison.to_json())
    else:
        _print_text(comparison)
    if report:
        warn(f"Wrote {comparison.report(report, force=force)}.")


def _print_text(comparison: "Comparison") -> None:
    for task in comparison.tasks:
        verdict = comparison.verdict(task)
        say(f"{TASKS[task].title}, by {metric_named(verdict.metric).title}\n\n{verdict}\n")
        print_table(comparison.summary(task))
        notes = [verdict.margin(), verdict.advice()]
        for model in comparison.models(task):
            if agreement := comparison.agreement(task, model=model):
                notes += [agreement.sentence(), *agreement.notes()]
        say("".join(f"\n- {note}" for note in dict.fromkeys(notes + comparison.caveats(task))) + "\n")
