"""One table that was written as several files."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import as_text
from evalcore.readers.options import Kind, quoted
from evalcore.readers.roles import part_names
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable, named

# As Spark and Dask, Hugging Face, BigQuery and Snowflake number their files.
_SHARD_MARK = re.compile(
    r"(?:^|(?<=/))part[-.]\d[^/]*$|"
    r"[-_.]?(?:\d+-of-\d+(?:-[0-9a-f]{16})?|000\d{9}|_\d+_\d+_\d+(?=\.csv\.gz|\.snappy)|shard[-_]?\d+)"
)
RUN_MARK = re.compile(r"(?:^|[-_. ]+)(?:run|seed|rep)[-_= ]?\d+(?=$|[-_. ])", re.IGNORECASE)
_ONE_OF = re.compile(r"(.*?)(?<!\d)(\d{1,9})-of-(\d{1,9})")


def by_shard_names(files: Sequence[Source], fallback: str) -> list[Source]:
    """Files whose names say that they are slices of one table become one source, in place of the first."""
    families: dict[object, list[Source]] = {}
    for place, file in enumerate(files):
        family, is_marked = _SHARD_MARK.subn("", file.name)
        folder = getattr(file.content, "parent", None)
        families.setdefault((folder, family) if is_marked and not file.is_folder else place, []).append(file)
    return [group[0] if len(group) == 1 else as_one(group, fallback) for group in families.values()]


def require_every_shard(files: Sequence[Source]) -> None:
    """Names that end like ``-of-00004`` tell how many files the table has."""
    numbers: dict[tuple[str, int], set[int]] = {}
    for mark in filter(None, (_ONE_OF.match(file.name) for file in files)):
        numbers.setdefault((mark[1], int(mark[3])), set()).add(int(mark[2]))
    for (family, count), held in numbers.items():
        if len(held) < count:
            found = f"It has {len(held):,} of the {count:,} shards named {quoted(f'{family}…-of-…')}"
            raise InputError(f"{found}. Give them all together, or rename these to read a part.")


def lone_shard(source: object) -> list[str]:
    """A note for a file that is given without the other shards of its name."""
    mark = _ONE_OF.match(source.base_name) if isinstance(source, Source) and not source.parts else None
    return [f"By its name it is only one of {int(mark[3]):,} shards."] if mark and int(mark[3]) > 1 else []


def models(tables: Sequence[Source]) -> list[str]:
    """The model of each, if all came in shards and their paths differ by more than the number of a run."""
    paths = [[RUN_MARK.sub("", step) for step in table.name.split("/")] for table in tables]
    own = [[step for step in path if not all(step in other for other in paths)] for path in paths]
    found = ["-".join(step for step in path if step.strip(string.digits)) for path in own]
    return found if all(found) and all(table.parts for table in tables) else []


def as_one(files: Sequence[Source], fallback: str) -> Source:
    """Named by the folder that the files share and by what their own names share, or else ``fallback``."""
    paths = {(PurePosixPath(file.name).parent, _SHARD_MARK.sub("", file.stem)) for file in files}
    folders, stems = {folder for folder, _ in paths}, {re.sub(r"[-_. ]*\d+", "", stem) for _, stem in paths}
    stems = {stem for _, stem in paths} if len(paths) == 1 else stems
    stem = stems.pop() if len(stems) == 1 else ""
    name = (folders.pop() if len(folders) == 1 else PurePosixPath()) / stem
    parts = tuple(part for file in files for part in file.parts or [file])
    return Source(str(name) if name.name else fallback, b"", parts)


def without_descriptions(files: Sequence[Source]) -> list[Source]:
    """Beside data, a small JSON object with no list of fractions or records only describes it, as prose does."""

    def describes(file: Source) -> bool:
        if not re.fullmatch(r"\D*\.(json|txt|log)", file.base_name) or file.size >= 1 << 12:
            return False
        if file.name.endswith(".json"):
            return bool(re.fullmatch(rb"(?s)\s*\{(?!.*(\[\s*(-?\d*\.|[\[{])|\}\s*\{)).*", file.read()))
        lines = file.read().strip().splitlines()[-3:]
        is_table = len(lines) > 1 and all(re.search(rb"\t|\S[,;|]\S|::|\S \S*\d\s*$", line) for line in lines)
        return not is_table and sum(other.name[-4:] != file.name[-4:] for other in files) > 1

    return [file for file in files if not describes(file)] or list(files)


def partitions(path: str, *roles: str) -> dict[str, str | None]:
    """A folder named like ``category=Garden`` holds a column that its files leave out. ``roles`` picks by name."""
    return {
        name: None if value in ("__HIVE_DEFAULT_PARTITION__", "NULL") else unquote(value)
        for name, value in re.findall(r"([^/=]+)=([^/]*)/", path)
        if not roles or names.is_known(name, *roles)
    }


def add_columns_of_names(tables: list[RawTable], files: Sequence[Source], kind: Kind | None) -> None:
    """Give back what only the paths hold: partitions, the split of train-0.csv, the events of views.csv."""
    added: list[dict[str, str | None]] = [{} for _ in files]
    if len({file.name.removesuffix(file.base_name) for file in files}) > 1:
        # Among vectors, any other partition's number would pass for a dimension.
        roles = ("run", "candidate") if kind == "embeddings" else ()
        added = [partitions(file.name, *roles) for file in files]
    steps = [re.sub(r"[-_. ]*\d+", "", file.stem) for file in files]
    if kind in (None, "log") and len(set(map(names.step, steps)) - {None}) > 1:
        added = [each | {"(file)": step} for each, step in zip(added, steps, strict=True)]
    splits = [part_names(pa.array(re.split(r"[\W\d_]+", file.name))).drop_null()[-1:] for file in files]
    found = pa.concat_arrays(splits).to_pylist()
    if kind != "embeddings" and len(found) == len(files) and {"train"} < set(found):
        added = [each | {"split": split} for each, split in zip(added, found, strict=True)]
    for table, values in zip(tables, added, strict=True):
        for key, value in values.items() if table.has_header else ():
            table.columns.setdefault(key, pa.repeat(pa.scalar(value, pa.large_string()), len(table)))


def are_slices(tables: Sequence[RawTable]) -> bool:
    """Whether they have the same columns, but for a few that some lack, and are no versions of each other."""
    tables = _under_one_header(tables)
    headings = [set(table.columns) for table in tables]
    widest, shared = max(headings, key=len), set.intersection(*headings)
    keys = [name for name in shared if names.is_known(name, "item", "key", "user", "time")]
    partial = set.union(*headings) - shared
    if any(names.is_known(name, "item", "key", "user") for name in partial) or len(shared) <= len(widest) / 2:
        return False
    keys = keys or sorted(shared)[:8]
    rows = [pa.table({key: as_text(table.columns[key]) for key in keys}) for table in tables]
    *counts, together = (len(each.group_by(keys).aggregate([])) for each in (*rows, pa.concat_tables(rows)))
    return together - max(counts) > (sum(counts) - max(counts)) / 2


def joined(tables: Sequence[RawTable]) -> RawTable:
    tables = _under_one_header(tables)
    try:
        whole = pa.concat_tables([pa.table(table.columns) for table in tables], promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        # A column may be text in one file and numbers in the next.
        texts = [
            pa.table({key: each if pa.types.is_nested(each.type) else as_text(each) for key, each in columns})
            for columns in (table.columns.items() for table in tables)
        ]
        whole = pa.concat_tables(texts, promote_options="permissive")
    notes = (f"Read {len(tables):,} files as one table.", *(note for table in tables for note in table.notes))
    return replace(
        tables[0],
        columns=named(whole.column_names, whole.columns),
        notes=tuple(dict.fromkeys(notes)),
        flaws=tuple(flaw for table in tables for flaw in table.flaws),
        ragged=[row for table in tables for row in table.ragged],
        file_lengths=[len(table) for table in tables],
    )


def _under_one_header(tables: Sequence[RawTable]) -> list[RawTable]:
    """Where a file was cut by lines, only the first piece has the header."""
    first = tables[0]
    return [
        replace(table, columns=named(first.columns, [*table.columns.values()]), has_header=first.has_header)
        if not table.has_header and len(table.columns) == len(first.columns)
        else table
        for table in tables
    ]
