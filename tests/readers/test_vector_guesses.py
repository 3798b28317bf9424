"""What the readers of vectors, ids and shards guess is checked, and a question leads to the right value."""

import base64
import io
import json
import os
import struct
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalcore.domain import InputError
from evalcore.features.health.checks.geometry import check_common_direction
from evalcore.features.health.checks.matching import near_misses
from evalcore.readers import ReadOptions, Source, limits, read
from evalcore.readers.formats import arrays, arrow
from evalcore.readers.options import Question
from evalcore.readers.sorting import ID_LIST, Batch
from tests.readers.forms import lines, npy, parquet, saved, zipped

RANDOM = np.random.default_rng(0)
IDS = [str(1001 + number) for number in range(40)]
VECTORS = RANDOM.standard_normal((40, 8)).astype(np.float16).astype(np.float32)
FRAME = pd.DataFrame(VECTORS.astype(float), pd.Index(IDS, name="item"))
SHUFFLED = [(IDS[row], row) for row in RANDOM.permutation(40).tolist()]
RIGHT = read((IDS, VECTORS)).runs[0].digest


def with_ids(ids, vectors=VECTORS, **options):
    given = Source("map", ids.encode()) if isinstance(ids, str) else ids
    return read(Source("matrix.npy", npy(vectors)), options=ReadOptions(ids=given, **options)).runs[0]


def arrow_file(table):
    def write(sink):
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)

    return saved(write)


MAPS = {
    "id to row": json.dumps(dict(SHUFFLED)),
    "row to id": json.dumps({row: key for key, row in SHUFFLED}),
    "rows from 1": json.dumps({key: row + 1 for key, row in SHUFFLED}),
    "tabs": lines(f"{key}\t{row}" for key, row in SHUFFLED),
    "commas": lines(f"{row},{key}" for key, row in SHUFFLED),
    "spaces": lines(f"{key} {row}" for key, row in SHUFFLED),
    "python": dict(SHUFFLED),
    "rows in order": lines(["row,ref", *(f"{row},{key}" for row, key in enumerate(IDS))]),
}


@pytest.mark.parametrize("form", MAPS)
def test_a_map_puts_each_id_at_its_row(form):
    assert with_ids(MAPS[form]).digest == RIGHT


def test_a_map_is_found_by_its_name_unless_a_plain_list_is_there_too():
    files = {"matrix.npy": npy(VECTORS), "item_to_row.json": MAPS["id to row"].encode()}
    for more in ({}, {"ids.txt": lines(IDS).encode()}):
        batch = Batch()
        batch.add([Source(*file) for file in (files | more).items()])
        assert [each.runs[0].digest for each in batch.candidates] == [RIGHT]


def test_row_numbers_beside_ids_are_a_question_with_two_answers():
    table = lines(["sku,place", *(f"{key},{row}" for key, row in SHUFFLED)])
    with pytest.raises(Question, match=r"embeddings\.row=place"):
        with_ids(table)
    assert with_ids(table, columns={"embeddings.row": "place"}).digest == RIGHT
    assert list(with_ids(table, columns={"row": "none"}).item_ids) == [key for key, _ in SHUFFLED]


def test_a_map_whose_sides_both_number_the_rows_is_a_question_on_the_page_too():
    batch, rows = Batch(), [row for _, row in SHUFFLED]
    batch.add(
        [Source("matrix.npy", npy(VECTORS)), Source("m.json", json.dumps(dict(enumerate(rows))).encode())]
    )
    matrix, ids = batch.entries
    batch.change(ids, use=ID_LIST)
    batch.change(matrix, ids=ids.source)
    batch.change(matrix, columns={matrix.error.option: "values"})
    assert list(matrix.reading.runs[0].item_ids) == list(map(str, rows))


def test_a_row_that_a_map_leaves_out_has_no_id_and_a_row_beyond_the_vectors_is_not_passed_over():
    padded, from_one = np.vstack([np.ones(8), VECTORS]), MAPS["rows from 1"]
    with pytest.raises(Question, match="1 of 41 rows have no id"):
        with_ids(from_one, padded)
    assert with_ids(from_one, padded, drop_bad=True).digest == RIGHT
    with pytest.raises(Question, match="do not fit"):
        with_ids({key: row + 2 for key, row in SHUFFLED})


