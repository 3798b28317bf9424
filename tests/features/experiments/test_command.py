import sys

import pandas as pd
import pytest

from evalcore import experiments
from evalcore.features.experiments.online.arms import TEMPLATE
from evalcore.jobs.job import Job
from evalcore.study.export import embeddings_parquet
from tests.planted import make_shop

SHOP = make_shop()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A data set, on a machine without the extra 'text'."""
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    (folder := tmp_path / "shop").mkdir()
    SHOP.events.to_parquet(folder / "log.parquet")
    SHOP.items.to_parquet(folder / "catalogue.parquet")
    return folder


@pytest.mark.slow
def test_one_command_runs_every_experiment_and_a_second_repeats_no_work(cli, folder, tmp_path, monkeypatch):
    command = "experiments", folder, "--runs", 4, "--study", tmp_path / "study"
    answer = cli(*command, "--json").json
    found = {name: pd.DataFrame(part["results"]) for name, part in answer["experiments"].items()}
    assert (list(found), answer["skipped"]) == (["models", "towers", "sweep", "structure"], {})

    macro = found["models"].query("metric == 'macro_f1'").set_index("model")
    assert macro.loc[["CL-LR", "CL-IP"], "low"].min() > macro.loc["baseline:majority", "high"]
    assert "no BERT rows" in answer["experiments"]["models"]["notes"][-1]
    ndcg = found["towers"].query("metric == 'ndcg'").set_index("model")
    assert (
        ndcg.loc[["dense", "gru", "attention", "wide-deep"], "low"].min()
        > ndcg.loc["baseline:popularity", "high"]
    )
    assert len(found["sweep"].dropna().groupby(["window", "negatives"])) == 6
    cells = found["structure"].query("pretraining == 'contrastive'").set_index(["head", "use"])["value"]
    assert cells["inner-product", "kept"] > 0.9
    assert cells["linear", "kept"] < 0.6 < 0.9 < cells["linear", "aligned"]

    original, called = Job.call, []
    monkeypatch.setattr(Job, "call", lambda job, *rest: called.append(job.label) or original(job, *rest))
    text = " ".join(cli(*command).out.split())
    assert called == ["encoder"]
    assert all(part["sentence"] in text for part in answer["experiments"].values())


def test_a_part_that_the_data_does_not_allow_is_skipped_with_its_cause(folder):
    (folder / "log.parquet").unlink()
    results = experiments(folder, only="towers,models")
    assert "needs a log" in results.skipped["towers"]
    assert results.to_frame()["experiment"].unique().tolist() == ["models"]
    assert "CL-IP" in results.plot().layout.yaxis.ticktext
    assert "Skipped towers" in results._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("experiments",), "no data"),
        (("experiments", "nowhere"), "is not a folder"),
        (("experiments", "--only", "all"), "Choose among models"),
        (("experiments", "--runs", 2), "from 4 to 50"),
        (("online",), "--template"),
    ],
)
def test_bad_input_exits_2(cli, arguments, words):
    finished = cli(*arguments)
    assert finished.status == 2
    assert words in finished.err


def test_the_template_holds_no_results(cli):
    assert cli("online", "--template").out == TEMPLATE
    assert not any(map(str.isdigit, TEMPLATE))


@pytest.mark.slow
def test_online_lifts_stand_beside_both_offline_rankings(cli, folder):
    (folder / "test.csv").write_text(
        "arm,candidate,visitors,conversions\nnew,good,9000,400\ncontrol,poor,9000,200\n"
    )
    for name, noise in (("good", 0.3), ("poor", 9.0)):
        (folder / f"{name}.parquet").write_bytes(embeddings_parquet(SHOP.vectors(noise, dim=32)))
    files = folder / "test.csv", folder / "good.parquet", folder / "poor.parquet"
    answer = cli("online", *files, "--log", folder / "log.parquet", "--json").json
    rows = pd.DataFrame(answer["results"]).set_index(["arm", "metric"])
    assert rows.loc["new", "rank"].to_dict() == {"conversions": 1, "kernel": 1, "wide-deep": 1}
    assert rows.loc[("new", "conversions"), "value"] == pytest.approx(1.0)
    assert "the retrained network orders 1 of 1 pair" in answer["sentence"]
    assert "no arm 'B'" in cli("online", files[0], "--control", "B").err
