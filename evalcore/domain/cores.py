"""How the machine's cores are shared among workers and the libraries inside them."""

import math
import os
import sys

from evalcore.domain import InputError
from evalcore.domain.container import core_limit, memory_limit

# BLAS in its several makes, XLA and the tokenizers.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "PJRT_NPROC",
    "RAYON_NUM_THREADS",
)
MOST_WORKERS = 8
_BYTES_A_WORKER = 1 << 30


def thread_budget() -> int:
    """Return the cores available, or fewer where a container or ``OMP_NUM_THREADS`` says so, as in a worker."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = math.ceil(min(cores, core_limit()))
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores


def worker_count() -> int:
    """Return ``EVALCORE_WORKERS``, or else one a core, within limits since each holds its own copy of JAX."""
    setting = os.environ.get("EVALCORE_WORKERS")
    if not setting:
        return max(1, int(min(thread_budget(), MOST_WORKERS, memory_limit() / _BYTES_A_WORKER)))
    if not setting.isdigit() or int(setting) < 1:
        raise InputError(f"EVALCORE_WORKERS is {setting!r}. Set it to a whole number of 1 or more.")
    return int(setting)


def worker_environment() -> dict[str, str]:
    """Return a worker's environment. It holds its share of the cores, which libraries read on import."""
    share = str(max(1, thread_budget() // worker_count()))
    return {
        **os.environ,
        **dict.fromkeys([*THREAD_VARIABLES, "NUMBA_NUM_THREADS"], share),
        "PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path),
    }
