import numpy as np
import pytest

from evalcore.domain import Embeddings
from evalcore.models.classifiers import logistic_regression
from evalcore.study.export import embeddings_parquet
from evalcore.tasks.examples import LabelledVectors
from tests.planted import make_shop
from tests.readers.forms import read_embeddings

SHOP = make_shop()


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    tables = {f"runs/run-{seed}": SHOP.vectors(seed=seed, rotated=True) for seed in range(3)}
    tables["new"] = SHOP.vectors(seed=7, rotated=True)
    tables["noisy"] = SHOP.vectors(noise=1.5, seed=7)
    tables["cut"] = Embeddings(SHOP.item_ids[:170], tables["new"].vectors[:170])
    tables["junk"] = Embeddings(SHOP.item_ids, np.random.default_rng(0).standard_normal((180, 12)))
    for name, run in tables.items():
        (tmp_path / f"{name}.parquet").write_bytes(embeddings_parquet(run))
    SHOP.items.to_csv("items.csv", index=False)


def test_the_json_holds_plain_numbers_with_intervals_and_baselines_beside_them(cli):
    found = cli("stability", "runs", "--catalogue", "items.csv", "--json").json
    assert found["runs"] == 3
    assert found["run_files"] == [f"run-{seed}.parquet" for seed in range(3)]
    for name in ("rotation_share", "neighbour_overlap", "cka"):
        low, high = found["intervals"][name]
        assert found["chance"][name] < low <= found[name] <= high
    assert min(found["swap"]["own"], found["swap"]["aligned"]) > 0.95 > 0.5 > found["swap"]["swapped"]


def test_runs_alone_are_enough_and_give_a_consensus(cli):
    finished = cli("stability", "runs/run-0.parquet", "runs/run-1.parquet", "--consensus", "mean.parquet")
    assert "Scatter that is only rotation: " in finished.out
    assert "classifier" not in finished.out
    assert read_embeddings("mean.parquet").vectors.shape == (180, 8)


def test_an_output_can_be_written_again_or_forced(cli):
    for flags in (["--force"], []):
        assert cli("ship", "runs", "new.parquet", "--aligned", "junk.parquet", *flags).status == 0
    assert read_embeddings("junk.parquet").dim == 8


@pytest.mark.parametrize("held", ["runs junk.parquet", "runs/run-0.parquet noisy.parquet"])
def test_only_a_yes_or_force_replaces_the_aligned_file(cli, tmp_path, held):
    assert cli("ship", "runs", "new.parquet", "--aligned", "live.parquet").status == 0
    good, line = (
        (tmp_path / "live.parquet").read_bytes(),
        ["ship", *held.split(), "--aligned", "live.parquet"],
    )
    finished = cli(*line)
    assert (finished.status, (tmp_path / "live.parquet").read_bytes()) == (1, good)
    assert "live.parquet is left as it was" in finished.err
    assert cli(*line, "--force").status == 1
    assert (tmp_path / "live.parquet").read_bytes() != good


def test_labels_too_few_to_test_leave_the_rest_standing(cli):
    SHOP.items.assign(label=SHOP.items["item"]).to_csv("items.csv", index=False)
    found = cli("stability", "runs", "--catalogue", "items.csv", "--json").json
    assert "swap" not in found
    assert "swap test could not be made" in found["notes"][-1]
    assert cli("ship", "runs", "new.parquet", "--catalogue", "items.csv").status == 2


def test_the_exported_aligned_vectors_restore_the_old_model(cli):
    finished = cli("ship", "runs", "new.parquet", "--catalogue", "items.csv", "--aligned", "out.parquet")
    assert (finished.status, finished.out.splitlines()[1][:3]) == (0, "Yes")
    split = SHOP.label_split
    model = logistic_regression(LabelledVectors.of(read_embeddings("runs/run-0.parquet"), split).examples(0))
    raw, aligned = (
        (model(read_embeddings(name).arranged(split.item_ids)[0]) == split.labels).mean()
        for name in ("new.parquet", "out.parquet")
    )
    assert raw < 0.5
    assert aligned > 0.97


@pytest.mark.parametrize(
    ("arguments", "status", "ship"),
    [
        ("runs junk.parquet", 1, False),
        ("runs/run-0.parquet new.parquet", 1, None),
        ("runs/run-0.parquet new.parquet --min-overlap 0.2", 0, True),
        ("runs/run-0.parquet new.parquet --min-overlap 0.9", 1, False),
        ("runs junk.parquet --min-overlap 0 --catalogue items.csv", 1, False),
        ("runs junk.parquet --min-overlap 0 --catalogue items.csv --max-loss 1", 1, False),
        ("runs noisy.parquet --min-overlap 0 --catalogue items.csv --max-loss 1", 1, False),
        ("runs/run-0.parquet noisy.parquet --min-overlap 0 --catalogue items.csv", 1, False),
        ("runs/run-0.parquet noisy.parquet --min-overlap 0 --catalogue items.csv --max-loss 1", 0, True),
        ("runs cut.parquet", 1, False),
        ("runs cut.parquet --max-lost 0.1", 0, True),
    ],
)
def test_the_thresholds_set_the_exit_status(cli, arguments, status, ship):
    finished = cli("ship", *arguments.split(), "--json")
    assert (finished.status, finished.json["ship"]) == (status, ship)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stability new.parquet", "only one run"),
        ("stability new.parquet junk.parquet", "8, 12"),
        ("stability runs --swap dense", "needs a log"),
        ("stability runs --swap forest", "no swap test for 'forest'"),
        ("stability runs --consensus runs/mean.parquet", "inside the input"),
        ("ship runs new.parquet --aligned new.parquet", "is an input"),
        ("ship runs new.parquet --aligned junk.parquet", "--force"),
        ("ship runs new.parquet --trained-on new=everything", "does not say what the vectors saw"),
        ("compare runs --catalogue items.csv --report out.csv --cases ./out.csv", "both name out.csv"),
        ("ship runs new.parquet --max-lost 5", "from 0 to 1"),
        ("ship runs new.parquet --min-overlap 80", "from 0 to 1"),
    ],
)
def test_bad_input_is_explained(cli, arguments, cause):
    finished = cli(*arguments.split())
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err
