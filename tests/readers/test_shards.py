"""A table written as many files reads as the table written as one: on disk, zipped and dropped together."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from evalcore.readers import ReadOptions, Source, read
from evalcore.readers.options import Question
from evalcore.readers.sorting import Batch
from tests.readers.forms import lines, npy, read_candidates, write_files, zipped

IDS = [f"sku{number}" for number in range(12)]
VECTORS = np.random.default_rng(0).standard_normal((12, 4)).astype(np.float32)
TABLES = {
    "embeddings": pd.DataFrame({"item_id": IDS, "embedding": VECTORS.tolist()}),
    "catalogue": pd.DataFrame(
        {"item_id": IDS, "title": [f"A {key}" for key in IDS], "label": list("xyz") * 4}
    ),
    "log": pd.DataFrame({"user": list("uv") * 6, "item": IDS[:6] * 2, "time": 1_700_000_000 + np.arange(12)}),
}


def csv(frame, **keywords):
    return frame.to_csv(index=False, **keywords).encode()


def parquet(frame):
    return frame.to_parquet(index=False)


def json_lines(frame):
    return lines(map(json.dumps, frame.to_dict("records"))).encode()


# Each gives the name of a shard, how it is written, and what lies beside the shards.
EXPORTS = {
    "hugging face": (
        "train-0000{}-of-00003.parquet",
        parquet,
        {"dataset_info.json": "{}", "state.json": "{}"},
    ),
    "bigquery": ("export-00000000000{}.json", json_lines, {}),
    "snowflake": ("data_0_{}_0.csv.gz", lambda frame: gzip.compress(csv(frame)), {}),
    "duckdb": ("data_{}.parquet", parquet, {}),
    "duckdb, partitioned": ("year=2024/bucket={}/data_0.parquet", parquet, {}),
    "spark": ("part-0000{0}-9f{0}c-c000.csv", csv, {"_SUCCESS": "", "part-00009-1a-c000.csv": ""}),
    "spark, partitioned": ("bucket={}/part-00000-9fc.snappy.parquet", parquet, {"_SUCCESS": ""}),
    "redshift": ("000{}_part_00", csv, {"manifest": '{"entries": [{"url": "a"}]}'}),
    "by hand": ("piece {}.csv", csv, {"README.md": "Notes"}),
}


def shards(kind, export):
    pattern, write, beside = EXPORTS[export]
    files = {pattern.format(number): write(TABLES[kind][4 * number : 4 * number + 4]) for number in range(3)}
    return files | {name: text.encode() for name, text in beside.items()}


def digest(found):
    (content,) = [found.log or found.catalogue] if not found.candidates else found.candidates[0].runs
    return content.digest


def dropped(*sources):
    batch = Batch()
    batch.add(sources)
    assert [entry.error for entry in batch.entries if entry.error] == []
    return batch


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("kind", TABLES)
def test_shards_are_one_table(kind, export, tmp_path):
    expected, files = digest(read(TABLES[kind], kind)), shards(kind, export)
    write_files(tmp_path, {f"good/{name}": data for name, data in files.items()})
    for source in (Source.at(tmp_path / "good"), Source("good.zip", zipped(files))):
        assert digest(read(source, kind)) == digest(read(source)) == expected
        batch = dropped(source)
        assert (len(batch.entries), digest(batch)) == (1, expected)
        assert [each.name for each in batch.candidates] == (["good"] if kind == "embeddings" else [])
    batch = dropped(*(Source(name.rpartition("/")[2], data) for name, data in files.items()))
    assert (len(batch.entries), digest(batch)) == (1, expected)


def test_sharded_runs_stay_runs(tmp_path):
    for seed in (1, 2):
        frame = TABLES["embeddings"].assign(embedding=(seed * VECTORS).tolist())
        write_files(
            tmp_path,
            {f"m/seed{seed}/{name}.parquet": parquet(frame[start::2]) for start, name in enumerate("ab")},
        )
    write_files(tmp_path, {"m/settings.json": '{"dim": 4, "model": "m"}'})
    assert [len(run) for run in read(tmp_path / "m").runs] == [12, 12]


def test_arrays_in_shards_take_one_id_list_or_one_each(tmp_path):
    arrays = {f"e-0000{half}-of-00002.npy": npy(VECTORS[6 * half : 6 * half + 6]) for half in (0, 1)}
    own = {
        name.replace(".npy", ".txt"): lines(IDS[6 * half : 6 * half + 6]) for half, name in enumerate(arrays)
    }
    for id_lists in ({"ids.txt": lines(IDS)}, own):
        source = Source("e.zip", zipped(arrays | id_lists))
        assert digest(read(source)) == digest(dropped(source)) == digest(read((IDS, VECTORS)))


def test_shards_that_a_shell_lists_are_one_candidate(tmp_path):
    write_files(tmp_path, shards("embeddings", "hugging face"))
    (candidate,) = read_candidates(sorted(tmp_path.glob("*.parquet")))
    assert [len(run) for run in candidate.runs] == [12]


def test_a_partition_gives_back_its_column():
    parts = TABLES["catalogue"].groupby("label")
    files = {f"label={label}/0.parquet": parquet(rows.drop(columns="label")) for label, rows in parts}
    found = read(Source("c.zip", zipped(files)), "catalogue").catalogue
    assert found.table["label"][IDS].tolist() == list("xyz") * 4


def test_files_named_for_kinds_of_event_are_those_kinds(reading):
    log = TABLES["log"]
    data = zipped(
        {"views.csv": csv(log[:6]), "orders_2024.csv": csv(log[6:10]), "returns.csv": csv(log[10:])}
    )
    assert reading(data).remarks.events == {"views": 6, "orders": 4, "returns": 2}
    assert digest(reading(data)) == digest(dropped(Source("l.zip", data))) == digest(read(log[:10]))
    assert digest(reading(data, "log", events="purchase")) == digest(read(log[6:10]))


def test_a_label_in_the_first_row_of_a_shard_is_no_heading(reading):
    files = {"part-0.csv": "p1,Jug,Home\np2,Mug,Home\n", "part-1.csv": "p3,Dune,Book\np4,Emma,Book\n"}
    assert list(reading(zipped(files), "catalogue").catalogue.item_ids) == ["p1", "p2", "p3", "p4"]


def test_a_partition_is_no_dimension():
    frame = pd.DataFrame(VECTORS, IDS, list("wxyz"))
    files = {f"b={row // 6}/part-{row}.parquet": frame[row : row + 3].to_parquet() for row in range(0, 12, 3)}
    source = Source("e.zip", zipped(files))
    assert digest(read(source)) == digest(dropped(source)) == digest(read((IDS, VECTORS)))


def test_shards_that_repeat_a_row_get_a_question_and_are_no_runs(reading, refusal):
    vectors = TABLES["embeddings"]
    data = zipped({"a.parquet": parquet(vectors[:7]), "b.parquet": parquet(vectors[6:])})
    assert "1 id(s) are in two" in refusal(data)
    assert digest(reading(data, drop_bad=True)) == digest(read(vectors))


def test_parts_that_hold_the_same_ids_are_runs(refusal):
    frames = [TABLES["embeddings"].assign(embedding=(seed * VECTORS).tolist()) for seed in (1, 2)]
    source = Source("e.zip", zipped({f"part-{n}.parquet": parquet(frame) for n, frame in enumerate(frames)}))
    for found in (read(source), dropped(source)):
        assert [run.digest for run in found.candidates[0].runs] == [digest(read(frame)) for frame in frames]
    assert "--drop-bad" not in refusal(parquet(pd.concat(frames)))


def test_a_shard_that_only_one_run_has_stays_with_that_run():
    vectors = TABLES["embeddings"]
    files = {
        f"{run}/{start}.parquet": parquet(vectors[start : start + 4]) for run in "ab" for start in (0, 4, 8)
    }
    del files["a/8.parquet"]
    assert [len(run) for run in read(Source("e.zip", zipped(files))).runs] == [8, 12]


def test_the_models_of_a_partitioned_or_sharded_table_stay_candidates():
    def sizes(found):
        return {each.name: [len(run) for run in each.runs] for each in found.candidates}

    vectors = TABLES["embeddings"]
    source = Source("e.zip", zipped({f"model={name}/data_0.parquet": parquet(vectors) for name in "ab"}))
    assert sizes(read(source)) == sizes(dropped(source)) == {"a": [12], "b": [12]}
    long = pd.concat([vectors.assign(model=name) for name in "ab"])
    files = {"data_0.parquet": parquet(long[:5]), "data_1.parquet": parquet(long[5:])}
    assert sizes(read(Source("e.zip", zipped(files)))) == {"a": [12], "b": [12]}


@pytest.mark.parametrize("kind", TABLES)
def test_prose_beside_the_shards_is_passed_over_and_a_table_is_not(kind, reading, refusal):
    files = shards(kind, "duckdb")
    found = reading(
        zipped(files | {"notes.txt": "Exported on Monday, by hand.\nSee ticket 12\nThanks\n"}), kind
    )
    assert digest(found) == digest(read(TABLES[kind], kind))
    assert "Passed over 'notes.txt'." in found.remarks.notes
    assert "more.txt" in refusal(zipped(files | {"more.txt": "item,title\nx,Jug\n"}), kind)


def test_only_the_first_piece_need_have_the_header():
    log = TABLES["log"]
    files = {"xaa": csv(log[:6]), "xab": csv(log[6:], header=False)}
    assert digest(read(Source("l.zip", zipped(files)), "log")) == digest(read(log))


@pytest.mark.parametrize(
    "other", [TABLES["catalogue"].assign(label="new"), TABLES["log"]], ids=["version", "log"]
)
def test_files_that_are_no_slices_get_a_question(other):
    source = Source("c.zip", zipped({"a.csv": csv(TABLES["catalogue"]), "b.csv": csv(other)}))
    with pytest.raises(Question, match="--part"):
        read(source, "catalogue")
    assert digest(read(source, "catalogue", ReadOptions(part="a.csv"))) == digest(read(TABLES["catalogue"]))


def test_a_broken_shard_is_named_and_not_passed_over(refusal):
    files = shards("log", "duckdb")
    files["data_1.parquet"] = files["data_1.parquet"][:-30]
    assert "data_1.parquet: It is damaged" in refusal(zipped(files), "log")
    assert "Delta" in refusal(zipped({**files, "_delta_log/0.json": "{}"}), "log")
