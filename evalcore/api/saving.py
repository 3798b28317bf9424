"""Writing a verb's files into a folder of the user's."""

import os
from pathlib import Path

from evalcore.domain import InputError


def require_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that could not be made or written to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        cause = "may not be written to" if nearest.is_dir() else "is not a folder"
        raise InputError(f"Cannot write into {folder}: {nearest} {cause}. Name another folder.")


def write_file(path: Path, content: bytes) -> Path:
    """Write, then rename, so that a reader never meets half a file."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another folder.") from None
    return path
