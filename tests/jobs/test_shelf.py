import pytest

from evalcore.domain import InputError
from evalcore.jobs import Study
from evalcore.workflows.studies import library as shelf
from tests.jobs import toys


@pytest.fixture(autouse=True)
def _own_shelf(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "shelf"))


def test_any_name_makes_a_folder_of_its_own_on_the_shelf():
    names = ["Shoes", "shoes", "../../up", "..", "demo", "靴"]
    studies = [shelf.create_study(name) for name in names]
    assert [study.folder.name for study in studies] == ["shoes", "shoes-2", "up", "untitled", "demo-2", "靴"]
    assert sorted(map(shelf.study_name, shelf.list_studies())) == sorted(names)
    with pytest.raises(InputError, match="needs a name"):
        shelf.create_study(" ")


def test_deleting_a_study_spares_other_files():
    plain, shared = shelf.create_study("plain"), shelf.create_study("shared")
    (shared.folder / "report.html").write_text("mine")
    for study in (plain, shared):
        study.update(log=toys.log())
        shelf.delete_study(study)
    assert not plain.folder.exists()
    assert [path.name for path in shared.folder.iterdir()] == ["report.html"]


def test_the_demo_is_copied_once_and_again_after_it_is_deleted(study, monkeypatch):
    study.update(candidates=[toys.candidate("shipped", 0)])
    monkeypatch.setattr(shelf, "DEMO", study.folder)
    Study(shelf.demo_folder()).rename_candidate("shipped", "mine")
    assert list(Study(shelf.demo_folder()).candidates) == ["mine"]
    shelf.delete_study(Study(shelf.demo_folder()))
    assert list(Study(shelf.demo_folder()).candidates) == list(study.candidates) == ["shipped"]
