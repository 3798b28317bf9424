"""``evalcore study``: looking after studies from a terminal."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from evalcore.terminal.shell import ForceFlag, SchedulerFlag, app, progress_bar, say, warn

studies = typer.Typer(help="List, export, import, check, resume and delete studies.", no_args_is_help=True)
app.add_typer(studies, name="study")

Folder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
Archive = Annotated[Path, typer.Argument(metavar="FILE", help="The archive, by custom NAME.evalcore.")]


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
    from evalcore.jobs import Study
    from evalcore.study.archive import export_study, is_export_of
    from evalcore.study.outputs import require_output, writing

    opened = Study(study, read_only=True)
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
    from evalcore.jobs import Study
    from evalcore.store.index import DamagedIndex

    try:
        problems = Study(study, create=False).check()
    except DamagedIndex as error:
        problems = [str(error)]
    say("\n".join(problems) or "Every file is as it was written.")
    raise typer.Exit(1 if problems else 0)


@studies.command("resume")
def resume(study: Folder, scheduler: SchedulerFlag = None) -> None:
    """Finish interrupted jobs, delete the results of removed inputs, and exit 1 if a job fails."""
    from evalcore.jobs import Study

    opened = Study(study, scheduler=scheduler, create=False)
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
    from evalcore.jobs import Study
    from evalcore.store.index import DamagedIndex
    from evalcore.study.library import delete_study

    # A wrong path is refused before the question is asked.
    with suppress(DamagedIndex):
        Study(study, create=False)
    if yes or typer.confirm(f"Delete the study in {study.expanduser().resolve()} for good?", abort=True):
        delete_study(study)
