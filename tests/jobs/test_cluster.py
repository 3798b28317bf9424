"""Against a real scheduler and two real workers on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import InputError
from evalcore.jobs import Study, cluster
from evalcore.study.draft import opened
from evalcore.study.library import APP_ROOT
from tests.browser.driving import await_port, free_port
from tests.jobs import toys
from tests.jobs.toys import states, toy_fault, toy_gated, toy_sums, toy_train, until

pytest.importorskip("distributed")


@contextmanager
def running_cluster(folder, n_workers):
    """The workers' folder is empty: all that they know of a study comes through the scheduler."""
    port, processes = free_port(), []
    address = f"tcp://127.0.0.1:{port}"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment = {**os.environ, "PYTHONPATH": str(APP_ROOT), "OMP_NUM_THREADS": "1"}

    def start(module, *arguments):
        line = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *common]
        processes.append(subprocess.Popen(line, cwd=folder, env=environment))

    try:
        start("dask_scheduler", "--port", str(port))
        assert await_port(port, processes[0])
        for _ in range(n_workers):
            start("dask_worker", address, "--nthreads", "1", "--no-nanny")
        until(lambda: len(cluster.cluster_at(address)._client.nthreads()) == n_workers)
        yield address, processes
    finally:
        cluster.cluster_at(address)._client.close(timeout=2)
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_through_faults(study, tmp_path, monkeypatch):
    """One test, since starting a cluster is the cost, and each step leaves it smaller."""
    (empty := tmp_path / "empty").mkdir()
    with running_cluster(empty, n_workers=2) as (address, (scheduler, *workers)):
        remote = Study(tmp_path / "remote", scheduler=address)
        _gives_the_local_results(study, remote)
        _sends_each_input_once(remote, workers, monkeypatch)
        _cancels(remote, tmp_path / "cancel")
        _outlives_a_worker(remote, workers, tmp_path / "kill")
        _reports_a_lost_scheduler(remote, scheduler, tmp_path / "lost", monkeypatch)


def _gives_the_local_results(local, remote):
    from evalcore.features.compare.plan import Plan
    from evalcore.models import MODELS

    for study in (local, remote):
        study.update(log=toys.log(), catalogue=toys.catalogue(), candidates=[toys.candidate("a", 0, 1)])
        jobs = [job for job in Plan(study).retrain_jobs([MODELS.named("lr")]) if not job.quick]
        failures = study.run([*jobs, toy_train.job(5).into("trained"), toy_fault.job("diverged")])
        assert [failure.error for failure in failures] == ["The loss diverged."]
    assert len(jobs) >= 2
    for job in jobs:
        assert_array_equal(remote.result(job).predicted, local.result(job).predicted)
    assert remote.candidates == local.candidates


def _sends_each_input_once(remote, workers, monkeypatch):
    run, read, real = remote.candidates["a"].runs[0], [], remote.files.buffer
    monkeypatch.setattr(remote.files, "buffer", lambda name: read.append(name) or real(name))
    jobs = [toy_sums.job(run, float(scale), pause=0.1) for scale in range(6)]
    assert remote.run(jobs) == []
    assert read.count(run.digest) == 1
    assert {remote.result(job).pid for job in jobs} <= {worker.pid for worker in workers}


def _gated(remote, gate, count):
    gate.mkdir()
    remote.submit(jobs := [toy_gated.job(remote.candidates["a"].runs[0], str(gate), n) for n in range(count)])
    until(lambda: toys.waiting_at(gate))
    return jobs


def _cancels(remote, gate):
    jobs = _gated(remote, gate, 2)
    until(lambda: any(status.share == 0.5 for status in remote.status(jobs)))
    remote.cancel(jobs)
    assert remote.run([toy_train.job(6), toy_train.job(7)]) == [], "the workers are free again"
    assert states(remote, jobs) == ["cancelled"] * 2


def _outlives_a_worker(remote, workers, gate):
    jobs = _gated(remote, gate, 4)
    victim = next(worker for worker in workers if worker.pid in toys.waiting_at(gate).values())
    victim.kill()
    (gate / "open").touch()
    remote.wait(jobs)
    for number, job in enumerate(jobs):
        assert_array_equal(remote.result(job).columns, toys.vectors().vectors.sum(axis=0) * number)
        assert remote.result(job).pid != victim.pid


def _reports_a_lost_scheduler(remote, scheduler, gate, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    jobs = _gated(remote, gate, 3)
    scheduler.kill()
    remote.wait(jobs)
    assert all("Dask scheduler" in status.error for status in remote.status(jobs))


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonsense://127.0.0.1:{port}"])
def test_an_unreachable_scheduler_is_a_clear_error_and_makes_no_study(tmp_path, monkeypatch, address):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with pytest.raises(InputError, match="No Dask scheduler answers at"):
        Study(tmp_path / "study", scheduler=address.format(port=free_port()))
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("scheme", "cause"), [("tcp", "timed out.*dashboard"), ("tls", "needs certificates")]
)
def test_a_port_that_accepts_and_is_silent_like_a_dashboard_is_a_clear_error(monkeypatch, scheme, cause):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match=cause):
        Study.temporary(scheduler=f"{scheme}://127.0.0.1:{silent.getsockname()[1]}")


def test_a_scheduler_given_with_a_study_object_gets_that_calls_long_jobs(study, monkeypatch):
    sent = []

    def submit(ledger, jobs):
        sent.extend(jobs)
        ledger.cancel(job.key for job in jobs)

    monkeypatch.setattr("evalcore.jobs.study.cluster_at", lambda address: mock.Mock(submit=submit))
    remote, local = toy_train.job(0), toy_train.job(1)
    opened(study, "a mock").run([remote])
    assert study.run([local]) == []
    assert sent == [remote]
