"""How the machine's cores are shared among workers and the libraries inside them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.domain import InputError

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count() -> int:
    """One worker a core, up to eight since each holds its own JAX, unless ``EVALCORE_WORKERS`` says otherwise."""
    setting = os.environ.get("EVALCORE_WORKERS") or str(min(core_count(), 8))
    if not setting.isdigit() or int(setting) < 1:
        raise InputError(f"EVALCORE_WORKERS is {setting!r}. Set it to a whole number of 1 or more.")
    return int(setting)


def worker_environment(threads: int) -> dict[str, str]:
    """Libraries size their thread pools when first imported, so the limits are set before a worker starts."""
    names = (*_THREAD_VARIABLES, "NUMBA_NUM_THREADS", "PJRT_NPROC", "NPROC", "RAYON_NUM_THREADS")
    return {
        # Workers on one GPU must not each reserve most of its memory.
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        **os.environ,
        **dict.fromkeys(names, str(threads)),
        "PYTHONPATH": os.pathsep.join(path or os.getcwd() for path in sys.path),
    }


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """For a process that someone else started, where the environment can no longer be set."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(threads):
        yield
