import os

import pytest

from evalcore.jobs import Study
from tests.jobs import toys


def test_a_study_is_exported_imported_listed_and_deleted(cli, study, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "shelf"))
    study.update(candidates=[toys.candidate("a", 0)])
    study.rename("Shoes, spring")
    assert cli("study", "export", study.folder, tmp_path / "shoes.evalcore").status == 0
    folder = cli("study", "import", tmp_path / "shoes.evalcore").out.strip()
    assert Study(folder).candidates == study.candidates
    assert cli("study", "list").out == f"{folder}\tShoes, spring\n"
    assert cli("study", "delete", folder, "--yes").status == 0
    assert cli("study", "list").out == ""


def test_check_names_damage_and_export_will_not_pass_it_on(cli, study, tmp_path):
    study.update(log=toys.log())
    assert cli("study", "check", study.folder).status == 0
    toys.flip_a_byte(study.files.path(study.log.digest))
    checked = cli("study", "check", study.folder)
    assert checked.status == 1
    assert "which holds the log" in checked.out
    assert cli("study", "export", study.folder, tmp_path / "out.evalcore").status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_resume_finishes_abandoned_jobs(cli, study):
    study.run([job := toys.toy_train.job(0).into("trained")])
    study.index.query("UPDATE jobs SET state = 'running', owner = '0@0'")
    assert cli("study", "resume", study.folder).out == "Finished 1 of 1 jobs.\n"
    assert toys.states(study, [job]) == ["done"]


def test_a_missing_study_or_archive_is_a_message_and_makes_nothing(cli, tmp_path):
    for command in ("check", "resume", "delete", "import"):
        finished = cli("study", command, tmp_path / "absent")
        assert finished.status == 2
        assert "Check the path" in finished.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_an_empty_or_cut_index_fails_the_check_and_can_be_deleted(cli, study, kept_bytes):
    study.update(log=toys.log())
    study.index.close()
    os.truncate(study.index.path, kept_bytes)
    checked = cli("study", "check", study.folder)
    assert checked.status == 1
    assert "is damaged" in checked.out
    assert cli("study", "delete", study.folder, "--yes").status == 0
    assert not study.folder.exists()
