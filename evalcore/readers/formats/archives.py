"""The files inside a folder or an archive."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits
from evalcore.readers.formats.arrays import is_npz
from evalcore.readers.formats.shards import require_every_shard
from evalcore.readers.formats.table import binary_format
from evalcore.readers.source import PACKED_SUFFIX, Source, natural_order, open_zip

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_MARKERS = re.compile(
    r"_(SUCCESS|(common_)?metadata|(started|committed)_\d+)|Thumbs\.db|(README|LICENSE)(\.\w+)?|.*\.(md|crc|sql|ya?ml|transform\.npz)|"
    r"(dataset_(infos?|dict)|state)\.json|cache-[0-9a-f]{16}\w*\.arrow|(.*[-_.])?(?i:manifest|schema)(\.json)?|"
)


def members(source: Source, depth: int = 0) -> list[Source]:
    """All that a folder or an archive holds, named by its path there; any other file is its own only member."""
    if source.parts:
        inside = list(source.parts)
    elif isinstance(source.content, Path) and source.is_folder:
        inside = list(islice(_files_under(source.content), limits.MAX_FILES + 1))
        limits.require_at_most(len(inside), limits.MAX_FILES, "files or more")
    else:
        limits.require_at_most(source.size, limits.MAX_FILE_BYTES, "bytes")
        unpacked = _unpack(source)
        if unpacked is None:
            return [source]
        limits.require_at_most(depth + 1, limits.MAX_ARCHIVE_DEPTH, "archives inside one another")
        inside = [leaf for member in unpacked for leaf in members(member, depth + 1)]
    if any("_delta_log/" in member.name for member in inside):
        raise InputError("It is a Delta table, whose files include deleted rows. Export it as plain Parquet.")
    if not inside:
        raise InputError("It holds no files. Check that it is the right folder or archive.")
    if source.is_folder or len(inside) > 1:
        require_every_shard(inside)
    return sorted(inside, key=lambda member: (natural_order(member.name), member.name))


def _files_under(folder: Path, prefix: str = "") -> Iterator[Source]:
    limits.require_at_most(prefix.count("/"), limits.MAX_NESTING, "folders inside one another")
    for path in folder.iterdir():
        if path.is_dir() and not is_clutter(f"{path.name}/any"):
            yield from _files_under(path, f"{prefix}{path.name}/")
        elif path.is_file() and not is_clutter(path.name):
            yield Source(prefix + path.name, path)


def _unpack(source: Source) -> list[Source] | None:
    head = source.head(16)
    for magic, opener in _STREAMS.items():
        if re.match(magic, head):
            unpacked = io.BytesIO()
            with source.open() as packed, opener(packed) as stream:
                # A stream does not declare its size, so the limit is held while it grows.
                while block := stream.read(1 << 24):
                    unpacked.write(block)
                    limits.require_room_to_unpack(unpacked.tell(), source.size)
            return [Source(PACKED_SUFFIX.sub("", source.name), unpacked.getvalue())]
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    if binary_format(source) and not (is_npz(source) and source.name.lower().endswith(".zip")):
        return None
    with open_zip(source) as archive:
        files = (entry for entry in archive.infolist() if not (is_clutter(entry.filename) or entry.is_dir()))
        return [Source(entry.filename, archive.read(entry)) for entry in files]


def is_clutter(name: str) -> bool:
    """Whether this is hidden, or one of the markers and descriptions that exporters put beside their data."""
    hidden = re.search(r"(^|/)(\.[^./]|(__MACOSX|_temporary|_spark_metadata)/)", name)
    return bool(hidden or _MARKERS.fullmatch(name.rpartition("/")[2]))
