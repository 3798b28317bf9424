import pandas as pd
import pytest

from evalcore.domain.log_split import TRAIN
from evalcore.jobs import Study
from evalcore.pretrain import PRETRAINERS
from evalcore.pretrain.table import SETTINGS
from tests.planted import make_shop
from tests.readers.forms import read_candidates

SHOP = make_shop()


@pytest.fixture
def data(tmp_path):
    SHOP.events.to_csv(tmp_path / "log.csv", index=False)
    SHOP.items.to_csv(tmp_path / "catalogue.csv", index=False)
    return "--log", tmp_path / "log.csv", "--catalogue", tmp_path / "catalogue.csv"


def test_split_writes_three_parts_that_make_up_the_log(cli, data, tmp_path):
    answer = cli("split", *data[:2], "--out", tmp_path / "parts", "--json").json
    parts = [
        pd.read_parquet(tmp_path / "parts" / f"{name}.parquet") for name in ("train", "validation", "test")
    ]
    assert [part["events"] for part in answer["parts"]] == list(map(len, parts)) == [3200, 400, 400]
    for part in parts:
        assert (part.pop("time") == pd.to_datetime(part["timestamp"], unit="s")).all()
    pd.testing.assert_frame_equal(parts[0], SHOP.log_split.events(TRAIN))
    whole = pd.concat(parts).sort_values(["user", "timestamp"], ignore_index=True)
    pd.testing.assert_frame_equal(whole, SHOP.events)


def test_with_a_cutoff_no_training_event_is_later(cli, data, tmp_path):
    answer = cli("split", *data[:2], "--out", tmp_path, "--cutoff", "2020-09-20", "--json").json
    train, test = (pd.read_parquet(tmp_path / f"{name}.parquet")["timestamp"] for name in ("train", "test"))
    assert train.max() < pd.Timestamp("2020-09-20").timestamp() <= test.min()
    assert answer["unused"] == 800


@pytest.mark.parametrize("method", [method for method in PRETRAINERS if method != "encoder"])
def test_every_method_writes_runs_that_read_back_as_one_candidate(cli, data, tmp_path, method):
    answer = cli("train", method, *data, "--runs", 2, "--out", tmp_path / "runs", "--json").json
    assert [run["file"] for run in answer["runs"]] == [
        str(tmp_path / "runs" / f"run-0{n}.parquet") for n in (1, 2)
    ]
    assert list(pd.read_parquet(answer["runs"][0]["file"])) == ["item", "embedding"]
    (candidate,) = read_candidates(tmp_path / "runs")
    assert [(run.origin.method, run.origin.seed, run.dim) for run in candidate.runs] == [
        (method, 0, 32),
        (method, 1, 32),
    ]


def test_every_setting_has_a_flag(cli):
    shown = cli("train", "--help").out
    assert {
        name for method in PRETRAINERS.values() for name in (*method.defaults, *method.optional)
    } == SETTINGS.keys()
    assert [name for name in SETTINGS if f"-{name.replace('_', '-')}" not in shown] == []


def test_a_sweep_writes_a_folder_for_each_candidate_and_fills_the_study(cli, data, tmp_path):
    places = "--out", tmp_path / "out", "--study", tmp_path / "study"
    finished = cli("train", "item2vec", *data, "--window", "2,5", "--negatives", "1,3", *places)
    assert "Trained 4 runs" in finished.out
    folders = sorted(path.parent.name for path in tmp_path.glob("out/*/run-01.parquet"))
    assert folders == [f"item2vec-window{w}-negatives{n}" for w in (2, 5) for n in (1, 3)]
    assert len(Study(tmp_path / "study").candidates) == 4


def test_a_diverged_run_sets_the_status_and_the_others_are_written(cli, data, tmp_path):
    finished = cli("train", "item2vec", *data, "--rate", "0.025,1e6", "--out", tmp_path / "out", "--json")
    assert (finished.status, "diverged" in finished.err) == (1, True)
    assert [(bool(run["file"]), bool(run["error"])) for run in finished.json["runs"]] == [
        (True, False),
        (False, True),
    ]


def test_older_runs_in_the_folder_are_not_mixed_with_fewer_new_ones(cli, data, tmp_path):
    cli("train", "random", *data, "--runs", 3, "--out", tmp_path / "out")
    finished = cli("train", "item2vec", *data, "--runs", 2, "--out", tmp_path / "out")
    assert (finished.status, "run-03.parquet" in finished.err) == (2, True)
    assert {run.origin.method for run in read_candidates(tmp_path / "out")[0].runs} == {"random"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("item2vec",), "--out DIR"),
        (("doc2vec", "--out", "out"), "title column"),
        (("item2vec", "--dim", "big", "--out", "out"), "dim is 'big'"),
        (("item2vec", "--window", "2.5", "--out", "out"), "whole number"),
        (("item2vec", "--out", "log.csv/out"), "is not a folder"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, data, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    finished = cli("train", *arguments, *data[:2])
    assert (finished.status, finished.out, (tmp_path / "out").exists()) == (2, "", False)
    assert words in finished.err
