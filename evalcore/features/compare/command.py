"""``evalcore compare``."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import evalcore
from evalcore.domain import InputError
from evalcore.metrics.correction import DEFAULT_CLIP
from evalcore.models import MODELS
from evalcore.readers.options import ReadOptions
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks.table import TASKS, metrics_of
from evalcore.tasks.uses import DEFAULT_USE, USES
from evalcore.terminal.reading import reading_flags
from evalcore.terminal.shell import (
    TARGET_HELP,
    ForceFlag,
    JsonFlag,
    SchedulerFlag,
    StudyFlag,
    app,
    call_verb,
    print_result,
    say,
    warn,
)
from evalcore.verdict.decision import DEFAULT_MARGIN

_NO_CURRENT = "--gate holds the others against the candidate in production. Name it with --current."


def _flag(panel: str, help_text: str, metavar: str | None = None, *spellings: str) -> Any:
    return typer.Option(*spellings, help=help_text, metavar=metavar, rich_help_panel=panel)


_protocol_flag, _own_flag = partial(_flag, "Protocol"), partial(_flag, "Your own model")
_search_flag = partial(_flag, "Search, and user vectors")


@app.command("compare")
@reading_flags
def compare(
    *,
    candidates: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CANDIDATE...",
            help="A file, a folder of runs, or a name in the study. With --study alone: all of its candidates.",
        ),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Events. Turns on the recommend task.")
    ] = None,
    catalogue: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Items. Labels turn on the classify task.")
    ] = None,
    use: Annotated[
        str | None,
        typer.Option(
            "--use",
            metavar="USE",
            help=f"How the vectors will be served: {', '.join(USES)}. Default: {DEFAULT_USE}.",
        ),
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
    confirm: Annotated[
        bool,
        typer.Option("--confirm", help="Retrain best first, while that could improve the pick by --margin."),
    ] = False,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="The verdict's metric, one for each task: "
            f"{', '.join(dict.fromkeys(name for task in TASKS for name in metrics_of(task)))}. "
            f"Any K in recall@K, ndcg@K and hit_rate@K. "
            f"Default: {', '.join(task.default_metric for task in TASKS.values())}.",
        ),
    ] = None,
    alpha: Annotated[
        float, typer.Option(help="α of kernel-paper: the smaller, the less popular items count.")
    ] = DEFAULT_ALPHA,
    cutoff: Annotated[str | None, _protocol_flag("Hold out all events from this date on.", "TIME")] = None,
    target: Annotated[str | None, _protocol_flag(TARGET_HELP, "event|visit")] = None,
    exclude_seen: Annotated[
        bool | None,
        _protocol_flag("Do not rank items that the user has seen.", None, "--exclude-seen/--include-seen"),
    ] = None,
    popularity_correction: Annotated[
        bool,
        _protocol_flag("Weigh each case by 1 / its target's popularity.", None, "--popularity-correction"),
    ] = False,
    clip: Annotated[
        float, _protocol_flag("Cap those weights at this percentile; 100 for none.", "P")
    ] = DEFAULT_CLIP,
    max_users: Annotated[
        int | None, _protocol_flag("Test on a seeded sample of users (default 50,000).", "N")
    ] = None,
    recall_set: Annotated[
        Path | None, _protocol_flag("User and item pairs: all that wide-deep ranks.", "FILE")
    ] = None,
    test: Annotated[
        Path | None, _protocol_flag("Your own test events; the log is then what came before.", "FILE")
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        _protocol_flag("What a candidate has seen. Repeatable.", "NAME=content|train|all|DATE"),
    ] = None,
    by: Annotated[
        str | None, _protocol_flag("Score dated candidates by month or week.", None, "--by")
    ] = None,
    judgements: Annotated[
        Path | None, _search_flag("Query, item and grade. Turns on the search task.", "FILE")
    ] = None,
    queries: Annotated[Path | None, _search_flag("The queries' ids and texts.", "FILE")] = None,
    query_vectors: Annotated[
        list[str] | None, _search_flag("A candidate's query vectors. Repeatable.", "NAME=FILE")
    ] = None,
    encoders: Annotated[
        str, _search_flag("Text encoders that encode the catalogue and the queries, as candidates.", "A,B")
    ] = "",
    user_vectors: Annotated[
        list[str] | None,
        _search_flag("A candidate's user vectors, for --use two-tower. Repeatable.", "NAME=FILE"),
    ] = None,
    relevant: Annotated[
        float | None, _search_flag("The least grade that Recall and MRR count.", "GRADE")
    ] = None,
    similarity: Annotated[
        str | None, _search_flag("Default: cosine for queries, dot for users.", "cosine|dot")
    ] = None,
    scores: Annotated[
        Path | None, _own_flag("Its score with each candidate; higher is better.", "FILE")
    ] = None,
    rankings: Annotated[
        list[str] | None,
        _own_flag("Its ranked items for each test user, with one candidate. Repeatable.", "NAME=FILE"),
    ] = None,
    cases: Annotated[
        Path | None, _own_flag("Write the test users' histories, without the answers.", "FILE")
    ] = None,
    current: Annotated[str | None, _own_flag("The candidate in production: switch or stay.", "NAME")] = None,
    margin: Annotated[
        float, _own_flag("The share of its score that is too small to matter.", "SHARE")
    ] = DEFAULT_MARGIN,
    gate: Annotated[
        bool,
        _own_flag("Exit 1 unless a challenger is shown to be no worse than the current one.", None, "--gate"),
    ] = False,
    study: StudyFlag = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report that works offline.")
    ] = None,
    force: ForceFlag = False,
    scheduler: SchedulerFlag = None,
    details: Annotated[bool, typer.Option("--details", help="Print every score and every caveat.")] = False,
    as_json: JsonFlag = False,
    options: ReadOptions,
) -> None:
    """Score candidates with and without retraining, and say which to use."""
    from evalcore.features.compare.own.cases import require_cases_file, write_cases
    from evalcore.jobs import Study
    from evalcore.study.library import is_study
    from evalcore.study.outputs import require_distinct, require_output
    from evalcore.study.settings import remembered, warn_idle
    from evalcore.verdict.caveats import failure_notes

    by_candidate = {"rankings": rankings, "query_vectors": query_vectors, "user_vectors": user_vectors}
    files = {name: _files(f"--{name.replace('_', '-')}", given) for name, given in by_candidate.items()}
    # Before the work, so that a mistyped path does not cost an hour's retraining.
    inputs = [candidates, log, catalogue, recall_set, test, scores, judgements, queries, files, options]
    require_distinct({"--report": report, "--cases": cases})
    if report:
        from evalcore.present.report import is_report

        require_output(report, inputs, is_report, force=force, study=study)
    if cases:
        require_cases_file(cases, inputs, force, study)
    held = Study(study, read_only=True) if study and is_study(study.expanduser()) else None
    if cases and not log and not (held and held.log):
        raise InputError("--cases are a log's test cases, and there is no log. Give one with --log.")
    if gate and current is None and held:
        remembered(held, ("current",))
        current = held.note("current")
    if gate and not current:
        raise InputError(_NO_CURRENT)
    if not report and not cases:
        warn_idle("--report or --cases", force=force)
    if as_json:
        warn_idle("text output", details=details)
    # A gate passes only on the judge that was asked for, and a model judges once it has the shortlist.
    shortlist = shortlist or (confirm and gate)
    comparison = call_verb(
        evalcore.compare, locals(), **files, trained_on=_assignments("--trained-on", trained_on)
    )
    for note in failure_notes(comparison.failures):
        warn(note)
    print_result(comparison, as_json, details=details)
    if not as_json and not details:
        say("\n--details adds every score, the agreement with retraining and the lesser caveats.")
    if report:
        warn(f"Wrote {comparison.report(report, force=force)}.")
    if cases:
        warn(f"Wrote {write_cases(comparison.test_cases(), cases)}.")
    if gate:
        if not (decision := comparison.decision()):
            raise InputError(_NO_CURRENT)
        for note in comparison.snapshot.external.notes if as_json else ():
            warn(note)
        warn(decision.gate_sentence())
        raise typer.Exit(0 if decision.passes else 1)


def _files(flag: str, given: list[str] | None) -> dict[str, Path]:
    return {name: Path(file) for name, file in _assignments(flag, given).items()}


def _assignments(flag: str, given: list[str] | None) -> dict[str, str]:
    """Split at the last ``=``, since a candidate's name may hold one, unless that lies inside an existing path."""
    pairs: dict[str, str] = {}
    for text in given or ():
        cuts = [place for place, sign in enumerate(text) if sign == "="]
        if not cuts:
            raise InputError(f"{flag} {text!r} has no '='. Write the candidate's name, '=' and the value.")
        cut = next((place for place in cuts if os.path.exists(text[place + 1 :])), cuts[-1])
        if pairs.setdefault(text[:cut], text[cut + 1 :]) != text[cut + 1 :]:
            raise InputError(f"{flag} names {text[:cut]!r} twice, with different values. Give one.")
    return pairs
