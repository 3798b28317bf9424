"""The folder where a person's studies are kept, and the demo that it starts with."""

import itertools
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from evalcore.domain.file_names import file_name
from evalcore.domain.wording import counted
from evalcore.jobs.status import current_step
from evalcore.jobs.study import Study
from evalcore.store.files import remove_arrays
from evalcore.store.index import INDEX_FILE, StudyError, close_indexes
from evalcore.store.index import DamagedIndex as DamagedIndex
from evalcore.store.memory import RESULTS
from evalcore.store.processes import passing_folder

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and the demo inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
DEMO = APP_ROOT / "data" / "demo"
_RELEASE_SECONDS: float = 3


def studies_folder() -> Path:
    return Path(os.environ.get("EVALCORE_STUDIES") or "~/evalcore-studies").expanduser().resolve()


def list_studies() -> list[Path]:
    return sorted(path.parent for path in studies_folder().glob(f"[!.]*/{INDEX_FILE}"))


def is_study(folder: Path) -> bool:
    return (folder / INDEX_FILE).exists()


def activity(study: Study) -> str:
    """Say what the study's jobs are doing, or nothing if none is waiting or running."""
    active = study.active()
    return f"{counted(len(active), 'job')} to go. {current_step(active)}" if active else ""


def study_name(folder: Path) -> str:
    """Return the study's name, or its folder's if it cannot be opened."""
    try:
        key = str(folder), "name", (folder / INDEX_FILE).stat().st_mtime_ns
        return RESULTS.get(key, lambda: Study(folder, read_only=True).name)
    except (OSError, ValueError):
        return folder.name


def free_folder(name: str) -> Path:
    """Return an unused folder in the library, named after ``name`` as far as a path safely can be."""
    stem = file_name(name).lower()
    folders = (studies_folder() / (f"{stem}-{n}" if n > 1 else stem) for n in itertools.count(1))
    return next(folder for folder in folders if not folder.exists() and folder.name != "demo")


def create_study(name: str) -> Study:
    if not name.strip():
        raise StudyError("A study needs a name. Type at least one character.")
    study = Study(free_folder(name))
    study.rename(name)
    return study


def delete_study(study: Study | Path) -> None:
    """Stop its jobs and remove its own files. Anything else that someone put in the folder stays.

    A study too damaged to open is given by its folder.
    """
    if isinstance(study, Path):
        with suppress(DamagedIndex):
            study = Study(study, create=False)
    if isinstance(study, Study):
        study.require_writable()
        # A damaged study, or one on a full disk, must still be deletable.
        with suppress(StudyError):
            study.cancel()
    folder = study.folder if isinstance(study, Study) else study.expanduser().resolve()
    # A cancelled job's worker may write for a moment more, though not once the folder is gone.
    for pause in (0, 0.1, 0.4):
        time.sleep(pause)
        _remove_index(folder)
        remove_arrays(folder)
        with suppress(OSError):
            (folder / f"{INDEX_FILE}-journal").unlink(missing_ok=True)
            folder.rmdir()
        if not folder.exists():
            return


def _remove_index(folder: Path) -> None:
    """Windows deletes no open file, and a cancelled job's worker takes a moment to let go of it."""
    deadline = time.monotonic() + _RELEASE_SECONDS
    while True:
        close_indexes(folder)
        try:
            return (folder / INDEX_FILE).unlink(missing_ok=True)
        except OSError as error:
            if time.monotonic() >= deadline:
                raise StudyError(
                    f"Cannot delete the study in {folder}: {error.strerror}. Its data and results are kept. "
                    "Close other programs that have it open, and check the folder's permissions."
                ) from None
        time.sleep(0.1)


def demo_folder() -> Path:
    """Return the person's own copy of the demo, made on first use, since the installed one may be read-only."""
    folder = studies_folder() / "demo"
    if is_study(folder) or not is_study(DEMO):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with passing_folder(folder.parent) as passing:
            copy = Path(passing, "demo")
            for source in (path for path in DEMO.rglob("*") if path.is_file()):
                target = copy / source.relative_to(DEMO)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            copy.rename(folder)
    except OSError as error:
        if not is_study(folder):
            raise StudyError(
                f"Cannot copy the demo to {folder}: {error.strerror}. "
                "Set EVALCORE_STUDIES to a writable folder."
            ) from None
    return folder
