"""A program written against the release's Python functions."""

import inspect
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

import evalcore

pytestmark = pytest.mark.usefixtures("shop")

DATA = {"log": "log.csv", "catalogue": "catalogue.csv"}
# The arguments that may be given by position, then the keywords.
SIGNATURES = {
    "compare": (
        "candidates",
        "log catalogue retrain seeds shortlist metric alpha popularity_correction clip cutoff exclude_seen "
        "max_users recall_set study scheduler options progress",
    ),
    "experiments": ("folder", "log catalogue only runs study scheduler options progress"),
    "explore": ("left right", "catalogue log umap options progress"),
    "inspect": ("source", "kind log catalogue options"),
    "online": ("results candidates", "log catalogue control metric study scheduler options progress"),
    "ship": ("old new", "catalogue log swap min_overlap max_loss options progress"),
    "split": ("log", "cutoff out options"),
    "stability": ("runs", "catalogue log swap options progress"),
    "train": ("method", "log catalogue runs seed name cutoff out study scheduler options progress"),
    "ReadOptions": ("ids row_numbers columns drop_bad drop_zero dates labels part header", ""),
}


def vectors(path):
    table = pd.read_csv(path, index_col="item")
    return list(table.index), table.to_numpy()


@pytest.fixture
def common():
    """The keywords that every long function takes."""
    return {"options": evalcore.ReadOptions(), "progress": lambda share, step: None}


def assert_shows(result):
    assert str(result)
    assert "<" in result._repr_html_()
    assert len(result.to_frame())
    assert isinstance(result.plot(), Figure)


def assert_texts(*texts):
    assert all(isinstance(text, str) for text in texts)


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_and_places(name):
    by_position, keywords = (words.split() for words in SIGNATURES[name])
    assert name in evalcore.__all__
    signature = inspect.signature(getattr(evalcore, name))
    assert list(signature.parameters)[: len(by_position)] == by_position
    signature.bind(*by_position, **dict.fromkeys(keywords))
    signature.bind(**dict.fromkeys(by_position))


def test_compare_picks_the_planted_winner(common, released):
    candidates = {"sharp": [vectors(path) for path in sorted(Path("sharp").iterdir())], "noise": "noise.csv"}
    result = evalcore.compare(
        candidates,
        catalogue="catalogue.csv",
        retrain="lr",
        seeds=1,
        shortlist=False,
        scheduler=None,
        **common,
    )
    assert_shows(result)
    verdict = result.verdict("classify")
    assert (verdict.winner, verdict.provisional, verdict.beats_baselines) == ("sharp", False, True)
    assert (verdict.task, verdict.method, verdict.metric) == ("classify", "lr", "macro_f1")
    assert "noise" not in verdict.tied
    assert "sharp" in verdict.contenders
    assert [row.candidate for row in verdict.candidates] == ["sharp", "noise"]
    assert "sharp" in str(verdict)
    assert_texts(verdict.advice(), verdict.sentence(), verdict.margin())
    released("verdict", verdict.to_json())
    assert "sharp" in result.shortlist(task="classify", metric="micro_f1")


def test_a_comparisons_methods(stored, released):
    result = evalcore.compare(study=stored)
    released("compare", result.to_json())
    tables = {
        "scores": result.to_frame(),
        "summary": result.summary(task="classify", metric="micro_f1"),
        "confusions": result.confusions(method="svm"),
        "curves": result.curves(model="gru"),
        "diagnostics": result.diagnostics(),
        "class slices": result.slices("class"),
    }
    for by in ("popularity", "category", "history"):
        tables[f"{by} slices"] = result.slices(by=by, task="recommend", metric="mrr", method="kernel")
    for name, table in tables.items():
        assert len(table)
        released(name, table)

    agreement = result.agreement(task="recommend", metric="ndcg@10", model="dense", kernel="kernel-paper")
    assert (agreement.model, agreement.kernel) == ("dense", "kernel-paper")
    assert -1 <= agreement.spearman.value <= 1
    assert -1 <= agreement.kendall.value <= 1
    assert agreement.regret >= 0
    assert_texts(agreement.sentence(), *agreement.warnings(), *result.caveats(task="recommend", metric="mrr"))
    assert set(result.tasks) >= {"recommend", "classify"}
    assert set(result.models("classify")) >= {"lr", "svm"}
    assert set(result.methods("classify")) >= {"kernel", "kernel-paper", "lr", "svm"}
    assert {verdict.method for verdict in result.verdicts} >= {"lr", "dense"}
    assert not result.failures
    for figure in (
        result.plot(task="recommend", metric="recall@10", method="attention"),
        result.plot_agreement(task="classify", metric="micro_f1", model="svm", kernel="kernel-paper"),
        result.plot_slices(by="popularity", task="recommend", metric="mrr", method="dense"),
        result.plot_curves(model="wide-deep"),
    ):
        assert isinstance(figure, Figure)
    assert "sharp" in result.report(path="report.html").read_text(encoding="utf-8")


