"""The one rule for every output, and saying what a study loses."""

import logging
import os

import pandas as pd
import pytest

import evalcore
from evalcore.domain import Embeddings, InputError
from evalcore.jobs import Study
from evalcore.study.export import embeddings_parquet
from evalcore.study.outputs import marked
from tests.planted import make_shop

SHOP = make_shop(n_items=60, n_users=80)
COMPARE = ("compare", "runs", "--log", "log.parquet")
TRAIN = ("train", "random", "--log", "log.parquet")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHOP.events.to_parquet("log.parquet")
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "a.parquet").write_bytes(embeddings_parquet(SHOP.vectors()))
    return tmp_path


@pytest.fixture
def refuses(cli, here):
    """Checks that a command ends with this cause, and changes no file."""

    def check(cause, *arguments):
        def files():
            return {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}

        before, finished = files(), cli(*arguments)
        assert (finished.status, finished.out) == (2, "")
        assert cause in finished.err
        assert files() == before

    return check


def test_no_force_overwrites_an_input_by_any_name(refuses, here):
    os.link("log.parquet", "hard.html")
    os.symlink("log.parquet", "soft.html")
    os.symlink("runs", "alias")
    (here / "far.parquet").write_bytes(embeddings_parquet(SHOP.vectors(seed=1)))
    os.symlink("../far.parquet", "runs/b.parquet")
    for report in ("log.parquet", "runs/../log.parquet", "hard.html", "soft.html"):
        refuses("is an input", *COMPARE, "--report", report, "--force")
    for report in ("runs/new.html", "alias/new.html", "far.parquet"):
        refuses("is inside the input", *COMPARE, "--report", report, "--force")
    for name, command in (("test.parquet", ["split"]), ("run-01.parquet", ["train", "random"])):
        SHOP.events.to_parquet(name)
        refuses("is an input", *command, "--log", name, "--out", ".", "--force")


def test_an_id_list_that_was_found_unasked_is_an_input(refuses, here):
    pd.DataFrame(SHOP.vectors().vectors).to_csv("v.csv", header=False, index=False)
    (here / "ids.txt").write_text("\n".join(SHOP.item_ids))
    refuses("is an input", "compare", "v.csv", "--log", "log.parquet", "--report", "ids.txt", "--force")


def test_no_force_overwrites_a_studys_files(refuses, study):
    study.update(log=SHOP.log)
    for path in (study.index.path, study.files.path(study.log.digest), f"{study.index.path}-journal"):
        refuses("belongs to a study", *COMPARE, "--report", path, "--force")
        refuses("belongs to a study", "study", "export", study.folder, path, "--force")
    for path in ("new", "new/study.db", "new/arrays/x.html"):
        refuses("belongs to a study", *COMPARE, "--study", "new", "--report", path)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("test.parquet", ("split", "--log", "log.parquet", "--out", ".")),
        ("run-01.parquet", (*TRAIN, "--out", ".")),
        ("out.html", (*COMPARE, "--report", "out.html")),
        ("out.evalcore", ("study", "export", "study", "out.evalcore")),
    ],
)
def test_another_file_takes_force_and_a_repeat_does_not(cli, refuses, here, study, file, command):
    (here / file).write_text("my notes")
    refuses("--force", *command)
    SHOP.events.to_parquet(file)
    refuses("--force", *command)
    assert cli(*command, "--force").status == 0
    SHOP.events.iloc[10:].to_parquet("log.parquet")
    assert cli(*command).status == 0


def test_our_own_output_of_another_recipe_takes_force(cli, refuses, here):
    assert cli(*TRAIN, "--out", "out").status == 0
    refuses("--force", "train", "item2vec", "--log", "log.parquet", "--out", "out")
    refuses("--force", *TRAIN, "--out", "out", "--dim", 4)
    refuses("--force", *TRAIN, "--out", "out", "--seed", 7)
    run = here / "out" / "run-01.parquet"
    run.write_bytes(marked(run.read_bytes(), "consensus"))
    refuses("--force", *TRAIN, "--out", "out")
    assert cli("split", "--log", "log.parquet", "--out", "out").status == 0
    refuses("--force", "split", "--log", "log.parquet", "--out", "out", "--cutoff", "2020-09-20")
    Study("one"), Study("two")
    assert cli("study", "export", "one", "backup").status == 0
    refuses("--force", "study", "export", "two", "backup")


def test_parts_with_no_recipe_are_known_by_their_events():
    evalcore.split(SHOP.events).train.to_parquet("train.parquet", index=False)
    assert "80 of 80 users" in repr(evalcore.split("log.parquet", out="."))


def test_a_report_from_python_knows_its_inputs(here):
    comparison = evalcore.compare({"a": ["runs/a.parquet"]}, log="log.parquet")
    with pytest.raises(InputError, match="is an input"):
        comparison.report(here / "runs" / "a.parquet", force=True)


def test_what_a_study_loses_is_said_with_both_sizes(study, caplog):
    whole = SHOP.vectors()
    cut = Embeddings(whole.item_ids[:50], whole.vectors[:50, :4])
    with caplog.at_level(logging.WARNING, "evalcore"):
        for _ in range(2):
            evalcore.compare({"v": whole}, log=SHOP.log, study=study)
        assert not caplog.messages
        evalcore.compare({"v": cut}, study=study)
        evalcore.train("random", log=SHOP.events.iloc[100:], study=study)
    assert [message for message in caplog.messages if "Replaced" in message] == [
        "study: Replaced the candidate “v” (1 run of 60 items in 8 dimensions) with a different one "
        "(1 run of 50 items in 4 dimensions).",
        "study: Replaced the log (800 events by 80 users) with a different one (700 events by 70 users).",
    ]


def test_a_read_only_study_gives_a_report(cli, here, monkeypatch):
    assert cli(*COMPARE, "--study", "kept").status == 0
    # A job that the report needs is missing, and permissions are simulated, since they do not bind root.
    Study("kept").index.query("DELETE FROM jobs WHERE task = 'health'")
    before = (here / "kept" / "study.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or "kept" not in str(path))
    assert cli("compare", "--study", "kept", "--report", "out.html").status == 0
    assert "The health check raised" in (here / "out.html").read_text(encoding="utf-8")
    assert (here / "kept" / "study.db").read_bytes() == before


def test_a_serious_health_finding_in_any_run_leads_the_caveats(cli, here):
    assert not any("health" in note for note in cli(*COMPARE, "--json").json["caveats"]["recommend"])
    vectors = SHOP.vectors(seed=1).vectors.copy()
    vectors[7] *= 1e6
    (here / "runs" / "b.parquet").write_bytes(embeddings_parquet(Embeddings(SHOP.item_ids, vectors)))
    first = cli(*COMPARE, "--json").json["caveats"]["recommend"][0]
    assert first.startswith("“runs”: the health check found a serious problem in run 2")
    assert "i0007" in first
    assert first in " ".join(cli(*COMPARE).out.split())
