"""A study that is deleted while something is using it."""

import threading

import pytest

from evalcore.jobs import StudyError
from evalcore.study import library
from evalcore.study.library import delete_study
from tests.jobs import toys


def deleted_by_another_process(study):
    """Unlike ``delete_study`` in this process, it leaves our connection open."""
    study.cancel()
    study.index.path.unlink()


@pytest.mark.parametrize("delete", [delete_study, deleted_by_another_process])
def test_a_caller_who_waits_for_jobs_is_told_of_the_deletion(study, tmp_path, delete):
    gate = tmp_path / "gate"
    gate.mkdir()
    job = toys.toy_gated.job(toys.stored(study, toys.vectors()), str(gate), 1)

    def delete_once_busy():
        toys.until(lambda: any(gate.iterdir()))
        delete(study)

    deleter = threading.Thread(target=delete_once_busy)
    deleter.start()
    with pytest.raises(StudyError, match="was deleted"):
        study.run([job])
    deleter.join()
    assert not study.index.path.exists()


def test_what_a_worker_writes_during_the_deletion_goes_too(study, monkeypatch):
    remove_arrays, late = library.remove_arrays, [study.files.folder / "1-late.part"]

    def remove_as_a_worker_writes(folder):
        remove_arrays(folder)
        if late:
            study.files.folder.mkdir()
            late.pop().touch()

    monkeypatch.setattr(library, "remove_arrays", remove_as_a_worker_writes)
    delete_study(study)
    assert not study.folder.exists()