def test_compares_protocol_keywords_take_effect():
    def row(**keywords):
        frame = evalcore.compare(["noise.csv"], log="log.csv", **keywords).to_frame()
        return frame.set_index(["candidate", "method", "metric"]).loc["noise", "kernel-paper", "ndcg"]

    plain = row()
    assert plain["n"] == 160
    assert row(max_users=50)["n"] == 50
    changes = [
        {"alpha": 1.0},
        {"cutoff": "2024-02-15"},
        {"exclude_seen": True},
        {"popularity_correction": True, "clip": 100},
        {"popularity_correction": True, "clip": 50},
    ]
    assert len({plain["value"], *(row(**change)["value"] for change in changes)}) == 1 + len(changes)
    screened = evalcore.compare(["noise.csv"], log="log.csv", metric=["mrr"])
    assert screened.verdict().metric == "mrr"
    assert screened.verdict(task="recommend", metric="recall@10").provisional
    assert screened.agreement("recommend") is None


def test_inspect(released):
    ids, sound = vectors("sharp/run-1.csv")
    shuffled = np.random.default_rng(0).permutation(sound)
    found = evalcore.inspect((ids, shuffled), kind="embeddings", **DATA, options=evalcore.ReadOptions())
    assert_shows(found)
    assert found.is_serious
    assert (found.kind, found.run, found.health.level) == ("embeddings", 1, "serious")
    assert ("shuffled", "serious") in [(finding.check, finding.level) for finding in found.findings]
    first = found.findings[0]
    assert_texts(found.sentence, *found.notes, first.title, first.explanation, first.remedy)
    assert isinstance(found.plot(check="norms"), Figure)
    released("findings", found.to_frame())
    released("inspect arrays", found.to_json())
    assert not evalcore.inspect((ids, sound), **DATA).is_serious
    assert evalcore.inspect("log.csv").health is None


def test_split(released):
    log = pd.read_csv("log.csv")
    parts = evalcore.split(log, out="parts", options=evalcore.ReadOptions())
    assert_shows(parts)
    assert (len(parts.train), len(parts.validation), len(parts.test)) == (len(log) - 320, 160, 160)
    assert dict(parts.test[["user", "item"]].to_numpy()) == log.groupby("user")["item"].last().to_dict()
    assert len(pd.read_parquet("parts/validation.parquet")) == 160
    released("events", parts.train)
    released("parts", parts.to_frame())
    released("split", parts.to_json())
    assert len(evalcore.split(log, cutoff="2024-02-15").train) < len(parts.train)


def test_train(common, released):
    training = evalcore.train(
        "svd",
        **DATA,
        runs=2,
        seed=5,
        cutoff="2024-02-15",
        out="runs",
        study="mine",
        scheduler=None,
        **common,
        dim=[2, 4],
    )
    assert_shows(training)
    assert not training.failures
    assert [(each.dim, len(each.runs)) for each in training.candidates] == [(2, 2), (4, 2)]
    assert list(training.to_frame()["seed"]) == [5, 6, 5, 6]
    assert [Path(file).name for file in training.to_frame()["file"][:2]] == [
        "run-01.parquet",
        "run-02.parquet",
    ]
    run = training.runs[-1]
    assert run.vectors.shape == (len(run.item_ids), run.dim) == (len(run), 4)
    assert (run.origin.method, run.origin.seed, run.origin.settings["dim"]) == ("svd", 6, 4)
    released("runs", training.to_frame())
    released("train", training.to_json())
    verdict = evalcore.compare(training.candidates, log="log.csv", cutoff="2024-02-15").verdict()
    assert {row.candidate for row in verdict.candidates} == {each.name for each in training.candidates}
    assert evalcore.train("random", log="log.csv", name="mine").candidates[0].name == "mine"