@pytest.mark.parametrize(
    ("dtype", "named"), [("<f4", "float32"), (">f4", "big-endian"), ("<f2", "float16"), ("<f8", "float64")]
)
@pytest.mark.parametrize("scale", [1, 1 / 64])
def test_base64_is_read_as_the_type_that_gives_sound_numbers(dtype, named, scale, reading):
    vectors = (scale * VECTORS).astype(dtype)
    cells = [base64.b64encode(row.tobytes()).decode() for row in vectors]
    found = reading(pd.DataFrame({"id": IDS, "embedding": cells}).to_json(orient="records", lines=True))
    assert np.array_equal(found.runs[0].vectors, vectors)
    assert named in found.remarks.notes[-1]


def test_base64_that_holds_no_floats_is_refused_and_dropping_rows_is_not_advised(refusal):
    cells = [base64.b64encode(RANDOM.bytes(32)).decode() for _ in IDS]
    message = refusal(parquet(id=IDS, embedding=cells))
    assert "byte order" in message
    assert "--drop-bad" not in message


def test_a_bulk_file_has_each_id_on_the_line_before_its_vector(reading):
    pairs = [
        ({"index": {"_id": key}}, {"embedding": row}) for key, row in zip(IDS, VECTORS.tolist(), strict=True)
    ]
    assert reading(lines(json.dumps(line) for pair in pairs for line in pair)).runs[0].digest == RIGHT


@pytest.mark.parametrize("second", ["0 1 2 3", "0.1 1.1 2.1 3.1", "img0 img1 img2 img3"])
def test_frames_joined_side_by_side_get_a_question_whose_first_answer_is_all(second, reading):
    text = FRAME.set_axis([*"0123", *second.split()], axis=1).to_csv()
    with pytest.raises(Question, match="two sets") as asked:
        reading(text)
    assert reading(text, columns={asked.value.option: asked.value.choices[0]}).runs[0].digest == RIGHT


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("first", "most"), [(7.5, 200), (np.nan, 200), (np.nan, 6)])
def test_a_price_among_the_dimensions_is_asked_about_before_any_row_is_dropped(header, first, most, reading):
    frame = FRAME.set_axis(list("abcdefgh"), axis=1)
    frame.insert(3, "cost", [first, *RANDOM.uniform(5, most, 39).round(2)])
    text = frame.iloc[::-1].to_csv(header=header)
    with pytest.raises(Question, match="as a price") as asked:
        reading(text)
    (run,) = reading(text, columns={asked.value.option: asked.value.choices[0]}).runs
    assert np.array_equal(run.vectors[::-1], VECTORS)


def test_the_health_check_names_a_dimension_that_dwarfs_the_rest():
    vectors = np.column_stack([VECTORS, RANDOM.uniform(5, 200, 40)])
    finding = check_common_direction(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    assert "Dimension 9 of 9" in finding.explanation
    assert "mean" not in finding.remedy


@pytest.mark.parametrize("prefix", ["*dt_", "gid://shop/Product/", "item:"])
@pytest.mark.parametrize("ids", [IDS, [f"B00{key}X" for key in IDS]])
def test_any_shared_prefix_is_a_near_miss(prefix, ids):
    misses = near_misses(pd.Index(ids), pd.Index(["</s>", *(prefix + key for key in ids)]))
    assert misses.to_numpy().tolist() == [[ids[0], prefix + ids[0], "a prefix", 40]]


def test_the_flag_for_packed_bits_leaves_int8_and_signs_alone(reading):
    for vectors in (np.int8(30 * VECTORS), np.sign(VECTORS), VECTORS > 0):
        assert np.array_equal(with_ids(IDS, vectors, packed_bits=True).vectors, vectors)


def test_shards_are_counted_against_their_names(reading, refusal):
    files = {f"e-0000{n}-of-00004.parquet": FRAME[n::4].rename(columns=str).to_parquet() for n in range(4)}
    assert len(reading(zipped(files)).runs[0]) == 40
    missing = files.pop("e-00002-of-00004.parquet")
    assert "one of 4 shards" in reading(missing, name="e-00002-of-00004.parquet").remarks.notes[0]
    assert "3 of the 4 shards" in refusal(zipped(files))
    batch = Batch()
    batch.add([Source(*file) for file in files.items()])
    assert "3 of the 4 shards" in str(batch.entries[0].error)
    batch.add([Source(*file) for file in (files | {"e-00002-of-00004.parquet": missing}).items()])
    assert [(entry.error, len(entry.reading.runs[0])) for entry in batch.entries] == [(None, 40)]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["mini", "large"], {"large": 1, "mini": 1}),
        (["mini/train", "large/train"], {"large": 1, "mini": 1}),
        (["m-seed1", "m-seed2"], {"both": 2}),
    ],
)
def test_shards_of_two_models_are_two_candidates_and_those_of_two_seeds_are_runs(paths, expected):
    files = {
        f"{path}-0000{half}-of-00002.csv": (scale * FRAME[half::2]).to_csv()
        for scale, path in enumerate(paths, 1)
        for half in (0, 1)
    }
    source, batch = Source("both.zip", zipped(files)), Batch()
    batch.add([source])
    for found in (read(source), batch):
        assert {each.name: len(each.runs) for each in found.candidates} == expected


