"""A text encoder's files on disk."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from evalcore.domain import InputError
from evalcore.domain.digest import digest_of


def checksum_of(model: str) -> str | None:
    """Name the content of a model's folder. Return None for anything else, such as a name on Hugging Face."""
    try:
        files = [
            (path.relative_to(model).as_posix(), _file_digest(path.resolve(), _state_of(path)))
            for path in _model_files(model)
        ]
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}). Copy the model again."
        ) from None
    return digest_of(sorted(files))[:16] if files else None


def _model_files(model: str) -> list[Path]:
    # Or a slip such as "." would have a whole home folder read.
    if not any(os.path.isfile(os.path.join(model, name)) for name in ("config.json", "modules.json")):
        return []
    files = []
    for folder, inner, names in os.walk(model, followlinks=True):
        inner[:] = [name for name in inner if not name.startswith(".")]
        files += [Path(folder, name) for name in names if not name.startswith(".")]
    return files


def _state_of(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@lru_cache(maxsize=1024)
def _file_digest(path: Path, state: tuple[int, ...]) -> str:
    """Digest a file. That is remembered until its ``state`` changes, since the Train page asks at every click."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
