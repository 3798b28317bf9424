"""The folder where a person's studies are kept, and the demo that it starts with."""

import os
import shutil
import tempfile
from pathlib import Path

from evalcore.study.index import INDEX_FILE, StudyError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and the demo inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
DEMO = APP_ROOT / "data" / "demo"


def studies_folder() -> Path:
    return Path(os.environ.get("EVALCORE_STUDIES") or "~/evalcore-studies").expanduser().resolve()


def list_studies() -> list[Path]:
    return sorted(path.parent for path in studies_folder().glob(f"[!.]*/{INDEX_FILE}"))


def demo_folder() -> Path:
    """The person's own copy of the demo, made on first use, since the installed one may be read-only."""
    folder = studies_folder() / "demo"
    if folder.exists() or not (DEMO / INDEX_FILE).exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as passing:
            copy = Path(passing, "demo")
            for source in (path for path in DEMO.rglob("*") if path.is_file()):
                target = copy / source.relative_to(DEMO)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            copy.rename(folder)
    except OSError as error:
        if not folder.exists():
            raise StudyError(
                f"Cannot copy the demo to {folder}: {error.strerror}. Set EVALCORE_STUDIES to a writable folder."
            ) from None
    return folder
