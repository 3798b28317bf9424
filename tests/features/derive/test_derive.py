import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from evalcore import InputError, compare, derive, train
from evalcore.domain import Embeddings
from evalcore.features.derive.files import zipped_runs
from evalcore.features.health.declarations import declare
from evalcore.readers import Source, read_candidates, read_runs
from evalcore.readers.export import ORIGIN_KEY, embeddings_parquet
from tests.planted import make_shop

SHOP = make_shop()
RUNS = [SHOP.vectors(dim=20, seed=seed) for seed in range(2)]
STEPS = [
    {"truncate": 5},
    {"pca": 5, "int8": True},
    {"binary": True},
    {"concat": True},
    {"concat": True, "pca": 11, "binary": True},
]


def parents(steps):
    return {"a": RUNS, **({"b": SHOP.vectors(dim=7, seed=5)} if "concat" in steps else {})}


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "a.parquet").write_bytes(embeddings_parquet(RUNS[0]))
    return path


@pytest.mark.parametrize("steps", STEPS, ids=str)
def test_written_and_downloaded_files_read_back_as_the_same_candidate(steps, study, tmp_path):
    (made,) = derive(parents(steps), **steps, out=tmp_path / "out", study=study).candidates
    assert len(made.runs) == 2
    for source in (*(tmp_path / "out").iterdir(), Source("runs.zip", zipped_runs(study, made.name))):
        assert [(run.digest, run.origin) for run in read_runs(source)] == [
            (run.digest, run.origin) for run in made.runs
        ]


@pytest.mark.parametrize("steps", STEPS, ids=str)
def test_the_manuals_function_gives_the_stored_codes(steps, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "smaller.md").read_text(encoding="utf-8")
    exec(
        next(code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "def " in code), names := {}
    )
    derive(given := parents(steps), **steps, out=tmp_path)
    (folder,) = tmp_path.iterdir()
    vectors = np.hstack([RUNS[1].vectors, *([given["b"].vectors] if "b" in given else [])])
    stored = np.stack(pq.read_table(folder / "run-02.parquet")["embedding"].to_numpy())
    codes = names["compact"](vectors, folder / "run-02.transform.npz")
    assert codes.dtype == stored.dtype
    assert_allclose(codes, stored, atol=1e-6)


def test_files_take_about_the_stated_bytes(tmp_path):
    run = Embeddings(range(2000), np.random.default_rng(0).standard_normal((2000, 256)))
    for record in derive({"a": run}, int8=True, binary=True, out=tmp_path).to_json()["candidates"]:
        assert Path(record["folder"], "run-01.parquet").stat().st_size / 2000 < 1.1 * record["bytes"] + 10


def test_a_changed_run_is_not_written_as_the_codes_that_its_origin_names():
    for made in derive({"a": RUNS[0]}, int8=True, binary=True).candidates:
        moved = Embeddings(SHOP.item_ids, made.runs[0].vectors + 0.001, made.runs[0].origin)
        assert read_runs(Source("moved.parquet", embeddings_parquet(moved)))[0].digest == moved.digest


def test_damaged_metadata_ends_in_a_message_or_in_no_origin():
    table = pq.read_table(
        io.BytesIO(embeddings_parquet(derive({"a": RUNS[0]}, binary=True).candidates[0].runs[0]))
    )

    def read_with(key, value):
        changed = table.replace_schema_metadata(table.schema.metadata | {key: json.dumps(value)})
        pq.write_table(changed, sink := io.BytesIO())
        return read_runs(Source("a.parquet", sink.getvalue()))[0]

    for packing in ([], *({"dim": dim, "scale": 1} for dim in (99, 8, -3, "x"))):
        with pytest.raises(InputError, match="Derive them again"):
            read_with(b"evalcore.packing", packing)
    origin = json.loads(table.schema.metadata[ORIGIN_KEY])
    for change in ({"parents": []}, {"parents": [3]}, {"scale": 0.0}, {"settings": {"precision": "x"}}):
        assert read_with(ORIGIN_KEY, origin | change).origin is None


