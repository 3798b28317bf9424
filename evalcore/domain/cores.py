"""How the machine's cores are shared among workers and the libraries inside them."""

import os
import sys

from evalcore.domain import InputError
from evalcore.domain.container import memory_limit
from evalcore.domain.threads import thread_budget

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


def worker_count() -> int:
    """``EVALCORE_WORKERS``, or else one a core, within limits since each holds its own copy of JAX."""
    setting = os.environ.get("EVALCORE_WORKERS")
    if not setting:
        return max(1, int(min(thread_budget(), MOST_WORKERS, memory_limit() / _BYTES_A_WORKER)))
    if not setting.isdigit() or int(setting) < 1:
        raise InputError(f"EVALCORE_WORKERS is {setting!r}. Set it to a whole number of 1 or more.")
    return int(setting)


def worker_environment() -> dict[str, str]:
    """Libraries size their thread pools on import, so a worker's share is set before it starts."""
    share = str(max(1, thread_budget() // worker_count()))
    return {
        **os.environ,
        **dict.fromkeys([*THREAD_VARIABLES, "NUMBA_NUM_THREADS"], share),
        "PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path),
    }
