"""What a file may ask of the machine. Readers check these before they allocate."""

import math

import psutil
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.domain.container import memory_left

GIB = 1 << 30
MAX_FILE_BYTES = 64 * GIB
MAX_UNPACKED_BYTES = 32 * GIB
MAX_ITEMS = 50_000_000
MAX_ROWS = 1_000_000_000
MAX_DIMENSIONS = 65_536
MAX_COLUMNS = MAX_DIMENSIONS + 64
MAX_FILES = 10_000
MAX_ARCHIVE_DEPTH = 3
MAX_NESTING = 16
MAX_PACKING_RATIO = 1100  # Just above the most that gzip can reach.


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"It has {count:,} {what}, and the limit is {limit:,}. Split it or export less.")


def require_memory(n_bytes: float) -> None:
    # Asking the system costs more than reading a small file.
    if n_bytes > 1 << 24 and n_bytes > (free := free_memory()):
        lack = f"It needs about {n_bytes / GIB:,.1f} GiB of memory, and {free / GIB:,.1f} GiB is free."
        raise InputError(f"{lack} Close other programs, export fewer rows or use a larger machine.")


def require_room_to_unpack(n_bytes: int, n_packed: float = math.inf) -> None:
    require_at_most(n_bytes, MAX_UNPACKED_BYTES, "bytes when unpacked")
    require_memory(2 * n_bytes)
    if n_bytes > max(1 << 26, MAX_PACKING_RATIO * n_packed):
        raise InputError(f"It unpacks to over {MAX_PACKING_RATIO:,} times its size. Unpack it first.")


def require_shape(shape: tuple[int, ...]) -> None:
    """Of items × dimensions, or of runs of those."""
    require_at_most(max(shape[:-1], default=0), MAX_ITEMS, "vectors")
    require_at_most(max(shape[1:][-1:], default=0), MAX_DIMENSIONS, "dimensions")


def require_matrix(rows: int, dim: int) -> None:
    require_shape((rows, dim))
    require_memory(4 * rows * dim)


def require_held(claimed: int, held: int, what: str) -> None:
    if claimed > held:
        raise InputError(f"It is cut short: its header promises {what}, more than it holds. Copy it again.")


def free_memory() -> int:
    return int(min(psutil.virtual_memory().available, memory_left()))


def release_freed_memory() -> None:
    """Arrow keeps what it has freed, such as parsed text, where numpy cannot use it."""
    pa.default_memory_pool().release_unused()
