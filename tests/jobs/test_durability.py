import errno
import io
import os
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from evalcore.domain import InputError
from evalcore.jobs import Study
from evalcore.study.library import APP_ROOT
from tests.jobs import toys
from tests.jobs.toys import states, toy_gated, toy_sums, toy_train


@pytest.fixture
def run(study):
    return study.update(candidates=[toys.candidate("a", 1, 0)])[0].runs[1]


def in_another_process(code, *arguments):
    prelude = "import sys; from evalcore.jobs import Study; from tests.jobs.toys import *\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code, *map(str, arguments)], cwd=APP_ROOT)


@pytest.mark.slow
def test_a_study_outlives_kills_at_random_moments():
    line = [sys.executable, "-m", "tests.jobs.killing", "4"]
    done = subprocess.run(line, cwd=APP_ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    facts = dict(fact.split(": ") for fact in done.stdout.splitlines())
    assert int(facts["finished steps, all kept"]) >= 4
    assert facts["jobs left"] == "0"


def test_a_job_resumes_after_its_process_is_killed_and_not_before(study, run, tmp_path):
    job = toy_gated.job(run, str(tmp_path), 1)
    code = "study = Study(sys.argv[1]); study.run([toy_gated.job(study.candidates['a'].runs[1], sys.argv[2], 1)])"
    with in_another_process(code, study.folder, tmp_path) as other:
        try:
            toys.until(lambda: toys.waiting_at(tmp_path))
            assert study.abandoned() == []
        finally:
            other.kill()
    (study.files.folder / f"{other.pid}-half.part").write_bytes(b"half")
    (tmp_path / "open").touch()
    study.resume()
    study.wait()
    assert states(study, [job]) == ["done"]
    assert not list(study.files.folder.glob("*.part"))


def test_two_tabs_and_a_command_line_lose_nothing_and_repeat_nothing(study, run, tmp_path):
    code = (
        "study = Study(sys.argv[1]); run = study.candidates['a'].runs[1]\n"
        "study.run([toy_gated.job(run, sys.argv[2], n) for n in range(8)])\n"
        "study.run([toy_train.job(n).into('shared') for n in range(20, 30)])"
    )

    def tab(name, seeds):
        own = Study(study.folder)
        for seed in seeds:
            own.update(candidates=[toys.candidate(f"{name} {seed}", seed)])
            own.run([toy_gated.job(run, str(tmp_path), seed), toy_train.job(seed).into("shared")])

    with in_another_process(code, study.folder, tmp_path) as command:
        toys.until(lambda: toys.waiting_at(tmp_path))
        tabs = [threading.Thread(target=tab, args=(name, range(8))) for name in "xy"]
        for thread in tabs:
            thread.start()
        (tmp_path / "open").touch()
        for thread in tabs:
            thread.join()
    assert command.returncode == 0
    assert len(study.candidates) == 2 + 16
    assert len(study.candidates["shared"].runs) == 18
    assert len(list(tmp_path.glob("*-*"))) == 8, "each job ran in one process only"
    assert study.check() == []


class FullDisk(io.FileIO):
    def write(self, content):
        super().write(bytes(content)[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_disk_that_fills_under_an_array_is_named_and_changes_nothing(study, run, monkeypatch):
    before, real = toys.contents(study.folder), Path.open
    monkeypatch.setattr(Path, "open", lambda path, mode: (FullDisk if "w" in mode else real)(path, mode))
    with pytest.raises(InputError, match="No space left on device"):
        study.update(candidates=[toys.candidate("b", 5)])
    assert toys.contents(study.folder) == before
    job = toy_sums.job(run)
    assert "No space left" in study.run([job])[0].error
    monkeypatch.undo()
    assert study.run([job]) == []


def test_a_disk_that_fills_under_the_index_is_named_and_keeps_what_was_finished(study, run):
    study.run([job := toy_sums.job(run)])
    study.index.query("PRAGMA max_page_count = 1")
    with pytest.raises(InputError, match="disk is full"):
        study.update(candidates=[toys.candidate("b" * 50_000, 5)])
    assert study.remember("key", lambda: "x" * 50_000) == "x" * 50_000
    again = Study(study.folder)
    assert list(again.candidates) == ["a"]
    assert states(again, [job]) == ["done"]
    assert again.check() == []


def test_a_failure_that_cannot_be_recorded_is_still_reported(study, run, tmp_path):
    job = toy_gated.job(run, str(tmp_path), 1)
    study.submit([job])
    toys.until(lambda: toys.waiting_at(tmp_path))
    study.index.query("PRAGMA query_only = ON")
    study.wait([job])
    assert "Cannot write" in study.status([job])[0].error
    study.index.query("PRAGMA query_only = OFF")
    (tmp_path / "open").touch()
    assert study.run([job]) == []


@pytest.mark.parametrize("harm", [toys.flip_a_byte, lambda path: path.write_bytes(b"cut"), os.unlink])
def test_a_damaged_run_is_named_and_adding_it_again_mends_it(study, run, harm):
    harm(study.files.path(run.digest))
    with pytest.raises(InputError, match=rf"{run.digest}\.arrow, which holds run 2 of 'a'"):
        study.load(run)
    assert "run 2 of 'a'" in study.run([toy_sums.job(run)])[0].error
    assert len(study.check()) == 1
    study.update(candidates=[toys.candidate("a", 1, 0)])
    assert study.check() == []


def test_a_damaged_result_is_named_and_computed_again(study, run):
    jobs = [toy_sums.job(run).labelled("the sums"), toy_train.job(9).into("trained")]
    study.run(jobs)
    for name in (jobs[0].key, study.trained_run(jobs[1]).digest):
        toys.flip_a_byte(study.files.path(name))
    assert study.result(jobs[0]) is None
    assert "the result of 'the sums', is damaged" in study.status(jobs)[0].error
    assert study.run(jobs) == []
    assert study.check() == []


def test_a_damaged_index_is_named(tmp_path):
    (tmp_path / "study.db").write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"study\.db is damaged"):
        Study(tmp_path)


def test_a_newer_format_is_refused_untouched(study, run):
    study.index.query("PRAGMA user_version = 2")
    before = toys.contents(study.folder)
    with pytest.raises(InputError, match=r"has format 2.*Upgrade"):
        Study(study.folder)
    assert toys.contents(study.folder) == before


def test_another_programs_database_is_refused_untouched(tmp_path):
    other = sqlite3.connect(tmp_path / "study.db")
    other.execute("CREATE TABLE patients (name)")
    other.close()
    before = toys.contents(tmp_path)
    with pytest.raises(InputError, match="not a study's index"):
        Study(tmp_path)
    assert toys.contents(tmp_path) == before
