"""Names for the processes that own unfinished jobs, from which anyone can tell whether they still live."""

import os
from functools import cache

import psutil


def this_process() -> str | None:
    return _own_name(os.getpid())


def is_alive(owner: str | None) -> bool:
    pid = (owner or "").partition("@")[0]
    return owner == this_process() or (pid.isdigit() and _name(int(pid)) == owner)


def is_running(pid: int) -> bool:
    """A killed process that nobody has collected yet does not count."""
    return _name(pid) is not None


@cache
def _own_name(pid: int) -> str | None:
    return _name(pid)


def _name(pid: int) -> str | None:
    """The id and the start time, since ids are used again."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot, so that setting the clock changes nothing.
        return f"{pid}@{process.create_time() - psutil.boot_time():.2f}"
    except psutil.Error:
        return None
