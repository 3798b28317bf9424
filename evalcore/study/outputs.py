"""Writing a verb's files, under one rule.

An output is never an input or a study's own file. It replaces what the same command wrote before, and any other
file only by force.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source
from evalcore.readers.id_lists import id_list_for
from evalcore.store.files import ARRAYS_FOLDER
from evalcore.store.index import INDEX_FILE
from evalcore.store.processes import passing_prefix

RECIPE_KEY = b"evalcore.recipe"
_INDEX_FILES = {INDEX_FILE + ending for ending in ("", "-journal", "-wal", "-shm")}


def require_output(
    path: Path,
    inputs: Any,
    is_repeat: Callable[[Path], bool],
    *,
    force: bool,
    study: Path | None = None,
) -> None:
    """Refuse a file that must not or cannot be written. Call it before the work, so that none is lost.

    ``inputs`` is all that the verb was given to read, ``is_repeat`` says whether the same command wrote the file
    that is there now, and ``study`` is the folder of a study that the verb may be about to make.
    """
    _require_folder(path.parent)
    target = _real(path)
    for given in input_paths(inputs):
        if _overlaps(path, given):
            harm = f"is inside the input {given}" if given.is_dir() else "is an input"
            raise InputError(f"{path} {harm}, and an input is never overwritten. Write somewhere else.")
    if _is_a_studys(target, study and _real(study.expanduser())):
        raise InputError(f"{path} belongs to a study, and is never overwritten. Write somewhere else.")
    if not os.path.exists(target):
        return
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "no plain file"
        raise InputError(f"{path} is {kind}. Name a file, such as report.html or vectors.parquet.")
    if force or not target.stat().st_size:
        return
    # A file that cannot be read is not known to be ours.
    with suppress(OSError, ValueError, pa.ArrowException):
        if is_repeat(target):
            return
    raise InputError(
        f"{path} exists, and is not known to come from this same command. Write somewhere else, or replace it "
        "with --force (force=True in Python)."
    )


def require_distinct(outputs: Mapping[str, Path | None]) -> None:
    """Refuse two of a command's outputs, given by their flags, that would be one file."""
    for (flag, path), (other_flag, other) in combinations(outputs.items(), 2):
        # Some disks ignore case.
        if path and other and (str(_real(path)).lower() == str(_real(other)).lower() or _same(path, other)):
            raise InputError(f"{flag} and {other_flag} both name {path}. Give each a file of its own.")


def _require_folder(folder: Path) -> None:
    """Refuse a folder that could not be made or written to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        cause = "may not be written to" if nearest.is_dir() else "is not a folder"
        raise InputError(f"Cannot write into {folder}: {nearest} {cause}. Name another folder.")


def input_paths(given: Any) -> Iterator[Path]:
    """Yield the files and folders among a verb's arguments, however nested, and the id lists that go with them."""
    if isinstance(given, str | Path):
        with suppress(InputError):
            yield from input_paths(Source.at(given))
    elif isinstance(given, Source):
        yield from input_paths(given.parts)
        if isinstance(given.content, Path):
            yield given.content.absolute()
            with suppress(InputError, OSError):
                if not given.is_folder and (id_list := id_list_for(given)):
                    yield Path(str(id_list.content)).absolute()
    elif isinstance(given, ReadOptions):
        if isinstance(given.ids, str | Path | Source):
            yield from input_paths(given.ids)
    elif isinstance(given, Mapping | list | tuple):
        members: Iterable[Any] = given.values() if isinstance(given, Mapping) else given
        for member in members:
            yield from input_paths(member)


def marked(parquet: bytes, recipe: str) -> bytes:
    """Return the same Parquet file, with the recipe by which a repeat of the command will know it."""
    table, sink = pq.read_table(pa.BufferReader(parquet)), pa.BufferOutputStream()
    metadata = (table.schema.metadata or {}) | {RECIPE_KEY: recipe}
    pq.write_table(table.replace_schema_metadata(metadata), sink)
    return bytes(sink.getvalue())


def recipe_of(path: Path) -> str:
    """Return what a Parquet file was ``marked`` with, or an empty text."""
    return str((pq.read_schema(path).metadata or {}).get(RECIPE_KEY, b"").decode())


def write_file(path: Path, content: bytes) -> Path:
    with writing(path) as sink:
        sink.write(content)
    return path


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Write, then rename, so that a reader never meets half a file and a failure leaves the old one."""
    partial = path.with_name(f".{passing_prefix(path.parent)}{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as sink:
                yield sink
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Check the path and the free space."
        ) from None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same(one: Path, other: Path) -> bool:
    """Compare by identity, which sees through hard links and a disk that ignores case."""
    return os.path.exists(one) and os.path.exists(other) and one.samefile(other)


def _overlaps(path: Path, given: Path) -> bool:
    """Say whether the path is the input, lies in it, or is what a link in it leads to."""
    target = _real(path)
    places = {target, *target.parents, _real(path.parent), *_real(path.parent).parents}
    if any(_same(place, given) for place in places):
        return True
    return os.path.exists(target) and any(_same(target, member) for member in given.rglob("*"))


def _is_a_studys(target: Path, study: Path | None) -> bool:
    own = [study / INDEX_FILE, *study.glob(f"{ARRAYS_FOLDER}/*")] if study else []
    return (
        target == study
        or any(_same(target, file) for file in own)
        or target.name.lower() in _INDEX_FILES
        or any(
            place.name.lower() == ARRAYS_FOLDER
            and (place.parent == study or os.path.exists(place.parent / INDEX_FILE))
            for place in (target, *target.parents)
        )
    )
