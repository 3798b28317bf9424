"""Names for the processes that own unfinished jobs and files, from which anyone can tell whether they still live."""

import os
import platform
import re
import shutil
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# Two processes' readings of one start time can differ by a second, as the system corrects its clock.
_SAME_START_SECONDS = 2
# A process id means nothing on another machine, or in another container, that shares a folder.
_MACHINE = platform.node() + os.path.basename(os.path.realpath("/proc/self/ns/pid"))
_MARK = f"evalcore-{zlib.crc32(_MACHINE.encode()):08x}"


def this_process() -> str:
    """Return this process's id and start time, since ids are used again."""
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


def passing_prefix(folder: Path | None = None) -> str:
    """Return the start, after any dot, of a short-lived name that is cleared if this process is killed."""
    clear_abandoned(folder or Path(tempfile.gettempdir()))
    return f"{_MARK}-{os.getpid()}-"


def passing_folder(parent: Path | None = None) -> tempfile.TemporaryDirectory[str]:
    """Return a hidden folder for one ``with`` block, by default among the system's temporary files."""
    return tempfile.TemporaryDirectory(prefix=f".{passing_prefix(parent)}", dir=parent)


def clear_abandoned(folder: Path) -> None:
    """Delete the files and folders here that a dead process named by ``passing_prefix``."""
    for path in folder.glob(f"*{_MARK}-*"):
        if (named := re.match(rf"\.?{_MARK}-(\d+)-", path.name)) and not is_running(int(named[1])):
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@cache
def _own_name(pid: int) -> str:
    return f"{pid}@{_start_time(pid) or 0:.2f}"


def _start_time(pid: int) -> float | None:
    """Linux records the time from boot, and boot time moves with the clock. Other systems record the date."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)
    except psutil.Error:
        return None
