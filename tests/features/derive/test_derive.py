import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize

from evalcore import InputError, compare, derive, train
from evalcore.domain import Embeddings
from evalcore.features.derive.files import zipped_runs
from evalcore.features.health.declarations import declare
from evalcore.readers import Source, read_runs
from evalcore.readers.metadata import ORIGIN_KEY
from evalcore.scores import SCORES
from evalcore.study.export import embeddings_parquet
from evalcore.tasks.events import Histories
from evalcore.tasks.recommend.evaluation import fit_ranker
from tests.planted import make_shop
from tests.readers.forms import read_candidates

SHOP = make_shop()
RUNS = [SHOP.vectors(dim=20, seed=seed) for seed in range(2)]
STEPS = [
    {"truncate": 5},
    {"pca": 5, "int8": True},
    {"binary": True},
    {"concat": True},
    {"concat": True, "weights": "1,0.5", "truncate": 9},
    {"concat": True, "pca": 11, "binary": True},
]


def parents(steps, unit=False):
    def scaled(run):
        return Embeddings(run.item_ids, normalize(run.vectors)) if unit else run

    given = {"a": RUNS, **({"b": [SHOP.vectors(dim=7, seed=5)]} if "concat" in steps else {})}
    return {name: list(map(scaled, runs)) for name, runs in given.items()}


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


@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize("steps", STEPS, ids=str)
def test_the_manuals_function_gives_the_stored_codes(steps, unit, tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "training.md").read_text(encoding="utf-8")
    exec(
        next(code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "def " in code), names := {}
    )
    derive(given := parents(steps, unit), **steps, out=tmp_path)
    (folder,) = tmp_path.iterdir()
    vectors = np.hstack([runs[-1].vectors for runs in given.values()])
    stored = np.stack(pq.read_table(folder / "run-02.parquet")["embedding"].to_numpy())
    codes = names["compact"](vectors, folder / "run-02.transform.npz")
    assert codes.dtype == stored.dtype
    assert_allclose(codes, stored, atol=1e-6)


@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize("steps", [*STEPS, {"pca": 5}, {"int8": True}], ids=str)
def test_a_file_searched_as_the_manual_says_gives_the_top_tens_that_were_scored(steps, unit, tmp_path):
    (made,) = derive(parents(steps, unit), **steps, out=tmp_path).candidates
    split = SHOP.log_split
    histories = Histories.before(split.test, split)
    scored = fit_ranker(SCORES.named("cosine"), made.runs[0], split).top(histories, 10)
    table = pq.read_table(next(tmp_path.glob("*/run-01.parquet"))).to_pandas().set_index("item")
    codes, latest = np.stack(table.loc[split.item_ids, "embedding"]), histories.last(1)[:, 0]
    if "binary" in steps:
        near = -np.unpackbits(codes[latest, None] ^ codes, axis=2).sum(axis=2, dtype=float)
    else:
        index = codes.astype(float) if unit and "int8" not in steps else normalize(codes)
        near = index[latest] @ index.T
    np.put_along_axis(near, latest[:, None], -np.inf, axis=1)
    # Tied items may come in any order, so it is the ten best similarities that must agree.
    assert_allclose(np.take_along_axis(near, scored, 1), -np.sort(-near)[:, :10], atol=1e-5)


@pytest.mark.parametrize("steps", [{}, {"pca": 5}], ids=str)
def test_one_very_long_row_costs_the_others_nothing(steps):
    vectors = RUNS[0].vectors.copy()
    vectors[0] *= 1000
    made = derive({"a": Embeddings(SHOP.item_ids, vectors)}, int8=True, **steps)
    others = derive({"a": Embeddings(SHOP.item_ids[1:], vectors[1:])}, int8=True, **steps)
    assert_allclose(made.candidates[0].runs[0].vectors[1:], others.candidates[0].runs[0].vectors)
    assert "1 very long vector" in made.notes[0]
    assert not others.notes


def test_a_join_in_the_other_order_is_the_same_candidate(study):
    derive({"a": RUNS[0], "b": RUNS[1]}, concat=True, weights=[2, 1], study=study)
    before = dict(study.candidates)
    derive(["b", "a"], concat=True, weights="0.5,1", study=study)
    assert study.candidates == before
    derive(["b", "a"], concat=True, weights="3,3", study=study)
    assert list(study.candidates) == ["a", "b", "a + b weights-1:0.5", "a + b"]


@pytest.mark.parametrize("weights", ["1", "1,0", "1,-1", "1,x", "1,inf", "", "auto"])
def test_weights_that_cannot_be_used_are_refused(weights):
    with pytest.raises(InputError, match=r"number above 0|validation events"):
        derive({"a": RUNS[0], "b": RUNS[1]}, concat=True, weights=weights)


def test_tuning_favours_the_part_that_knows_and_no_test_event_moves_it(tmp_path):
    misled = SHOP.events.copy()
    is_test = misled["timestamp"] == misled["timestamp"].max()
    misled.loc[is_test, "item"] = np.random.default_rng(0).permutation(misled.loc[is_test, "item"])
    given, tuned = {"good": SHOP.vectors(noise=1), "noise": SHOP.vectors(noise=99, seed=1)}, []
    for number, log in enumerate([SHOP.events, misled]):
        compare(given, log=log, use="neighbours", study=(study := tmp_path / str(number)))
        (made,) = derive(list(given), concat=True, weights="auto", study=study).to_json()["candidates"]
        tuned.append(made["settings"]["weights"])
    assert tuned[0] == tuned[1]
    assert tuned[0].startswith("1,0.")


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
        (["--weights", "1,2"], "--concat"),
    ],
)
def test_bad_steps_are_refused_before_anything_is_written(cli, file, tmp_path, flags, message):
    refused = cli("derive", file, *flags, "--out", tmp_path / "out")
    assert (refused.status, message in refused.err, (tmp_path / "out").exists()) == (2, True, False)
