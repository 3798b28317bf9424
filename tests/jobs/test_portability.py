"""Other people's machines, by simulation: Windows' rules, an old SQLite, a shared Dask worker."""

import errno
import io
import os
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest
from numpy.testing import assert_array_equal

from evalcore.cli import main
from evalcore.domain import Candidate
from evalcore.jobs import Study, StudyError, cluster
from evalcore.store import files, processes
from evalcore.store.index import DamagedIndex
from evalcore.study import library as shelf
from evalcore.ui import server
from tests.jobs import toys

WINDOWS = SimpleNamespace(platform="win32")


def test_a_worker_waits_for_orders_elsewhere_than_on_standard_input():
    code = (
        "import os; from evalcore.jobs import worker\n"
        "worker._work = lambda order, answer: answer(idle=os.path.samestat(os.fstat(0), os.stat(os.devnull)))\n"
        "worker.main()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], cwd=shelf.APP_ROOT, **pipes) as worker:
        print("{}", file=worker.stdin, flush=True)
        assert worker.stdout.readline() == '{"idle": true}\n'
        worker.stdout.readline()
    assert worker.returncode == 0


@pytest.mark.parametrize(("arguments", "shown"), [("compare --help", "--study"), ("study list", r"\u0416é")])
def test_a_legacy_encoding_escapes_the_letters_that_it_lacks(tmp_path, monkeypatch, arguments, shown):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path))
    shelf.create_study("Жé")
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit) as ended:
        main(arguments.split())
    assert not ended.value.code
    assert shown in output.buffer.getvalue().decode("cp1252")


def test_a_job_leaves_numba_alone_in_a_live_dask_worker(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(distributed, "Event", lambda key: SimpleNamespace(is_set=lambda: False))
    monkeypatch.setattr(distributed, "get_worker", mock.Mock())
    with mock.patch.dict(os.environ):
        os.environ.pop("NUMBA_NUM_THREADS", None)
        cluster._run_remotely(toys.toy_train.job(1).to_order(), {}, "topic", "key")
        assert "NUMBA_NUM_THREADS" not in os.environ


@pytest.mark.parametrize(("platform", "drift"), [("linux", 1), ("win32", 1), ("win32", 3600)])
def test_a_live_owner_stays_alive_when_boot_time_moves(monkeypatch, platform, drift):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform=platform))
    pid, booted = os.getppid(), psutil.boot_time()
    name = processes._own_name.__wrapped__(pid)
    monkeypatch.setattr(psutil, "boot_time", lambda: booted + drift)
    assert processes.is_alive(name)
    earlier_holder_of_the_id = f"{pid}@{float(name.partition('@')[2]) - 10}"
    assert not any(map(processes.is_alive, [earlier_holder_of_the_id, None, f"{pid}@", "-1@0"]))


def test_a_busy_port_is_seen_where_reuse_would_hide_it(monkeypatch):
    class WindowsSocket(socket.socket):
        def bind(self, address):
            if not self.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR):
                super().bind(address)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "sys", WINDOWS)
        monkeypatch.setattr(socket, "socket", WindowsSocket)
        with pytest.raises(ValueError, match="Set --port"):
            server._usable_port("127.0.0.1", taken.getsockname()[1])


@pytest.fixture
def open_files_stay(monkeypatch):
    """Windows' rule: a file that this process or a worker holds open, or mapped, cannot be deleted."""
    unlink = Path.unlink

    def refusing(path, missing_ok=False):
        for process in (psutil.Process(), *psutil.Process().children()):
            with suppress(psutil.Error):
                if str(path) in [file.path for file in process.open_files()]:
                    raise PermissionError(errno.EACCES, "It is being used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", refusing)
    monkeypatch.setattr(files, "sys", WINDOWS)


def test_a_busy_study_with_two_tabs_and_a_large_run_is_deleted(study, tmp_path, open_files_stay):
    large = toys.vectors(0, n=files.COMPRESS_BELOW // 1024 + 1, dim=256)
    run = study.update(candidates=[Candidate("large", (large,))])[0].runs[0]
    toys.forget_loaded()
    other_tab = Study(study.folder)
    loaded = other_tab.load(run)
    study.submit([toys.toy_gated.job(run, str(tmp_path), 1)])
    toys.until(lambda: toys.waiting_at(tmp_path))
    shelf.delete_study(study)
    assert not study.folder.exists()
    assert_array_equal(loaded.vectors, large.vectors)
    Study(study.folder)
    assert not other_tab.index.is_current()
    with pytest.raises(StudyError, match="was deleted"):
        other_tab.note("any")


def test_a_study_that_another_program_holds_open_is_kept_whole(study, open_files_stay, monkeypatch):
    monkeypatch.setattr(shelf, "_RELEASE_SECONDS", 0)
    study.update(log=toys.log())
    with study.index.path.open("rb"), pytest.raises(StudyError, match="Close other programs"):
        shelf.delete_study(study)
    assert Study(study.folder).log
    assert Study(study.folder).check() == []


def test_sql_that_sqlite_refuses_does_not_blame_the_disk(study):
    with pytest.raises(StudyError, match=f"SQLite {sqlite3.sqlite_version} refused") as raised:
        study.index.query("UPDATE jobs SET share = 1 FROM_THE_FUTURE 1")
    assert "free space" not in str(raised.value)


def test_a_lock_does_not_blame_the_disk(study):
    study.index.query("PRAGMA busy_timeout = 0")
    with Study(study.folder).index.transaction(), pytest.raises(StudyError, match="has locked"):
        study.rename("new")


@pytest.mark.parametrize("end", [0, 1, 50, 4096, 5000, -4096, -1])
def test_an_empty_or_cut_index_is_damage_and_can_be_deleted(study, end, open_files_stay):
    study.update(log=toys.log())
    study.index.close()
    path = study.index.path
    path.write_bytes(cut := path.read_bytes()[:end])
    for options in ({}, {"create": False}, {"read_only": True}):
        with pytest.raises(DamagedIndex, match=r"study\.db is damaged"):
            Study(study.folder, **options)
    assert path.read_bytes() == cut
    shelf.delete_study(study.folder)
    assert not study.folder.exists()


def test_deleting_by_folder_spares_what_is_not_a_study(tmp_path):
    (mine := tmp_path / "arrays" / "mine.arrow").parent.mkdir()
    mine.touch()
    with pytest.raises(StudyError, match="no study"):
        shelf.delete_study(tmp_path)
    with closing(sqlite3.connect(tmp_path / "study.db")) as foreign:
        foreign.execute("CREATE TABLE patients (name)")
    with pytest.raises(StudyError, match="not a study's index"):
        shelf.delete_study(tmp_path)
    (tmp_path / "study.db").write_bytes(b"")
    shelf.delete_study(tmp_path)
    assert mine.exists()


def test_a_study_made_by_several_at_once_is_one_study(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Study(tmp_path, durable=False).set_note(str(n), n), range(8)))
    assert [Study(tmp_path).note(str(n)) for n in range(8)] == list(range(8))
    assert os.listdir(tmp_path) == ["study.db"]


def test_a_study_is_made_on_a_disk_without_links(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", mock.Mock(side_effect=PermissionError))
    assert Study(tmp_path).check() == []
    assert os.listdir(tmp_path) == ["study.db"]
