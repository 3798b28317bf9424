"""The studies that the release stored open whole, and what they trained is found."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import evalcore
from tests.release.checks import assert_rows

HERE = Path(__file__).parent
FIGURES = json.loads((HERE / "figures.json").read_text())
ROW = ("candidate", "task", "method", "metric")
DERIVED = {"factors pca-4 int8": "factors", "whole binary": "whole", "dated truncate-4": "dated"}


def assert_fits_are_found(found, pinned):
    assert not found["failures"]
    assert_rows(found["results"], pinned, ROW, ["value", "runs", "n"])
    # A model that was trained again would not take the same time to the microsecond. Rankings are only graded.
    assert_rows(
        found["results"], [row for row in pinned if row["method"] != "your-rankings"], ROW, ["seconds"]
    )


def fits(study):
    """The jobs that name a model of the study ``cutoff``, and how long each took."""
    with closing(sqlite3.connect(study / "study.db")) as index:
        jobs = index.execute("SELECT key, arguments, seconds FROM jobs").fetchall()
    models = ('"lr"', '"dense"', '"wide-deep"', '"svd"')
    return {key: seconds for key, arguments, seconds in jobs if any(model in arguments for model in models)}


def test_a_study_keeps_its_fits_rankings_scores_and_choices(imported, command):
    study, pinned = imported("cutoff"), FIGURES["cutoff"]["results"]
    command("study check", study)
    result = evalcore.compare(study=study)
    found = result.to_json()

    assert {row["method"] for row in pinned} >= {"lr", "sasrec", "ridge", "mean", "your-rankings"}
    assert {row["candidate"] for row in pinned} >= {*DERIVED, "factors + noise", "baseline:no-vectors"}
    assert_fits_are_found(found, pinned)
    scores = result.summary("recommend").set_index("candidate")["your-scores"].dropna()
    assert scores.to_dict() == {"sharp": 0.31, "noise": 0.12, "dated": 0.11}
    assert found["decision"]["current"] == "noise"
    assert set(found["leaks"]) == {"whole", "whole binary"}
    # Whether a size is judged depends on the verdict's method, but its parent does not.
    parents = {
        name: family["parent"]
        for family in found["sizes"][0]["parents"]
        for name in (*family["unjudged"], *(size["candidate"] for size in family["sizes"]))
    }
    assert parents == DERIVED
    command("study check", study)


def test_declarations_and_origins_still_say_when_a_run_stopped(imported):
    """They saw events up to 10 or 15 February, which an earlier cutoff holds out. Only ``sharp`` saw none."""
    found = evalcore.compare(study=imported("cutoff"), cutoff="2024-02-05").to_json()
    assert set(found["leaks"]) == {"noise", "factors + noise", *DERIVED, *DERIVED.values()}


@pytest.mark.usefixtures("shop")
def test_the_same_files_and_kinds_of_event_find_the_same_fits(imported, command):
    study = imported("cutoff")
    files = "sharp noise.csv --log events.csv --catalogue catalogue.csv --events purchase --cutoff 2024-02-15"
    found = command(f"compare {files} --retrain lr,sasrec --json --study", study).json()
    pinned = [row for row in FIGURES["cutoff"]["results"] if row["candidate"] in ("sharp", "noise")]
    assert_fits_are_found(found, [row for row in pinned if row["method"] in ("lr", "sasrec")])


@pytest.mark.usefixtures("shop")
def test_fits_on_own_test_events_and_labels_are_found(imported):
    study, pinned = imported("own-test"), FIGURES["own-test"]["results"]
    assert {row["method"] for row in pinned} == {"svm", "dense", "sasrec-ids"}
    assert_fits_are_found(evalcore.compare(study=study).to_json(), pinned)

    again = evalcore.compare(
        {"sharp": "sharp/run-1.csv", "noise": "noise.csv"},
        log="log.csv",
        catalogue="split-catalogue.csv",
        test="test.csv",
        exclude_seen=True,
        max_users=90,
        retrain="svm,dense,sasrec-ids",
        study=study,
    )
    assert_fits_are_found(again.to_json(), pinned)


@pytest.mark.usefixtures("shop")
def test_runs_swap_tests_and_online_rankings_are_found_without_a_fit(imported):
    study, pinned = imported("cutoff"), FIGURES["cutoff"]
    before = fits(study)

    runs = evalcore.train("svd", dim=8, name="factors", study=study).to_json()["runs"]
    assert_rows(runs, pinned["train"], ("candidate", "run"), ["items", "dim", "seconds"])
    swaps = evalcore.stability("sharp", swap="lr,dense", study=study).to_json()["swaps"]
    assert_rows(swaps, pinned["swaps"], ("model", "metric"), ["own", "swapped", "aligned", "baseline"])
    arms = evalcore.online("arms.csv", study=study).to_json()["results"]
    assert_rows(arms, pinned["online"], ("arm", "candidate", "metric"), ["value", "rank"])
    assert before
    assert fits(study) == before


def test_a_stored_size_is_known_when_it_is_asked_for_again(imported, command):
    found = command("derive factors --pca 4 --int8 --json --study", imported("cutoff")).json()
    assert [each["candidate"] for each in found["candidates"]] == ["factors pca-4 int8"]
