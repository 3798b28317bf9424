"""Names for the processes that own unfinished jobs, from which anyone can tell whether they still live."""

import os
import sys
from functools import cache

import psutil

# Two processes' readings of one start time can differ by a second, as the system corrects its clock.
_SAME_START_SECONDS = 2


def this_process() -> str:
    """The id and the start time, since ids are used again."""
    return _own_name(os.getpid())


def is_alive(owner: str | None) -> bool:
    if owner == this_process():
        return True
    pid, _, named_start = (owner or "").partition("@")
    try:
        start = _start_time(int(pid))
        return start is not None and abs(start - float(named_start)) <= _SAME_START_SECONDS
    except ValueError:
        return False


def is_running(pid: int) -> bool:
    """A killed process that nobody has collected yet does not count."""
    return _start_time(pid) is not None


@cache
def _own_name(pid: int) -> str:
    return f"{pid}@{_start_time(pid) or 0:.2f}"


def _start_time(pid: int) -> float | None:
    """As the system records it, since boot time moves with the clock: from boot on Linux, elsewhere by date."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)
    except psutil.Error:
        return None
