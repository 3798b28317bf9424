"""A program written against what the release's docs show of Python."""

import inspect
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

import evalcore

pytestmark = pytest.mark.usefixtures("shop")

DATA = {"log": "log.csv", "catalogue": "catalogue.csv"}
# The arguments that may be given by position, then the keywords that 01362db lacked.
SIGNATURES = {
    "compare": ("candidates", "use trained_on test scores rankings current margin"),
    "derive": ("candidates", "truncate pca int8 binary concat out force study options progress"),
    "explore": ("left right", "study"),
    "inspect": ("source", "cutoff trained_on study"),
    "ship": ("old new", "max_lost study"),
    "split": ("log", "force study"),
    "stability": ("runs", "study"),
    "train": ("method", "force prefix"),
    "ReadOptions": ("", "events encoding delimiter packed_bits"),
    "Study": ("folder", ""),
    "Recommender.fit": ("self sequences vectors seed", ""),
    "Recommender.scores": ("self histories", ""),
    "Comparison.verdict": ("self task metric", ""),
    "Comparison.summary": ("self task metric", ""),
    "Comparison.agreement": ("self task metric model kernel", ""),
    "Comparison.shortlist": ("self task metric", ""),
    "Comparison.caveats": ("self task metric", ""),
    "Comparison.slices": ("self by task metric method", ""),
    "Comparison.confusions": ("self method", ""),
    "Comparison.curves": ("self model", ""),
    "Comparison.brief": ("self task metric", ""),
    "Comparison.at_a_glance": ("self task metric", ""),
    "Comparison.decision": ("self task metric", ""),
    "Comparison.sizes": ("self task metric", ""),
    "Comparison.report": ("self path", "force"),
}
# What the examples of a new score and a new model import.
IMPORTS = {
    "evalcore.models": "MODELS",
    "evalcore.scores": "SCORES",
    "evalcore.tasks.events": "ItemVectors TrainingEvents",
    "evalcore.tasks.examples": "Examples Predictor",
    "evalcore.tasks.method": "Method",
    "evalcore.tasks.ranker": "Ranker",
}


class MeanOfHistory:
    def fit(self, sequences, vectors, seed):
        self.vectors = vectors

    def scores(self, histories):
        return np.array([self.vectors[history].mean(axis=0) for history in histories]) @ self.vectors.T


def vectors(path):
    table = pd.read_csv(path, index_col="item")
    return list(table.index), table.to_numpy()


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_and_places(name):
    by_position, keywords = (words.split() for words in SIGNATURES[name])
    public, _, method = name.partition(".")
    assert public in evalcore.__all__
    function = getattr(evalcore, public)
    signature = inspect.signature(getattr(function, method) if method else function)
    assert list(signature.parameters)[: len(by_position)] == by_position
    signature.bind(*by_position, **dict.fromkeys(keywords))


@pytest.mark.parametrize("module", IMPORTS)
def test_the_examples_of_new_methods_find_their_imports(module):
    assert not [name for name in IMPORTS[module].split() if not hasattr(import_module(module), name)]


def test_own_models_confirm_a_verdict_in_a_study_object():
    sharp = {"sharp": vectors("sharp/run-1.csv"), "noise": vectors("noise.csv")}
    evalcore.compare(sharp, **DATA, trained_on=dict.fromkeys(sharp, "content"), study="mine")
    models = {"ridge": RidgeClassifier(), "mean": MeanOfHistory()}
    result = evalcore.compare(study=evalcore.Study("mine"), retrain=models, metric="recall@20")

    assert isinstance(result, evalcore.Comparison)
    assert not result.failures
    assert result.verdict("recommend").metric == "recall@20"
    for task in ("recommend", "classify"):
        assert (result.verdict(task).winner, result.verdict(task).provisional) == ("sharp", False)
    assert not hasattr(models["mean"], "vectors")


def test_a_comparisons_new_methods():
    result = evalcore.compare(
        ["sharp/run-1.csv", "noise.csv"],
        log="log.csv",
        use="neighbours",
        trained_on={"run-1": "content", "noise": "content"},
        scores={"run-1": 0.231, "noise": 0.204},
        rankings={"run-1": pd.read_csv("recall.csv"), "noise": "ranked-at-random.csv"},
        current="noise",
        margin=0.05,
    )
    assert "your-rankings" in set(result.to_frame()["method"])
    assert result.agreement("recommend", model="your-scores").regret == 0
    assert "run-1" in str(result.brief("recommend", "recall@10"))
    assert {"run-1", "noise"} <= set(result.at_a_glance("recommend", "recall@10")["candidate"])
    assert result.decision("recommend", "recall@10").action == "switch"
    cases = result.test_cases()
    assert {"user", "item", "timestamp", "steps_back"} <= set(cases)
    assert (cases["steps_back"] == 1).sum() == 160

    Path("notes.html").write_text("My own notes")
    with pytest.raises(evalcore.InputError):
        result.report("notes.html")
    result.report("notes.html", force=True)
    assert "run-1" in Path("notes.html").read_text(encoding="utf-8")


def test_derive_and_sizes():
    smaller = evalcore.derive({"sharp": vectors("sharp/run-1.csv")}, pca=4, int8=True, study="mine")
    assert len(smaller.candidates) == len(smaller.to_frame()) == 1
    assert str(smaller)
    assert "<" in smaller._repr_html_()
    assert "sharp" in str(evalcore.compare(catalogue="catalogue.csv", study="mine").sizes())


def test_a_studys_candidates_stand_for_their_files(imported):
    study = imported("cutoff")
    assert len(evalcore.explore("sharp", "noise", study=study).to_frame()) == 120
    assert not evalcore.ship("sharp", "noise", swap="none", study=study).ship
    assert evalcore.inspect("noise.csv", trained_on="all", study=study).is_serious


def test_ship_holds_a_version_that_lost_most_items():
    ids, old = vectors("sharp/run-1.csv")
    assert evalcore.ship((ids, old), (ids[:50], old[:50]), max_lost=0.1).ship is False


def test_widgets(imported):
    widget, study = pytest.importorskip("ipywidgets").Widget, imported("cutoff")
    assert isinstance(evalcore.stability("sharp", swap="none", study=study).widget(), widget)
    assert isinstance(evalcore.compare(study=study).widget(), widget)
