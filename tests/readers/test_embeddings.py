import json
import pickle
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, read
from tests.readers.forms import (
    lines,
    npy,
    parquet,
    read_candidates,
    read_embeddings,
    saved,
    word2vec_binary,
    write_files,
    xlsx,
    zipped,
)

VECTORS = np.array([[0.5, 1.5], [2.5, -3.5], [4.5, 0.25]], np.float32)


def content_of(reading):
    (run,) = reading.runs
    return dict(zip(run.item_ids, run.vectors.tolist(), strict=True))


def test_every_kind_of_bad_row_is_counted_in_one_question(reading, refusal):
    text = 'id,vector\na,"[1,2]"\nb,"[nan,1]"\nc,"[1,inf]"\na,"[3,4]"\nd,[5]\ne,\n,"[1,1]"\nf,"[7,8]"\n'
    message = refusal(text)
    for part in (
        "2 of 8 vectors contain NaN",
        "row 2, 'b'",
        "row 4, 'a'",
        "row 5, 'd'",
        "row 6, 'e'",
        "--drop-bad",
    ):
        assert part in message
    kept = reading(text, drop_bad=True)
    assert content_of(kept) == {"a": [1, 2], "f": [7, 8]}
    assert sum(note.startswith("Left out") for note in kept.remarks.notes) == 5


def test_zero_vectors_are_counted_and_kept_unless_the_user_drops_them(reading):
    text = "id,d0,d1\na,0,0\nb,0,1.5\n"
    assert "1 of 2 vectors are all zero" in reading(text).remarks.notes[0]
    assert len(reading(text).runs[0]) == 2
    assert content_of(reading(text, drop_zero=True)) == {"b": [0, 1.5]}


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float64()), pa.list_(pa.float32(), 2)]
)
def test_a_null_row_does_not_shift_the_ids(kind):
    table = pa.table({"id": ["a", "b", "c"], "v": pa.array([[1, 2], None, [5, 6]], kind)})
    assert content_of(read(table, options=ReadOptions(drop_bad=True))) == {"a": [1, 2], "c": [5, 6]}


def test_a_row_with_a_field_too_few_is_named_by_its_line(reading, refusal):
    text = "id,d0,d1\na,0.1,0.2\nb,0.3\nc,0.5,0.75\n"
    assert "1 of 3 rows do not have 3 fields (first: line 3" in refusal(text)
    assert list(content_of(reading(text, drop_bad=True))) == ["a", "c"]


def test_a_vector_that_pandas_cut_short_is_refused_with_the_way_to_export():
    frame = pd.DataFrame({"id": ["a", "b"], "embedding": [np.ones(1536)] * 2}).astype(str)
    with pytest.raises(InputError, match=r"2 of 2 vectors were cut short.*to_parquet"):
        read_embeddings(frame)


def test_a_cell_may_be_longer_than_the_csv_modules_limit(reading):
    vectors = np.random.default_rng(0).standard_normal((2, 16_384)).astype(np.float32)
    text = pd.DataFrame({"id": ["a", "b"], "embedding": vectors.tolist()}).to_csv(index=False)
    assert len(text) > 2 * 131_072
    assert_array_equal(reading(text).runs[0].vectors, vectors)


def test_numeric_ids_and_labels_are_no_dimensions(reading):
    rows = [f"{100 + row},{row}.5,0.25,{row % 2}" for row in range(8)]
    for header in ([], ["node,x,y,group"], ["id,0,1,label"]):
        assert content_of(reading(lines(header + rows)))["103"] == [3.5, 0.25]


def test_the_user_can_name_the_id_and_the_span_of_dimensions(reading):
    text = "code,ean,a,b,c\nx,11,0.5,1.5,2.5\ny,12,3.5,4.5,5.5\n"
    assert content_of(reading(text, columns={"item": "CODE", "vector": "b..c"})) == {
        "x": [1.5, 2.5],
        "y": [4.5, 5.5],
    }


