"""The limits of the Linux container (control group) around this process, which the host's figures ignore."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# Limit, use, and the prefix of the statistics that include subgroups: in version 2, then in version 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


@cache
def core_limit() -> float:
    """Return how many cores' worth of time is allowed, which is infinite where there is no limit."""
    cores = math.inf
    for group in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            # No limit is written as "max" or as -1.
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in _words(group / name))
                if quota > 0:
                    cores = min(cores, quota / period)
    return cores


def memory_limit() -> float:
    """Return how many bytes are allowed. That is infinite, or beyond any machine, where there is no limit."""
    return min((limit for limit, _ in _memory()), default=math.inf)


def memory_left() -> float:
    """Return how many of those bytes are still to be had."""
    return min((max(0, limit - used) for limit, used in _memory()), default=math.inf)


def _memory() -> Iterator[tuple[int, int]]:
    """Yield each limit with its use, less the cached files that the system drops when it needs the room."""
    for group in _groups("memory"):
        for limit_file, use_file, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                limit, used = (int(*_words(group / name)) for name in (limit_file, use_file))
                words = _words(group / "memory.stat")
                counts = dict(zip(words[::2], map(int, words[1::2]), strict=True))
                cached = counts.get(f"{prefix}active_file", 0) + counts.get(f"{prefix}inactive_file", 0)
                yield limit, used - cached


def _groups(controller: str) -> Iterator[Path]:
    """Yield this process's group and those above it, since any of them may set a limit."""
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text("utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root, own = _GROUPS / controller if controllers else _GROUPS, Path(path.lstrip("/"))
                yield from (root / group for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    return path.read_text("utf-8").split()
