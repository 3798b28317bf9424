"""One table that was written as several files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from evalcore.readers import names
from evalcore.readers.cells import as_text
from evalcore.readers.source import Source
from evalcore.readers.table import Column, RawTable, named

# As Spark and Dask, Hugging Face, BigQuery and Snowflake number their files.
_SHARD_MARK = re.compile(
    r"(?:^|(?<=/))part[-.]\d[^/]*$|"
    r"[-_.]?(?:\d+-of-\d+(?:-[0-9a-f]{16})?|000\d{9}|_\d+_\d+_\d+(?=\.csv\.gz|\.snappy)|shard[-_]?\d+)"
)


def by_shard_names(files: Sequence[Source], fallback: str) -> list[Source]:
    """Files whose names say that they are slices of one table become one source, in place of the first."""
    families: dict[object, list[Source]] = {}
    for place, file in enumerate(files):
        family, is_marked = _SHARD_MARK.subn("", file.name)
        folder = getattr(file.content, "parent", None)
        families.setdefault((folder, family) if is_marked and not file.is_folder else place, []).append(file)
    return [group[0] if len(group) == 1 else as_one(group, fallback) for group in families.values()]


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


def with_partitions(table: RawTable, file: Source, *roles: str) -> RawTable:
    added = {
        name: pa.repeat(pa.scalar(value, pa.large_string()), len(table))
        for name, value in partitions(file.name, *roles).items()
        if name not in table.columns and table.has_header
    }
    return replace(table, columns=table.columns | added)


def with_kinds(tables: list[RawTable], files: Sequence[Source]) -> list[RawTable]:
    """Files called views.csv and returns.csv hold a kind of event each, which becomes a column."""
    kinds = [re.sub(r"[-_. ]*\d+", "", file.stem) for file in files]
    if len(set(map(names.step, kinds)) - {None}) < 2 or not tables[0].has_header:
        return tables
    return [
        replace(table, columns={**table.columns, "(file)": pa.repeat(kind, len(table))})
        for table, kind in zip(tables, kinds, strict=True)
    ]


def are_slices(tables: Sequence[RawTable]) -> bool:
    """Whether they have the same columns, but for a few that some lack, and are no versions of each other."""
    tables = _under_one_header(tables)
    headings = [set(table.columns) for table in tables]
    widest, shared = max(headings, key=len), set.intersection(*headings)
    keys = [name for name in shared if names.is_known(name, "item", "key", "user", "time")]
    has_other_keys = any(
        names.is_known(name, "item", "key", "user") for name in set.union(*headings) - shared
    )
    if has_other_keys or len(shared) <= len(widest) / 2:
        return False
    keys = keys or sorted(shared)[:8]
    rows = [pa.table({key: as_text(table.columns[key]) for key in keys}) for table in tables]
    *counts, together = (len(each.group_by(keys).aggregate([])) for each in (*rows, pa.concat_tables(rows)))
    return together - max(counts) > (sum(counts) - max(counts)) / 2


def joined(tables: Sequence[RawTable]) -> RawTable:
    parts = [pa.table(table.columns) for table in _under_one_header(tables)]
    try:
        whole = pa.concat_tables(parts, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        # A column may be text in one file and numbers in the next.
        texts = [
            pa.table([_as_plain(column) for column in part.columns], part.column_names) for part in parts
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


def _as_plain(column: Column) -> Column:
    return column if pa.types.is_nested(column.type) else as_text(column)


def _under_one_header(tables: Sequence[RawTable]) -> list[RawTable]:
    """Where a file was cut by lines, only the first piece has the header."""
    first = tables[0]
    return [
        replace(
            table, columns=named(first.columns, list(table.columns.values())), has_header=first.has_header
        )
        if not table.has_header and len(table.columns) == len(first.columns)
        else table
        for table in tables
    ]