def test_files_named_for_a_split_keep_it(reading):
    log = pd.DataFrame({"user": list("uv") * 4, "item": IDS[:8], "time": 1_700_000_000 + np.arange(8)})
    parts = {"train": log[:4], "validation": log[4:6], "test": log[6:]}
    found = reading(zipped({f"{key}-0-of-1.csv": rows.to_csv(index=False) for key, rows in parts.items()}))
    own = read(log.assign(split=["train"] * 4 + ["validation"] * 2 + ["test"] * 2))
    assert found.remarks.columns["split"] == "split"
    assert found.log.digest == own.log.digest


def test_polars_categories_and_lists_are_text(reading):
    views = pa.array(IDS[:2], pa.string_view())
    items = pa.DictionaryArray.from_arrays(pa.array([0, 1, 1, 0], pa.uint32()), views)
    for column, users in (
        (items, list("uuvv")),
        (pa.LargeListArray.from_arrays([0, 2, 4], items), list("uv")),
    ):
        log = reading(arrow_file(pa.table({"user": users, "item": column})), "log").log
        assert list(log.item_ids[log.items]) == ["1001", "1002", "1002", "1001"]


def test_spark_times_in_the_years_1_and_9999_keep_their_order(reading):
    times = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 5, 1)]
    table, sink = pa.table({"user": list("uuu"), "item": list("cab"), "time": times}), io.BytesIO()
    pq.write_table(table, sink, use_deprecated_int96_timestamps=True)
    log = reading(sink.getvalue()).log
    assert list(log.item_ids[log.items]) == list("abc")


def test_a_backslash_before_a_quote_escapes_it_where_nothing_else_fits(reading):
    spark = 'item,title\n1,"A 12\\" pan, \\"red\\""\n2,Jug\n'
    assert reading(spark).catalogue.table["title"].tolist() == ['A 12" pan, "red"', "Jug"]
    assert reading('item,title\n1,"C:\\"\n2,Jug\n').catalogue.table["title"].tolist() == ["C:\\", "Jug"]


def test_a_name_that_is_not_utf_8_is_no_damage_and_an_address_is_no_path(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csv")
    path.write_text(FRAME.to_csv())
    (candidate,) = read(path).candidates
    assert (candidate.name, candidate.runs[0].digest) == ("caf?", RIGHT)
    with pytest.raises(InputError, match=r"^https://shop\.example/a\.csv: .*Download"):
        read(type(tmp_path)("https://shop.example/a.csv"))


TENSORS = json.dumps({"w": {"dtype": "F32", "shape": [40, 8], "data_offsets": [0, 1280]}}).encode()
HEADED = {
    "npy": npy(VECTORS),
    "npz": zipped({"vectors.npy": npy(VECTORS)}),
    "safetensors": struct.pack("<Q", len(TENSORS)) + TENSORS + VECTORS.tobytes(),
    "fbin": struct.pack("<ii", 40, 8) + VECTORS.tobytes(),
    "fvecs": b"".join(struct.pack("<i", 8) + row.tobytes() for row in VECTORS),
    "word2vec text": ("40 8\n" + FRAME.to_csv(sep=" ", header=False)).encode(),
    "word2vec binary": b"40 8\n" + b"".join(b"w " + row.tobytes() for row in VECTORS),
    "parquet": parquet(id=IDS, embedding=VECTORS.tolist()),
    "arrow": arrow_file(pa.table({"v": pa.FixedSizeListArray.from_arrays(pa.array(VECTORS.ravel()), 8)})),
}


@pytest.mark.parametrize("limit", ["MAX_ITEMS", "MAX_DIMENSIONS"])
@pytest.mark.parametrize("form", HEADED)
def test_a_limit_is_refused_from_the_header_before_the_data_is_loaded(form, limit, monkeypatch, refusal):
    monkeypatch.setattr(limits, limit, 39 if limit == "MAX_ITEMS" else 7)
    for owner, loader in ((Source, "read"), (arrays, "read_array"), (arrow, "_table_of_batches")):
        monkeypatch.setattr(owner, loader, lambda *_, **__: pytest.fail("The data was loaded."))
    assert "the limit is" in refusal(HEADED[form])
