import pytest

from evalcore.domain import InputError
from evalcore.jobs import Study
from evalcore.study import library
from tests.jobs import toys


@pytest.fixture(autouse=True)
def _own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "library"))


def test_any_name_makes_a_folder_of_its_own_on_the_library():
    names = ["Shoes", "shoes", "../../up", "..", "demo", "靴"]
    studies = [library.create_study(name) for name in names]
    assert [study.folder.name for study in studies] == ["shoes", "shoes-2", "up", "untitled", "demo-2", "靴"]
    assert sorted(map(library.study_name, library.list_studies())) == sorted(names)
    with pytest.raises(InputError, match="needs a name"):
        library.create_study(" ")


def test_deleting_a_study_spares_other_files():
    plain, shared = library.create_study("plain"), library.create_study("shared")
    (shared.folder / "report.html").write_text("mine")
    for study in (plain, shared):
        study.update(log=toys.log())
        library.delete_study(study)
    assert not plain.folder.exists()
    assert [path.name for path in shared.folder.iterdir()] == ["report.html"]


def test_the_demo_is_copied_once_and_again_after_it_is_deleted(study, monkeypatch):
    study.update(candidates=[toys.candidate("shipped", 0)])
    monkeypatch.setattr(library, "DEMO", study.folder)
    Study(library.demo_folder()).rename_candidate("shipped", "mine")
    assert list(Study(library.demo_folder()).candidates) == ["mine"]
    library.delete_study(Study(library.demo_folder()))
    assert list(Study(library.demo_folder()).candidates) == list(study.candidates) == ["shipped"]