def test_stability(common, released):
    found = evalcore.stability("sharp", **DATA, swap=["lr", "svm"], **common)
    assert_shows(found)
    assert found.readings["rotation_share"].value > 0.9
    assert found.readings["cka"].low <= found.readings["cka"].high
    assert [swap.model for swap in found.swaps] == ["lr", "svm"]
    assert found.swaps[0].swapped.value < found.swaps[0].aligned.value
    assert_texts(*found.sentences, *found.notes, found.typical_item)
    assert isinstance(found.plot("i007"), Figure)
    assert isinstance(found.plot(items=["i007", "i008"]), Figure)
    assert found.consensus().vectors.shape == (120, 8)
    released("stability", found.to_json())
    released("measures", found.to_frame())
    released("by item", found.by_item)
    released("by category", found.by_category)
    released("neighbours in runs", found.neighbours(item="i007"))
    released("kernel values", found.kernel(item="i007", other="i011"))


def test_ship(common, released):
    ids, old = vectors("sharp/run-1.csv")
    turned = ids, old @ np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]
    check = evalcore.ship((ids, old), turned, **DATA, swap="lr", min_overlap=0.3, max_loss=0.5, **common)
    assert_shows(check)
    assert check.ship
    assert check.decision.ship
    assert (check.min_overlap, check.max_loss) == (0.3, 0.5)
    aligned = check.aligned()
    np.testing.assert_allclose(pd.DataFrame(aligned.vectors, aligned.item_ids).loc[ids], old, atol=1e-3)
    assert_texts(check.decision.sentence, check.items_sentence, *check.findings, *check.notes)
    assert [swap.model for swap in check.swaps] == ["lr"]
    released("changes", check.to_frame())
    released("moved", check.moved)

    held = evalcore.ship("sharp", "noise.csv", catalogue="catalogue.csv")
    assert held.ship is False
    released("ship", held.to_json())


def test_explore(common, released):
    found = evalcore.explore("sharp/run-1.csv", "noise.csv", **DATA, umap=False, **common)
    assert_shows(found)
    assert len(found.to_frame()) == len(found.table) == 120
    assert_texts(found.sentence, *found.notes, *found.names)
    assert isinstance(found.plot(colour="movement", item="i007", selected=["i001", "i002"]), Figure)
    assert isinstance(found.plot("mine", values=[found.to_frame()["movement"]] * 2), Figure)
    released("differences", found.to_frame())
    released("neighbours on each side", found.neighbours(item="i007"))


def test_online(common, released):
    found = evalcore.online(
        pd.read_csv("arms.csv"), None, control="B", metric="gmv", study="mine", scheduler=None, **common
    )
    assert_shows(found)
    assert_texts(found.title, found.sentence, *found.notes)
    assert len(found.tables["online"]) == 2
    assert found.to_frame().set_index(["arm", "metric"]).loc["A", "gmv"]["value"] == pytest.approx(
        30 / 42 - 1
    )
    released("lifts", found.to_frame())
    released("online", found.to_json())


def test_experiments(stored, common, released):
    found = evalcore.experiments(
        ".", **DATA, only=["structure"], runs=4, study=stored, scheduler=None, **common
    )
    assert_shows(found)
    assert_shows(found["structure"])
    assert (list(found.parts), found.skipped) == (["structure"], {})
    assert isinstance(found.plot(name="structure"), Figure)
    assert found["structure"].tables.keys() >= {"findings", "scores"}
    released("experiment rows", found.to_frame())


def test_errors_notes_and_progress(caplog):
    assert "InputError" in evalcore.__all__
    assert issubclass(evalcore.InputError, ValueError)
    with pytest.raises(evalcore.InputError):
        evalcore.compare(["absent.csv"], log="log.csv")

    steps = []
    log = pd.read_csv("log.csv").rename(columns={"user": "who"}).drop(columns="timestamp")
    with caplog.at_level(logging.INFO, "evalcore"):
        evalcore.compare(
            {"noise": pd.read_csv("noise.csv")},
            log=log,
            options=evalcore.ReadOptions(columns={"user": "who"}),
            progress=lambda share, step: steps.append((share, step)),
        )
    assert steps
    assert all(0 <= share <= 1 and isinstance(step, str) for share, step in steps)
    assert any(record.name.split(".")[0] == "evalcore" for record in caplog.records)