def test_two_vector_columns_are_a_question(reading, refusal):
    data = parquet(id=["a"], text_emb=[[1.0, 2.0]], image_emb=[[3.0]])
    assert "--column embeddings.vector=NAME" in refusal(data)
    assert content_of(reading(data, columns={"vector": "image_emb"})) == {"a": [3]}


def test_a_long_table_holds_runs_and_candidates():
    rows = [(model, seed, item, seed + 0.5, 1.0) for model in "BA" for seed in (10, 2) for item in "xy"]
    candidates = read_candidates(pd.DataFrame(rows, columns=["model", "seed", "item", "d0", "d1"]))
    assert {each.name: [run.vectors[0, 0] for run in each.runs] for each in candidates} == {
        "A": [2.5, 10.5],
        "B": [2.5, 10.5],
    }


def test_a_products_model_is_no_candidate(reading):
    assert len(reading("item,model,d0,d1\na,X1,0.5,1\nb,X2,1.5,2\n").runs) == 1


def test_an_array_needs_ids_or_consent_to_row_numbers(reading, refusal):
    assert all(flag in refusal(npy(VECTORS)) for flag in ("--ids", "--row-numbers"))
    assert list(content_of(reading(npy(VECTORS), row_numbers=True))) == ["0", "1", "2"]
    assert "2 ids for 3 vectors" in refusal(npy(VECTORS), ids=["a", "b"])


def test_three_axes_are_runs_items_and_dimensions(reading):
    runs = reading(npy(np.stack([VECTORS, -VECTORS])), ids=["a", "b", "c"]).runs
    assert [list(run.item_ids) for run in runs] == [["a", "b", "c"]] * 2
    assert_array_equal(runs[1].vectors, -VECTORS)


def test_narrow_number_types_are_widened(reading):
    upper_halves = (VECTORS.view(np.uint32) >> 16).astype("<u2").tobytes()
    header = json.dumps({"w": {"dtype": "BF16", "shape": [3, 2], "data_offsets": [0, 12]}}).encode()
    for data in (struct.pack("<Q", len(header)) + header + upper_halves, npy(VECTORS.astype(np.float16))):
        assert_array_equal(reading(data, row_numbers=True).runs[0].vectors, VECTORS)
    assert content_of(reading(npy(np.array([[-128, 127]], np.int8)), ids=["a"])) == {"a": [-128, 127]}


def test_several_arrays_or_sheets_are_a_question(reading, refusal):
    data = saved(lambda sink: np.savez(sink, users=VECTORS, products=-VECTORS))
    assert "--part" in refusal(data)
    assert content_of(reading(data, part="products", row_numbers=True))["0"] == [-0.5, -1.5]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A file was unpickled.",)


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (pickle.dumps(Trap()), "np.save"),
        (zipped({"model/data.pkl": pickle.dumps(Trap()), "model/version": "3"}), "np.save"),
        (npy(np.array([Trap()], object)), "np.stack"),
        (
            saved(lambda sink: np.savez(sink, ids=np.array([Trap()] * 3, object), vectors=VECTORS)),
            "dtype=str",
        ),
        (b"\xba\x16\x4f\x2f" + bytes(60), ".vec"),
        (b"", "empty"),
        (b"id,d0,d1\n", "no rows"),
    ],
    ids=["pickle", "torch", "object array", "object ids", "fastText model", "empty", "header only"],
)
def test_what_cannot_be_read_is_refused_with_the_way_out(data, advice, refusal):
    assert advice in refusal(data)


def test_word_vectors_may_have_spaces_and_odd_characters_in_their_ids(reading):
    text = (
        'the 0.5 1\nnew york 2 1.5 2\n. . . 2.5 3\n\u00a0 3.5 4\n, 4.5 5\n" 5.5 6\n[CLS] 6.5 7\n1e+10 7.5 8\n'
    )
    found = content_of(reading(text))
    assert list(found) == ["the", "new york 2", ". . .", "\u00a0", ",", '"', "[CLS]", "1e+10"]
    assert found["new york 2"] == [1.5, 2]