def test_the_transform_outlives_the_parent(study):
    derive({"a": RUNS[0]}, pca=4, study=study)
    study.remove_candidate("a")
    files = zipfile.ZipFile(io.BytesIO(zipped_runs(study, "a pca-4"))).namelist()
    assert files == ["run-01.parquet", "run-01.transform.npz"]


def test_asking_again_adds_nothing_and_never_replaces_another_candidate(study):
    study.update(candidates=read_candidates({"a": RUNS, "a int8": RUNS[0]}))
    for _ in range(2):
        derive("a", int8=True, study=study)
        assert list(study.candidates) == ["a", "a int8", "a int8 (2)"]
    assert study.candidates["a int8"].runs[0].digest == RUNS[0].digest


def test_a_join_says_what_it_left_out_and_filled_in():
    fewer = [Embeddings(run.item_ids[:100], run.vectors[:100]) for run in RUNS]
    notes = " ".join(derive({"a": [*RUNS, SHOP.vectors(dim=20, seed=3)], "b": fewer}, concat=True).notes)
    assert "1 run of “a”" in notes
    assert "“b” lacks 80 of the 180" in notes


def test_bits_that_tell_no_items_apart_are_pointed_out():
    positive = Embeddings(SHOP.item_ids, np.abs(RUNS[0].vectors))
    assert "only 1 distinct code" in derive({"a": positive}, binary=True).notes[0]


def test_a_child_has_seen_what_its_parents_saw():
    (trained,) = train("svd", log=SHOP.events, dim=4, cutoff="2020-09-20").candidates
    assert trained.runs[0].origin.log_key.endswith(" 2020-09-20")
    own = derive([trained], int8=True).candidates[0].runs[0].origin
    mixed = derive({"svd": trained, "upload": RUNS[0]}, concat=True).candidates[0].runs[0].origin
    assert own.log_key == mixed.log_key == trained.runs[0].origin.log_key is not None
    assert (own.known, mixed.known) == (True, False)


def test_a_leak_passes_to_children_in_the_study_and_in_their_files(study, tmp_path):
    study.update(log=SHOP.log, candidates=read_candidates({"a": RUNS[0], "b": RUNS[1]}))
    declare(study, {"a": "all"})
    derive(["a", "b"], concat=True, int8=True, study=study, out=tmp_path / "out")
    assert set(compare(study=study).leaks) == {"a", "a + b int8"}
    assert compare([RUNS[1], *(tmp_path / "out").iterdir()], log=SHOP.events).leaks == ["a-b-int8"]


def test_the_command_repeats_itself_and_replaces_nothing_else(cli, file, tmp_path):
    line = "derive", file, "--pca", "4,8", "--pca", 2, "--int8", "--out", tmp_path / "out"
    made = cli(*line, "--json").json["candidates"]
    assert [(each["candidate"], each["bytes"], each["parent_bytes"]) for each in made] == [
        (f"a pca-{dim} int8", dim, 80) for dim in (4, 8, 2)
    ]
    assert "Derived 3 candidates from “a”" in cli(*line).out
    for name in ("run-01.parquet", "run-01.transform.npz"):
        (mine := Path(made[0]["folder"], name)).write_bytes(file.read_bytes())
        assert "--force" in cli(*line).err
        assert mine.read_bytes() == file.read_bytes()
        assert cli(*line, "--force").status == 0
    inside = cli("derive", made[0]["folder"], "--binary", "--out", made[0]["folder"], "--force")
    assert "never overwritten" in inside.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pca", 20], "no smaller"),
        (["--truncate", 0], "such as 64"),
        (["--pca", "1.5"], "such as 64"),
        (["--concat"], "two or more"),
    ],
)
def test_bad_steps_are_refused_before_anything_is_written(cli, file, tmp_path, flags, message):
    refused = cli("derive", file, *flags, "--out", tmp_path / "out")
    assert (refused.status, message in refused.err, (tmp_path / "out").exists()) == (2, True, False)
