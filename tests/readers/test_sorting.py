import numpy as np
import pytest

from evalcore.domain import InputError
from evalcore.readers import Source
from evalcore.readers.sorting import Batch
from tests.readers.forms import npy, parquet, write_files, zipped

VECTORS, NARROW = b"id,d0,d1,d2\na,0.5,1,1\nb,1.5,2,1\n", b"a 0.5 1\nb 1.5 2\n"
LOG, CATALOGUE = b"user,item,time\nu,a,1\nu,b,2\n", b"item,label\na,x\nb,y\n"


def batch_of(files):
    batch = Batch()
    batch.add([Source(name, content) for name, content in files.items()])
    return batch


def runs_of(batch):
    return {candidate.name: len(candidate.runs) for candidate in batch.candidates}


def test_files_dropped_at_once_are_sorted_by_their_content():
    batch = batch_of(
        {
            "1.csv": LOG,
            "2.csv": CATALOGUE,
            "w2v_seed1.csv": VECTORS,
            "w2v_seed2.csv": VECTORS,
            "svd-32.txt": NARROW,
            "svd-64.txt": NARROW,
            "text.npy": npy(np.eye(2)),
            "text_ids.txt": b"b\na\n",
            "part-00000.parquet": parquet(id=["a"], v=[[1.0]]),
            "part-00001.parquet": parquet(id=["b"], v=[[2.0]]),
        },
    )
    assert (len(batch.log), len(batch.catalogue)) == (2, 2)
    assert runs_of(batch) == {"w2v": 2, "svd-32": 1, "svd-64": 1, "text": 1, "parts": 1}
    assert [list(each.runs[0].item_ids) for each in batch.candidates[3:]] == [["b", "a"], ["a", "b"]]


def test_namesakes_stay_apart_and_a_file_dropped_twice_counts_once():
    batch = batch_of({"vectors.csv": VECTORS, "model-run1.csv": VECTORS})
    batch.add([Source("vectors.csv", VECTORS.replace(b"0.5", b"0.7")), Source("model-run1.csv", VECTORS)])
    assert runs_of(batch) == {"vectors": 1, "model": 1, "vectors (2)": 1}


def test_a_folder_of_like_vectors_is_one_candidate_and_a_mixed_folder_is_not(tmp_path):
    files = {
        "all/log.csv": LOG,
        "all/a.csv": VECTORS,
        "all/b.csv": VECTORS,
        "all/c/x.txt": NARROW,
        "all/c/y.txt": NARROW,
    }
    for source in (Source.at(write_files(tmp_path, files)), Source("all.zip", zipped(files))):
        batch = Batch()
        batch.add([source])
        assert runs_of(batch) == {"a": 1, "b": 1, "c": 2}


def test_an_id_list_that_comes_later_answers_the_question():
    batch = batch_of({"e.npy": npy(np.eye(2))})
    assert batch.entries[0].error.option == "row_numbers"
    batch.add([Source("ids.txt", b"a\nb\n")])
    assert list(batch.candidates[0].runs[0].item_ids) == ["a", "b"]


def test_two_logs_must_be_settled_and_a_broken_file_spoils_no_other():
    batch = batch_of({"a.csv": LOG, "b.csv": LOG, "c.gz": b"\x1f\x8b\x08broken", "d.csv": VECTORS})
    assert [entry.error is None for entry in batch.entries] == [True, True, False, True]
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        _ = batch.log
    batch.change(batch.entries[1], use="leave out")
    assert len(batch.log) == 2


def test_a_name_in_an_archive_never_becomes_a_path(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    batch = batch_of({"../up.zip": zipped({"../../evil.csv": VECTORS, "/abs.txt": NARROW})})
    assert sum(runs_of(batch).values()) == 2
    assert list(tmp_path.rglob("*")) == [tmp_path / "inner"]


def test_a_copy_counts_once_even_while_it_has_a_question():
    batch = batch_of({"e.npy": npy(np.eye(2)), "m-run1.csv": VECTORS, "m-run1 (1).csv": VECTORS})
    batch.add([Source("e.npy", npy(np.eye(2))), Source("ids.txt", b"a\nb\n")])
    assert runs_of(batch) == {"m": 1, "e": 1}


def test_metadata_beside_an_array_gives_its_ids_and_is_the_catalogue_unless_there_is_one():
    files = {"e.npy": npy(np.eye(2)), "metadata.csv": b"item,label\nb,p\na,q\n"}
    for others, labels in (({}, ["p", "q"]), ({"items.csv": CATALOGUE}, ["x", "y"])):
        batch = batch_of(files | others)
        assert list(batch.candidates[0].runs[0].item_ids) == ["b", "a"]
        assert batch.catalogue.table["label"].tolist() == labels


def test_the_vectors_ids_tell_which_column_of_the_log_is_the_item():
    batch = batch_of({"log.csv": b"user,item,style,time\nu,x,a,1\nu,y,b,2\n", "e.csv": VECTORS})
    assert list(batch.log.item_ids) == ["a", "b"]


def test_test_events_stay_apart_from_the_log_and_follow_its_kinds():
    header, batch = "user,item,event\n", Batch()
    train = Source("train.csv", f"{header}u,a,view\nu,b,purchase\n".encode())
    batch.add([train, Source("test.csv", f"{header}u,c,view\nu,d,purchase\n".encode())])
    assert [entry.use for entry in batch.entries] == ["log", "test events"]
    batch.change(batch.entries[0], events=["purchase"])
    assert (list(batch.log.item_ids), list(batch.content("test events").item_ids)) == (["b"], ["d"])