def test_short_rows_and_short_files_of_word_vectors_are_errors(refusal):
    assert "do not have 2 numbers (first: line 2" in refusal("a 0.5 1\nb 0.125 1 2\nc 0.5 2\n")
    assert "do not have 2 numbers (first: line 3" in refusal("3 2\na 0.5 1\nb 0.5\nc 0.5 2\n")
    assert "promises 3 vectors, but it holds 2" in refusal("3 2\na 0.5 1.25\nb 0.5 2.25\n")
    assert "promises 3 vectors" in refusal(word2vec_binary(["a", "b", "c"], VECTORS)[:-3])


def test_a_repeated_key_in_a_json_map_is_a_repeated_id(refusal):
    assert "duplicates" in refusal('{"a": [0.5, 1], "b": [1.5, 2], "a": [2.5, 3]}')


def test_a_vocabulary_may_hold_the_names_of_columns(reading):
    assert list(content_of(reading('{"id": [0.5, 1], "vector": [1.5, 2], "data": [2.5, 3]}'))) == [
        "id",
        "vector",
        "data",
    ]


def test_numeric_ids_meet_across_a_spreadsheet(reading):
    frame = pd.DataFrame({"id": [12.0, 7.0], "d0": [0.5, 1], "d1": [2, 3]})
    for data in (xlsx(frame), frame.to_csv(index=False), frame.to_parquet()):
        assert list(content_of(reading(data))) == ["12", "7"]
    assert list(content_of(reading("id,d0,d1\n1.0,0.5,1\n1.10,2,3\n"))) == ["1.0", "1.10"]


def test_ids_that_lost_digits_are_reported_as_damaged(refusal):
    frame = pd.DataFrame({"id": [12.0, 1.23456789e17], "d0": [0.5, 1], "d1": [2, 3]})
    for data in ("id,d0,d1\n12,0.5,1\n1.2E+15,2,3\n", xlsx(frame), frame.to_parquet()):
        assert "1 of 2 item ids are damaged" in refusal(data)


def test_an_evenly_spaced_index_is_kept_as_ids(reading):
    frame = pd.DataFrame({"v": list(VECTORS)}, index=pd.RangeIndex(10, 40, 10))
    assert (
        list(content_of(reading(frame.to_parquet()))) == list(content_of(read(frame))) == ["10", "20", "30"]
    )


def test_files_and_folders_are_candidates_named_by_their_stem(tmp_path):
    runs = {f"runs/run-{number}.npy": npy(VECTORS * number) for number in (10, 2)}
    write_files(tmp_path, {**runs, "runs/ids.txt": "a\nb\nc\n", "runs/README.md": "Notes"})
    write_files(tmp_path, {"v1.5.csv": "id,d0,d1\na,0.5,1\n", "x/v1.5.txt": "a 0.5 1\n"})
    found = read_candidates([tmp_path / "runs", tmp_path / "v1.5.csv", tmp_path / "x/v1.5.txt"])
    assert [each.name for each in found] == ["runs", "v1.5", "v1.5 (2)"]
    assert [run.vectors[0, 0] for run in found[0].runs] == [1, 5]
    assert [each.name for each in read_candidates(sorted(tmp_path.glob("runs/*.[nt]*")))] == [
        "run-10",
        "run-2",
    ]


def test_names_map_to_one_run_or_several():
    pair = (["a", "b", "c"], VECTORS)
    assert {each.name: len(each.runs) for each in read_candidates({"one": pair, "two": [pair, pair]})} == {
        "one": 1,
        "two": 2,
    }


def test_notes_reach_the_user_through_the_logger(tmp_path, caplog):
    read_embeddings(write_files(tmp_path, {"e.npy": npy(VECTORS), "ids.txt": "a\nb\nc\n"}))
    assert "e.npy: Took the ids from 'ids.txt'" in caplog.text
