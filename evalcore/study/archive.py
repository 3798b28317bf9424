"""A study as one zip file, to keep or to send."""

import shutil
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from evalcore.jobs.study import Study
from evalcore.store.files import ARRAYS_FOLDER, FILE_NAME
from evalcore.store.index import INDEX_FILE, SCHEMA, Index, StudyError, cannot_write
from evalcore.store.processes import passing_folder
from evalcore.store.reach import drop_unreachable
from evalcore.store.refs import files_of, from_json
from evalcore.store.store import ENTRIES_WITH_FILES

SUFFIX = ".evalcore"


def export_study(study: Study, sink: BinaryIO) -> None:
    """Write the inputs and the finished results, less those that came from inputs since removed."""
    with passing_folder() as folder, zipfile.ZipFile(sink, "w") as archive:
        study.index.copy_to(Path(folder, INDEX_FILE))
        index = Index(Path(folder), read_only=False, durable=False)
        index.set("name", study.name)
        names = _keep_finished(index)
        index.query("VACUUM")
        index.close()
        archive.write(index.path, INDEX_FILE, zipfile.ZIP_DEFLATED)
        for name in names:
            with study.naming_damage():
                archive.writestr(f"{ARRAYS_FOLDER}/{name}.arrow", study.files.buffer(name))


def is_export_of(study: Study, path: Path) -> bool:
    """Say whether the file is an export of a study of this name."""
    try:
        with passing_folder() as folder, zipfile.ZipFile(path) as archive:
            archive.extract(INDEX_FILE, folder)
            with closing(Index(Path(folder), read_only=True, durable=False)) as index:
                return bool(index.get("name") == study.name)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, StudyError):
        return False


def import_study(source: Path | BinaryIO, folder: Path) -> Study:
    """Unpack an archive as the new study ``folder``, whole or not at all. It starts no jobs."""
    if folder.exists():
        raise StudyError(f"{folder} exists already. Import into a new folder.")
    title = Path(source.name).name if hasattr(source, "name") else "The file"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with passing_folder(folder.parent) as passing:
            unpacked = Path(passing, "study")
            _unpack(source, unpacked)
            _vet(unpacked)
            unpacked.rename(folder)
    except (StudyError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        cause = str(error).replace(str(unpacked), "the archive").rstrip(".")
        raise StudyError(f"{title} cannot be imported: {cause}. Nothing was changed.") from None
    except OSError as error:
        if isinstance(source, Path) and error.filename == str(source):
            raise StudyError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
        raise cannot_write(folder, error.strerror or str(error)) from None
    return Study(folder)


def _unpack(source: Path | BinaryIO, folder: Path) -> None:
    """Only the names that a study can hold are taken, and always as plain files."""
    if not zipfile.is_zipfile(source) and not (isinstance(source, Path) and not source.is_file()):
        raise StudyError("it is not an exported study, or it was cut short. Export it again")
    with zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if member.filename != f"{ARRAYS_FOLDER}/"]
        for member in members:
            stem = member.filename.removeprefix(f"{ARRAYS_FOLDER}/").removesuffix(".arrow")
            is_array = FILE_NAME.fullmatch(stem) and member.filename == f"{ARRAYS_FOLDER}/{stem}.arrow"
            if member.filename != INDEX_FILE and not is_array:
                raise StudyError(f"it holds {member.filename[:80]!r}, which is no part of a study")
        if INDEX_FILE not in archive.namelist():
            raise StudyError(f"it has no {INDEX_FILE}. Export it again")
        needed, free = sum(member.file_size for member in members), shutil.disk_usage(folder.parent).free
        if needed > free:
            raise StudyError(
                f"it unpacks to {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free"
            )
        (folder / ARRAYS_FOLDER).mkdir(parents=True)
        for member in members:
            with archive.open(member) as packed, (folder / member.filename).open("wb") as file:
                shutil.copyfileobj(packed, file)


def _vet(folder: Path) -> None:
    study = Study(folder, durable=False)
    try:
        # A trigger or a view would run the sender's SQL on every later use.
        tables = study.index.query("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
        if {row[0] for row in tables} != set(SCHEMA):
            raise StudyError("its index has other tables than a study's")
        _keep_finished(study.index)
        _ = study.name, study.candidates, study.own_results, study.log_split(), study.label_split()
        if problems := study.check():
            raise StudyError(problems[0].partition(". Add")[0])
    except (TypeError, LookupError, AttributeError):
        raise StudyError("its index is damaged") from None
    finally:
        study.index.close()


def _keep_finished(index: Index) -> list[str]:
    """Drop every job that is unfinished or whose inputs are gone, and return the files that remain."""
    with index.transaction():
        index.query("DELETE FROM jobs WHERE state != 'done'")
        inputs = files_of([from_json(index.get(name)) for name in ENTRIES_WITH_FILES])
        return sorted(drop_unreachable(index, inputs))
