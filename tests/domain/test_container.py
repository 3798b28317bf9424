"""Against copies of the files in which Linux states a container's limits."""

import math
import os
from types import SimpleNamespace

import psutil
import pytest

from evalcore.domain import InputError, container
from evalcore.domain.cores import thread_budget, worker_count
from evalcore.readers.limits import GIB, free_memory, require_memory

VERSION_2 = {
    "self": "0::/pod/app",
    "pod/app/cpu.max": "max 100000",
    "pod/app/memory.max": "max",
    "pod/cpu.max": "250000 100000",
    "pod/memory.max": 2 * GIB,
    "pod/memory.current": GIB + 300,
    "pod/memory.stat": f"anon {GIB}\nactive_file 100\ninactive_file 200",
}
# Docker names the group as the host does, but mounts it at the root.
VERSION_1 = {
    "self": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/",
    "cpu/cpu.cfs_quota_us": 250000,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 2 * GIB,
    "memory/memory.usage_in_bytes": GIB + 300,
    "memory/memory.stat": "inactive_file 7\ntotal_active_file 100\ntotal_inactive_file 200",
}
UNLIMITED = VERSION_1 | {"cpu/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 2**63 - 4096}


@pytest.fixture
def on_a_large_host(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_GROUPS", tmp_path)
    monkeypatch.setattr(container, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * GIB))
    for name in ("OMP_NUM_THREADS", "EVALCORE_WORKERS"):
        monkeypatch.delenv(name, raising=False)

    def enter(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        container.core_limit.cache_clear()

    yield enter
    container.core_limit.cache_clear()


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_container_limits_threads_workers_and_reading(on_a_large_host, files):
    on_a_large_host(files)
    assert (thread_budget(), worker_count(), free_memory()) == (3, 2, GIB)
    with pytest.raises(InputError, match=r"1\.0 GiB is free"):
        require_memory(1.5 * GIB)


@pytest.mark.parametrize("files", [{}, {"self": "0::/"}, UNLIMITED])
def test_without_limits_the_host_counts(on_a_large_host, files):
    on_a_large_host(files)
    assert container.core_limit() == math.inf
    assert (thread_budget(), worker_count(), free_memory()) == (64, 8, 500 * GIB)
