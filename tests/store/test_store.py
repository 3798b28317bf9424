import gc
import mmap
import weakref

import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Candidate, Embeddings, InputError, Origin, Protocol
from evalcore.jobs import CandidateRef, Study
from tests.jobs import toys


def test_inputs_survive_reopening(study):
    run = toys.vectors()
    trained = Embeddings(run.item_ids, run.vectors, Origin("toy", {"dim": 4}, 3, "log key"))
    given = [Candidate("b", (trained,)), Candidate("a", (run,))]
    study.update(log=toys.log(), catalogue=toys.catalogue(), candidates=given, protocol=Protocol(seed=7))
    study.set_note("online", {"arms": ["a"]})
    toys.forget_loaded()

    again = Study(study.folder)
    assert list(again.candidates) == ["b", "a"]
    assert again.load_candidate("b").runs[0].origin == trained.origin
    assert again.load_candidate("a").runs[0].origin is None
    assert_array_equal(again.load_candidate("a").runs[0].vectors, run.vectors)
    assert_array_equal(again.load(again.log).items, toys.log().items)
    assert again.load(again.log_split()).protocol.seed == 7
    assert again.note("online") == {"arms": ["a"]}
    assert len(again.files.names()) == 3, "equal vectors share one file"


def test_an_update_that_fails_midway_changes_nothing(study):
    study.update(candidates=[toys.candidate("old", 0)])
    before = toys.contents(study.folder)

    def candidates():
        yield toys.candidate("new", 1)
        raise InputError("The second file is broken.")

    with pytest.raises(InputError, match="second file"):
        study.update(log=toys.log(), candidates=candidates())
    assert toys.contents(study.folder) == before


def test_an_update_holds_one_candidate_at_a_time(study):
    alive = weakref.WeakSet()

    def made(seed):
        assert not alive
        alive.add(candidate := toys.candidate(f"c{seed}", seed))
        return candidate

    assert len(study.update(candidates=map(made, range(3)))) == 3


def test_candidates_are_renamed_regrouped_and_removed(study):
    a, b = study.update(candidates=[toys.candidate("a", 0, 1), toys.candidate("b", 1, 2)])
    study.rename_candidate("a", "first")
    assert list(study.candidates) == ["first", "b"]
    study.set_candidates([CandidateRef("all", a.runs + b.runs[1:]), b])
    assert len(study.candidates["all"].runs) == 3
    study.remove_candidate("all")
    assert set(study.files.names()) == {run.digest for run in b.runs}
    assert len(list(study.files.folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda study: study.rename_candidate("a", "b"), "Two candidates would be named 'b'"),
        (lambda study: study.rename_candidate("a", "baseline:x"), "cannot name a candidate"),
        (lambda study: study.rename_candidate("z", "y"), "no candidate 'z'"),
        (lambda study: study.add_runs("a", study.candidates["b"].runs), r"different dimensions \(4, 5\)"),
    ],
)
def test_a_bad_change_is_explained_and_not_made(study, change, message):
    study.update(candidates=[toys.candidate("a", 0), Candidate("b", (toys.vectors(dim=5),))])
    before = study.digest
    with pytest.raises(InputError, match=message):
        change(study)
    assert study.digest == before


def test_large_vectors_are_mapped_and_writing_to_them_spares_the_file(study):
    run = toys.vectors(n=4200, dim=1024)
    ref = toys.stored(study, run)
    loaded = study.load(ref).vectors
    assert isinstance(loaded.base.base.obj, mmap.mmap)
    loaded[:] = 0
    toys.forget_loaded()
    assert_array_equal(study.load(ref).vectors, run.vectors)


def test_a_folder_of_other_files_is_not_made_a_study(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        Study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_temporary_study_goes_with_its_last_reference():
    folder = Study.temporary().folder
    gc.collect()
    assert not folder.exists()


def test_a_memo_is_computed_once(study):
    assert study.remember("key", lambda: {"a": (1,)}) == {"a": [1]}
    assert Study(study.folder).remember("key", pytest.fail) == {"a": [1]}
