"""How many threads this process may keep busy."""

import os


def thread_budget() -> int:
    """The cores available, or fewer where ``OMP_NUM_THREADS`` says so, as it does in a worker."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores
