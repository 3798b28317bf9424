import io
import shutil
import sqlite3
import zipfile

import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import InputError
from evalcore.study.archive import export_study, import_study
from tests.jobs import toys
from tests.jobs.toys import states, toy_sums, toy_train


@pytest.fixture
def job(study):
    (candidate,) = study.update(
        log=toys.log(), catalogue=toys.catalogue(), candidates=[toys.candidate("a", 0)]
    )
    study.run([job := toy_sums.job(candidate.runs[0]), toy_train.job(1).into("trained")])
    return job


def exported(study):
    export_study(study, sink := io.BytesIO())
    return sink


def zipped_by_hand(study, extra=()):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, content in [*toys.contents(study.folder).items(), *extra]:
            archive.writestr(str(name), content)
    return sink


def test_an_imported_study_has_the_name_inputs_and_results_of_the_exported_one(study, job, tmp_path):
    study.remember("key", lambda: 5)
    copy = import_study(exported(study), tmp_path / "copy")
    assert (copy.name, copy.digest) == ("study", study.digest)
    assert_array_equal(copy.result(job).columns, study.result(job).columns)
    assert copy.result(toy_train.job(1)).origin.seed == 1
    assert copy.remember("key", pytest.fail) == 5


def test_an_export_holds_nothing_of_a_removed_candidate(study, job):
    (secret,) = study.update(candidates=[toys.candidate("secret", 7)])
    study.run([derived := toy_sums.job(secret.runs[0]).labelled("sums of secret")])
    study.remove_candidate("secret")
    with zipfile.ZipFile(exported(study)) as archive:
        assert not any(derived.key in name or secret.runs[0].digest in name for name in archive.namelist())
        assert b"secret" not in archive.read("study.db")


def test_an_import_starts_no_jobs(study, job, tmp_path):
    study.index.query("UPDATE jobs SET state = 'queued', owner = '0@0' WHERE key = ?", job.key)
    assert len(study.abandoned()) == 1
    copy = import_study(zipped_by_hand(study), tmp_path / "copy")
    copy.resume()
    assert states(copy, [job]) == ["new"]


@pytest.mark.parametrize(
    "name", ["../outside", "arrays/../../outside", "{shelf}/outside", "arrays/x.arrow", "run.py"]
)
def test_an_archive_writes_nothing_but_a_studys_own_files(study, job, tmp_path, name):
    shelf = tmp_path / "shelf"
    with pytest.raises(InputError, match="no part of a study"):
        import_study(zipped_by_hand(study, [(name.format(shelf=shelf), b"x")]), shelf / "copy")
    assert list(shelf.iterdir()) == []


def test_an_index_cannot_point_outside_its_folder(study, job, tmp_path):
    study.index.query("UPDATE entries SET value = replace(value, ?, '../../outside')", study.log.digest)
    study.index.query("UPDATE files SET name = '../../outside' WHERE name = ?", toys.log().digest)
    with pytest.raises(InputError, match="names no file"):
        import_study(zipped_by_hand(study), tmp_path / "copy")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("PRAGMA user_version = 2", "has format 2"),
        ("CREATE TRIGGER t AFTER DELETE ON jobs BEGIN DELETE FROM entries; END", "other tables"),
        ("UPDATE entries SET value = '[7]' WHERE name = 'candidates'", "index is damaged"),
        ("UPDATE entries SET value = '{' WHERE name = 'log'", "cannot be imported"),
        ("UPDATE files SET crc32 = 0", "checksum"),
    ],
)
def test_an_altered_index_is_refused(study, job, tmp_path, sql, message):
    connection = sqlite3.connect(study.index.path, isolation_level=None)
    connection.execute(sql)
    connection.close()
    with pytest.raises(InputError, match=message):
        import_study(zipped_by_hand(study), tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_a_cut_archive_is_refused(study, job, tmp_path):
    with pytest.raises(InputError, match="cut short"):
        import_study(io.BytesIO(exported(study).getvalue()[:-200]), tmp_path / "copy")


def test_an_archive_larger_than_the_disk_is_refused_before_unpacking(study, job, tmp_path, monkeypatch):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_full)
    with pytest.raises(InputError, match="unpacks to"):
        import_study(exported(study), tmp_path / "copy")


def test_an_import_never_overwrites(study, job):
    with pytest.raises(InputError, match="exists already"):
        import_study(exported(study), study.folder)
