"""What a kill or a replacement leaves goes in time, and nothing that is still of use goes with it."""

import os
import subprocess
import sys

import pytest

from evalcore.domain import Candidate, Embeddings
from evalcore.domain.embeddings import Derived, Parent
from evalcore.features.derive.jobs import transform_job
from evalcore.features.derive.recipe import Recipe
from evalcore.features.health.jobs import leak_check
from evalcore.jobs import Study
from evalcore.store import processes
from evalcore.study.archive import export_study, import_study
from evalcore.study.draft import Draft, working_in
from evalcore.study.library import APP_ROOT
from tests.jobs import toys
from tests.jobs.toys import states, toy_sums, toy_targets, toy_train

_WRITE_ALL_AND_WAIT = """
import sys
from pathlib import Path
from evalcore.jobs import Study
from evalcore.study.outputs import writing
from evalcore.study import archive

def wait(*_):
    print(flush=True)
    sys.stdin.read()

def unpack(source, folder):
    folder.mkdir()
    wait()

study, temporary, archive._unpack = Study(sys.argv[1]), Study.temporary(), unpack
with writing(study.folder.with_name("sent.evalcore")), study.files.staging() as staging:
    staging.write("0" * 64, lambda file: archive.import_study(Path("any"), study.folder.with_name("imported")))
"""


@pytest.mark.slow
def test_partial_files_stay_while_their_process_lives_and_go_with_the_next_command(study, tmp_path, cli):
    before = set(tmp_path.rglob("*")) | {study.files.folder}
    with subprocess.Popen(
        [sys.executable, "-c", _WRITE_ALL_AND_WAIT, study.folder],
        cwd=APP_ROOT,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as writer:
        writer.stdout.readline()
        partial = set(tmp_path.rglob("*")) - before
        cli("study", "resume", study.folder)
        spared = set(tmp_path.rglob("*")) - before
        writer.kill()
    assert {".part", ".partial", ".db"} <= {path.suffix for path in partial}
    assert spared == partial
    Study(study.folder)
    assert set(tmp_path.rglob("*")) == before


def test_another_machines_partial_file_and_a_persons_own_are_left_alone(tmp_path, monkeypatch):
    ours = tmp_path / f".{processes.passing_prefix(tmp_path)}a"
    others = {tmp_path / name for name in (".evalcore-00000000-1-a", f"copy of {ours.name}", "1-a.part")}
    for path in (ours, *others):
        path.touch()
    monkeypatch.setattr(processes, "is_running", lambda pid: False)
    processes.clear_abandoned(tmp_path)
    assert set(tmp_path.iterdir()) == others


def replaced(study, week):
    job = toy_sums.job(toys.stored(study, toys.vectors(week)))
    study.remember(f"week {week}", lambda: study.compute(job).columns.tolist())
    return job


def test_a_study_whose_candidate_is_replaced_every_week_does_not_grow(study, cli):
    jobs = [replaced(study, week) for week in range(5)]
    assert states(study, jobs) == ["new"] * 3 + ["done"] * 2
    assert len(list(study.files.folder.iterdir())) == 3
    assert len(study.index.query("SELECT * FROM entries WHERE name LIKE 'memo:%'")) == 1
    assert cli("study", "resume", study.folder).status == 0
    assert states(study, jobs) == ["new"] * 4 + ["done"]
    assert len(list(study.files.folder.iterdir())) == 2
    assert study.check() == []


def test_undoing_a_replacement_finds_the_results_again(study):
    job, _ = replaced(study, 0), replaced(study, 1)
    toys.stored(study, toys.vectors(0))
    assert states(study, [job]) == ["done"]


def test_results_of_a_trained_run_that_joined_no_candidate_stay(study):
    study.update(log=toys.log())
    study.run(jobs := [toy_train.job(0), toy_targets.job(study.log_split())])
    study.run([later := toy_sums.job(study.trained_run(jobs[0]))])
    study.prune()
    assert states(study, [*jobs, later]) == ["done"] * 3
    assert study.check() == []


def test_a_waiting_job_keeps_its_removed_input_until_it_has_ended(study):
    run = toys.stored(study, toys.vectors())
    study._ledger.enqueue([job := toy_sums.job(run)], retry=True)
    study.remove_candidate("stored")
    study.prune()
    assert study.run([job]) == []
    study.prune()
    assert not list(study.files.folder.iterdir())


def test_a_derived_run_keeps_its_transform_without_its_parent_even_in_an_export(study, tmp_path):
    parent, small = toys.stored(study, toys.vectors()), toys.vectors(dim=2)
    origin = Derived("derived", Recipe(pca=2).settings, parents=(Parent("stored", parent.digest, 20, 4),))
    study.update(candidates=[Candidate("small", (Embeddings(small.item_ids, small.vectors, origin),))])
    study.run(jobs := [transform_job(origin), toy_sums.job(parent)])
    study.remove_candidate("stored")
    with (tmp_path / "sent").open("wb") as sink:
        export_study(study, sink)
    study.prune()
    for each in (study, import_study(tmp_path / "sent", tmp_path / "imported")):
        assert states(each, jobs) == ["done", "new"]


def test_a_grandparents_leak_check_stays_as_long_as_its_log_does(study):
    study.update(log=toys.log())
    first, small = toys.stored(study, toys.vectors()), toys.vectors(dim=2)
    between = Derived("derived", parents=(Parent("stored", first.digest, 20, 4),))
    origin = Derived("derived", parents=(Parent("between", "0" * 64, 20, 3, between),))
    study.update(candidates=[Candidate("small", (Embeddings(small.item_ids, small.vectors, origin),))])
    study.run(jobs := [leak_check.job(first, study.log_split())])
    study.remove_candidate("stored")
    study.prune()
    assert states(study, jobs) == ["done"]
    study.remove("log")
    study.prune()
    assert states(study, jobs) == ["new"]


def test_a_commands_new_data_is_safe_from_another_until_it_is_killed(study, monkeypatch):
    with working_in(study) as draft:
        draft.update(candidates=[toys.candidate("kept", 0)])
        Study(study.folder).prune()
    before = toys.contents(study.files.folder)
    assert len(before) == 1
    Draft(study).update(candidates=[toys.candidate("never committed", 1)])
    monkeypatch.setattr("evalcore.store.files.is_running", lambda pid: False)
    assert Study(study.folder).check() == []
    assert toys.contents(study.files.folder) == before


def test_nothing_is_deleted_beside_a_job_that_this_version_cannot_read(study):
    job = replaced(study, 0)
    study.index.query("""UPDATE jobs SET arguments = '{"queries": {"$": "later"}}'""")
    study.remove_candidate("stored")
    study.prune()
    assert study.result(job) is not None
