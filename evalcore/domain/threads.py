"""How many threads this process may keep busy."""

import math
import os

from evalcore.domain.container import core_limit


def thread_budget() -> int:
    """The cores available, or fewer where a container or ``OMP_NUM_THREADS`` says so, as in a worker."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = math.ceil(min(cores, core_limit()))
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores
