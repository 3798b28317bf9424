"""The files inside a folder or an archive, and whether they are parts of one table."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.table import binary_format
from evalcore.readers.source import PACKED_SUFFIX, Source, natural_order, open_zip

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}


def members(source: Source, depth: int = 0) -> list[Source]:
    """What a folder or an archive holds, unpacked; any other file is its own only member."""
    if source.parts:
        inside = list(source.parts)
    elif isinstance(source.content, Path) and source.is_folder:
        paths = (path for path in source.content.iterdir() if path.is_file() or path.is_dir())
        inside = [Source(path.name, path) for path in paths if not _is_clutter(path.name)]
        limits.require_at_most(len(inside), limits.MAX_FILES, "files")
    else:
        limits.require_at_most(source.size, limits.MAX_FILE_BYTES, "bytes")
        unpacked = _unpack(source)
        if unpacked is None:
            return [source]
        limits.require_at_most(depth + 1, limits.MAX_ARCHIVE_DEPTH, "archives inside one another")
        inside = [leaf for member in unpacked for leaf in members(member, depth + 1)]
    if not inside:
        raise InputError("It holds no files. Check that it is the right folder or archive.")
    return sorted(inside, key=lambda member: (natural_order(member.name), member.name))


def are_parts(sources: list[Source]) -> bool:
    """Whether these files are slices of one table, as Spark and Dask write them."""
    folders = {source.name.removesuffix(source.base_name) for source in sources}
    return len(folders) == 1 and all(re.match(r"part[-.]\d", source.base_name) for source in sources)


def _unpack(source: Source) -> list[Source] | None:
    head = source.head(16)
    for magic, opener in _STREAMS.items():
        if re.match(magic, head):
            unpacked = io.BytesIO()
            with source.open() as packed, opener(packed) as stream:
                # A stream does not declare its size, so the limit is held while it grows.
                while block := stream.read(1 << 24):
                    unpacked.write(block)
                    limits.require_room_to_unpack(unpacked.tell())
            return [Source(PACKED_SUFFIX.sub("", source.name), unpacked.getvalue())]
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    if (own := binary_format(source)) and not (own.may_be_archive and source.name.lower().endswith(".zip")):
        return None
    with open_zip(source) as archive:
        files = (entry for entry in archive.infolist() if not (_is_clutter(entry.filename) or entry.is_dir()))
        return [Source(entry.filename, archive.read(entry)) for entry in files]


def _is_clutter(name: str) -> bool:
    hidden = any(re.match(r"\.[^.]|__MACOSX", step) for step in name.split("/"))
    markers = r"_(SUCCESS|(common_)?metadata|(started|committed)_\d+)|Thumbs\.db|(README|LICENSE)(\.\w+)?"
    return hidden or bool(re.fullmatch(rf"{markers}|.*\.md|", name.rpartition("/")[2]))
