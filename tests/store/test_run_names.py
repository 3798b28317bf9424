"""Runs keep their files' names, and nothing that is computed depends on them."""

import io

import pytest

from evalcore.domain import Candidate
from evalcore.jobs import Study
from evalcore.readers import read_runs
from evalcore.study.archive import export_study, import_study
from tests.jobs import toys
from tests.readers.forms import read_candidates


def written(folder, *numbers):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"run{number}.csv" for number in numbers]
    for path, number in zip(paths, numbers, strict=True):
        path.write_text(f"id,d0,d1\na,{number}.5,1\nb,0.5,2\n")
    return paths


@pytest.mark.parametrize(
    ("given", "expected"),
    [((1, 10, 2), (1, 2, 10)), ((10, 1, 2), (1, 2, 10)), ((2, 1, 10), (2, 1, 10))],
    ids=["pattern in the C locale", "pattern in English", "typed"],
)
def test_a_patterns_files_are_taken_by_number_and_a_typed_order_stays(tmp_path, given, expected):
    runs = read_runs(written(tmp_path, *given))
    assert [(run.file_name, run.vectors[0, 0]) for run in runs] == [
        (f"run{n}.csv", n + 0.5) for n in expected
    ]


def test_names_follow_a_rename_and_an_export(study, tmp_path):
    written(tmp_path / "model", 1, 10, 2)
    study.update(candidates=read_candidates(tmp_path / "model"))
    study.rename_candidate("model", "other")
    export_study(study, archive := io.BytesIO())
    copy = import_study(archive, tmp_path / "copy")
    assert [run.file_name for run in copy.candidates["other"].runs] == ["run1.csv", "run2.csv", "run10.csv"]
    assert copy.describe_file(copy.candidates["other"].runs[2].digest) == "run 3 (run10.csv) of 'other'"


def test_a_name_is_in_no_key_digest_or_stored_file(tmp_path):
    def stored_as(file_name):
        study = Study(tmp_path / f"study-{file_name}", durable=False)
        study.update(candidates=[Candidate("a", [toys.vectors().named(file_name)])])
        run = study.candidates["a"].runs[0]
        assert run.file_name == file_name
        return study.digest, toys.toy_sums.job(run).key, bytes(study.files.buffer(run.digest))

    assert stored_as("") == stored_as("a.csv") == stored_as("b.csv")
