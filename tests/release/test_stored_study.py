"""A study that the release stored opens whole, and what it trained is found."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalcore
from tests.release.checks import assert_rows

HERE = Path(__file__).parent
FIGURES = json.loads((HERE / "study.json").read_text())
RETRAINED = ("lr", "svm", "dense", "gru", "attention", "wide-deep")


@pytest.fixture(params=["archive", "folder"])
def folder(request, tmp_path):
    if request.param == "archive":
        return request.getfixturevalue("stored")
    shutil.unpack_archive(HERE / "study-folder.zip", tmp_path / "folder")
    return tmp_path / "folder"


def test_every_score_is_there_and_no_model_is_retrained(folder, command):
    command("study check", folder)
    result = evalcore.compare(study=folder)
    found, keys = result.to_json(), ("candidate", "task", "method", "metric")
    rows = [row for row in FIGURES["compare"]["results"] if row["candidate"] != "baseline:random"]
    retrained = [row for row in rows if row["method"] in RETRAINED and "baseline:" not in row["candidate"]]

    assert not found["failures"]
    assert {row["method"] for row in retrained} == set(RETRAINED)
    assert_rows(found["results"], rows, keys, ["value", "runs", "seeds", "n", "coverage"], 1e-3)
    # A model that was trained again would not take the same time to the microsecond.
    assert_rows(found["results"], retrained, keys, ["value", "seconds"])
    curves = [
        row for row in pd.DataFrame(FIGURES["curves"]).to_dict("records") if row["candidate"] == "sharp"
    ]
    places = "candidate", "run", "seed", "epoch"
    assert_rows(result.curves("dense").to_dict("records"), curves, places, ["loss", "validation_recall"])
    command("study check", folder)


@pytest.mark.usefixtures("shop")
def test_the_same_files_find_the_same_retrained_results(stored):
    """So the stored log, catalogue and vectors are the files' contents, to the bit."""
    result = evalcore.compare(
        ["sharp", "noise.csv"],
        log="log.csv",
        catalogue="catalogue.csv",
        recall_set="recall.csv",
        study=stored,
    )
    assert {"sharp", "noise"} <= set(result.to_frame()["candidate"])
    rows = [
        row
        for row in FIGURES["compare"]["results"]
        if row["method"] in RETRAINED and row["candidate"] in ("sharp", "noise")
    ]
    found = evalcore.compare(study=stored).to_json()["results"]
    assert_rows(found, rows, ("candidate", "method", "metric"), ["value", "seconds"])


def test_pretrained_runs_are_found(folder):
    trainings = [
        evalcore.train("item2vec", dim=8, runs=2, name="trained", study=folder),
        evalcore.train("svd", dim=8, name="factors", study=folder),
    ]
    for training, pinned, vectors in zip(trainings, FIGURES["train"], FIGURES["vectors"], strict=True):
        values = ["seed", "items", "dim", "seconds"]
        assert_rows(training.to_json()["runs"], pinned["runs"], ("candidate", "run"), values)
        np.testing.assert_array_equal([run.vectors[0] for run in training.runs], vectors)


def test_the_structure_test_is_found(stored, command, released):
    found = command("experiments --only structure --runs 4 --json --study", stored).json()
    released("experiments structure", found)
    rows, pinned = (each["experiments"]["structure"]["results"] for each in (found, FIGURES["structure"]))
    assert_rows(rows, pinned, ("pretraining", "head", "use"), ["value", "sd"])


def test_the_papers_other_experiments_are_found(tmp_path, command, released, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    command("study import", HERE / "experiments.evalcore", tmp_path / "paper")
    found = command("experiments --only models,towers,sweep --json --study", tmp_path / "paper").json()
    released("experiments", found)
    pinned = json.loads((HERE / "experiments.json").read_text())["experiments"]
    for part, keys in (("towers", ("model", "metric")), ("sweep", ("candidate", "method"))):
        rows = [row for row in pinned[part]["results"] if row.get("model", row.get("method")) in RETRAINED]
        assert_rows(found["experiments"][part]["results"], rows, keys, ["value"])


@pytest.mark.usefixtures("shop")
def test_online_lifts_are_the_same():
    found = evalcore.online("arms.csv").to_json()["results"]
    rows = [row for row in FIGURES["online"]["results"] if "per_visitor" in row]
    assert_rows(found, rows, ("arm", "metric"), ["per_visitor", "value", "rank"])
