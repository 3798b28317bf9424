"""The commands that belong to no feature: ``app`` opens a study, and ``study`` looks after them."""

import gc
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import evalcore
from evalcore.terminal.shell import ForceFlag, SchedulerFlag, app, progress_bar, say, warn

studies = typer.Typer(help="List, export, import, check, resume and delete studies.", no_args_is_help=True)
app.add_typer(studies, name="study")

Folder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
Archive = Annotated[Path, typer.Argument(metavar="FILE", help="The archive, by custom NAME.evalcore.")]


@app.command("app")
def open_app(
    study: Annotated[
        Path | None,
        typer.Argument(
            metavar="[STUDY]", help="A study's folder, new or not. The default is the grocery demo."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback turns on --visitors.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The default is the first free port from 8501.")
    ] = None,
    scheduler: SchedulerFlag = None,
    visitors: Annotated[
        bool,
        typer.Option(
            "--visitors", help="Show the study read-only, and give each visitor a private, passing one."
        ),
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser, where there is a screen.")] = True,
) -> None:
    """Open the workbench in a browser."""
    # The imports make many objects and no garbage, so collecting meanwhile would only delay the start.
    gc.disable()
    try:
        from evalcore.ui.server import serve
    finally:
        gc.freeze()
        gc.enable()

    serve(study, host=host, port=port, scheduler=scheduler, visitors=visitors, browser=browser)


@studies.command("list")
def list_all() -> None:
    """Show the studies that the app offers."""
    from evalcore.study.library import list_studies, studies_folder, study_name

    for folder in (folders := list_studies()):
        say(f"{folder}\t{study_name(folder)}")
    if not folders:
        warn(f"There are no studies in {studies_folder()} yet. `evalcore app` makes them.")


@studies.command("export")
def export(study: Folder, file: Archive, force: ForceFlag = False) -> None:
    """Write a study's inputs and finished results as one file."""
    from evalcore.study.archive import export_study, is_export_of
    from evalcore.study.outputs import require_output, writing

    opened = evalcore.Study(study, read_only=True)
    require_output(file, (), partial(is_export_of, opened), force=force, study=opened.folder)
    with writing(file) as sink:
        export_study(opened, sink)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@studies.command("import")
def import_archive(
    file: Archive,
    study: Annotated[
        Path | None,
        typer.Argument(metavar="[STUDY]", help="A new folder. The default is among the app's studies."),
    ] = None,
) -> None:
    """Make a new study from an exported one."""
    from evalcore.study.archive import import_study
    from evalcore.study.library import free_folder

    say(str(import_study(file, study or free_folder(file.stem)).folder))


@studies.command("check")
def check(study: Folder) -> None:
    """Read every file of a study, and exit 1 if any is damaged."""
    from evalcore.store.index import DamagedIndex

    try:
        problems = evalcore.Study(study, create=False).check()
    except DamagedIndex as error:
        problems = [str(error)]
    say("\n".join(problems) or "Every file is as it was written.")
    raise typer.Exit(1 if problems else 0)


@studies.command("resume")
def resume(study: Folder, scheduler: SchedulerFlag = None) -> None:
    """Finish interrupted jobs, delete the results of removed inputs, and exit 1 if a job fails."""
    opened = evalcore.Study(study, scheduler=scheduler, create=False)
    left = opened.abandoned()
    with progress_bar() as progress:
        failures = opened.run(left, progress)
    opened.prune()
    for failure in failures:
        warn(f"{failure.label}: {failure.error or 'cancelled'}")
    say(f"Finished {len(left) - len(failures):,} of {len(left):,} jobs.")
    raise typer.Exit(1 if failures else 0)


@studies.command("delete")
def delete(study: Folder, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a study with its data and results."""
    from evalcore.store.index import DamagedIndex
    from evalcore.study.library import delete_study

    # A wrong path is refused before the question is asked.
    with suppress(DamagedIndex):
        evalcore.Study(study, create=False)
    if yes or typer.confirm(f"Delete the study in {study.expanduser().resolve()} for good?", abort=True):
        delete_study(study)
