"""Scores and rankings that the user's own model produced elsewhere."""

import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.domain import Candidate, InputError, Interactions, Protocol, split_log
from evalcore.features.compare.own.inputs import remove_rankings, remove_scores, store_external_results
from evalcore.metrics.cases import ranking_metric
from evalcore.readers import read
from evalcore.study.archive import export_study, import_study
from evalcore.tasks.recommend.rankings import grade_rankings
from tests.planted import make_shop

SHOP = make_shop(n_items=60, n_users=150, n_events=6)
ANSWERS = SHOP.events.groupby("user")["item"].last()
RANKINGS = "your-rankings"


def ranked(hits, length=10, place=1):
    """The first ``hits`` users have their answer at ``place``, and the others not at all."""
    lists = {}
    for number, (user, answer) in enumerate(ANSWERS.items()):
        others = [item for item in SHOP.item_ids if item != answer]
        lists[user] = [*others[: place - 1], *([answer] if number < hits else []), *others[place - 1 :]][
            :length
        ]
    return pd.Series(lists, name="item").rename_axis("user").explode().reset_index()


@pytest.fixture
def stocked(study):
    runs = {"a": SHOP.vectors(0.3), "b": SHOP.vectors(1.0, seed=1)}
    study.update(log=SHOP.log, candidates=[Candidate(name, (run,)) for name, run in runs.items()])
    return study


def values(comparison, metric):
    return {row.candidate: row.score.value for row in comparison.table("recommend", RANKINGS, metric)}


@pytest.mark.parametrize(("exclude_seen", "first"), [(False, 1 / 4), (True, 1 / 3)])
def test_lists_are_graded_as_by_hand(exclude_seen, first):
    events = {"u1": "abc", "u2": "abd", "u3": "abe", "u4": "abf"}
    log = Interactions.from_events(np.repeat(list(events), 3), list("".join(events.values())))
    rows = [
        *[("u1", item, rank) for rank, item in enumerate(["d", "d", "new", "a", "c"])],
        *[("u2", item, 1) for item in "de"],
        ("u3", "f", 1),
        ("stranger", "a", 1),
    ]
    lists = read(pd.DataFrame(rows, columns=["user", "item", "rank"]), "rankings").log
    outcome = grade_rankings.function(lists, split_log(log, None, Protocol(exclude_seen=exclude_seen)), 4)
    assert ranking_metric("mrr", outcome.above, outcome.tied).tolist() == pytest.approx([first, 0.75, 0, 0])
    assert outcome.covered.tolist() == [True, True, True, False]
    assert outcome.details == {
        "missing users": 1,
        "other users": 1,
        "entries": 8,
        "unknown items": 1,
        "repeats": 1,
        "seen items": exclude_seen,
        "short lists": 2 + exclude_seen,
        "answers listed": 2,
    }


def test_rankings_decide_the_verdict_with_slices(stocked):
    found = evalcore.compare(study=stocked, rankings={"a": ranked(30), "b": ranked(90, place=3)[10:]})
    assert (found.verdict().method, found.verdict().winner) == (RANKINGS, "b")
    assert values(found, "ndcg")["a"] == pytest.approx(30 / 150)
    assert values(found, "ndcg")["b"] == pytest.approx(89 / 150 / 2)
    assert {"a", "b"} <= set(found.slices("popularity")["candidate"])
    assert "1 of 150 test users have no list" in " ".join(found.caveats())
    assert "too few" in found.best_uses()[0].sentence


def test_length_wins_nothing_for_a_candidate_or_a_baseline(stocked):
    lists = {"a": ranked(100, length=5, place=8), "b": ranked(100, length=30, place=8)}
    found = evalcore.compare(study=stocked, rankings=lists)
    cut, full = values(found, "ndcg"), found.table("recommend", found.screening_score("recommend"), "ndcg@5")
    assert cut["a"] == cut["b"] == 0
    for baseline in ("baseline:popularity", "baseline:counts"):
        assert (
            0 < cut[baseline] == pytest.approx(next(r.score.value for r in full if r.candidate == baseline))
        )
    assert "“b” are cut to the 5 items" in " ".join(found.snapshot.external.notes)


def test_doubtful_rankings_are_flagged(stocked):
    store_external_results(stocked, None, {"a": ranked(150), "b": ranked(150)})
    notes = " ".join(evalcore.compare(study=stocked).snapshot.external.notes)
    assert "answer in 100%" in notes
    assert "very same rankings" in notes
    assert "another split" not in notes
    assert "another split" in evalcore.compare(study=stocked, cutoff="2020-09-17").snapshot.external.notes[0]


def test_scores_join_the_agreement_and_decide_nothing(stocked):
    found = evalcore.compare(study=stocked, scores={"a": -2.0, "b": -1.0})
    agreement = found.agreement(model="your-scores")
    assert (agreement.pick, agreement.best, agreement.regret) == ("a", "b", 1.0)
    assert found.verdict().method != "your-scores"
    assert [trace.y for trace in found.plot_agreement().data[1:]] == [(-2.0,), (-1.0,)]
    assert "nan" not in " ".join([agreement.sentence(), *agreement.warnings(), str(agreement.figures())])
    store_external_results(stocked, {"b": 5}, {})
    assert {name: result.score for name, result in stocked.own_results.items()} == {"b": (5.0,)}


@pytest.mark.parametrize(
    ("scores", "rankings", "message"),
    [
        ({"a": 1, "A ": 2}, {}, "name “A”.*“a” and “b”"),
        ({"a": 1}, {"c": ranked(1)}, "name “c”"),
        ({"a": 1}, {"a": ranked(1), "b": ranked(1).assign(user="7")}, "no test user.*'7'.*'u0000'"),
        (None, {"a": ranked(1).assign(item="7")}, "no known item"),
    ],
)
def test_results_that_do_not_fit_store_nothing(stocked, scores, rankings, message):
    with pytest.raises(InputError, match=message):
        store_external_results(stocked, scores, rankings)
    assert not stocked.own_results


def test_a_name_is_found_however_its_accents_are_stored(stocked):
    stocked.rename_candidate("a", "cafe\u0301")
    store_external_results(stocked, {"caf\u00e9": 1}, {})
    assert list(stocked.own_results) == ["cafe\u0301"]


def test_results_travel_with_the_study_and_leave_no_trace(stocked, tmp_path):
    before = stocked.digest, stocked.n_bytes
    store_external_results(stocked, {"a": 1}, {"a": ranked(30)})
    assert stocked.digest != before[0]
    export_study(stocked, archive := io.BytesIO())
    copy = import_study(archive, tmp_path / "copy")
    assert copy.own_results == stocked.own_results
    ref = copy.own_results["a"].rankings
    assert len(copy.load(ref)) == 1500
    next(copy.folder.rglob(f"{ref.digest}*")).unlink()
    assert "your rankings for 'a'" in copy.check()[0]
    remove_scores(stocked)
    remove_rankings(stocked, "a")
    assert (stocked.digest, stocked.n_bytes) == before


def test_results_follow_a_rename_but_not_new_vectors(stocked, caplog):
    store_external_results(stocked, {"a": 1, "b": 2}, {"a": ranked(30)})
    stocked.set_note("current", "a")
    stocked.rename_candidate("a", "c")
    stocked.add_runs("c", stocked.candidates["b"].runs)
    stocked.remove_candidate("b")
    assert list(stocked.own_results) == [stocked.note("current")] == ["c"]
    ref = stocked.own_results["c"].rankings
    assert len(stocked.load(ref)) == 1500
    found = evalcore.compare({"c": SHOP.vectors(seed=5)}, study=stocked)
    assert found.models("recommend") == []
    assert "vectors changed" in found.snapshot.external.notes[0]
    assert "Dropped your model's results for “c”" in caplog.text
    assert not list(stocked.folder.rglob(f"{ref.digest}*"))


@pytest.mark.parametrize(("cutoff", "n_before"), [(None, 5), ("2020-09-17", 4)])
def test_the_cases_are_the_histories_and_nothing_later(stocked, cutoff, n_before):
    cases = evalcore.compare(study=stocked, cutoff=cutoff).test_cases()
    expected = SHOP.events.groupby("user").head(n_before)
    assert cases.drop(columns="steps_back").to_numpy().tolist() == expected.to_numpy().tolist()
    assert cases["steps_back"].tolist() == [*range(n_before, 0, -1)] * 150


@pytest.mark.parametrize("name", ["cases.csv", "cases.parquet"])
def test_the_cases_file_replaces_only_itself(stocked, cli, tmp_path, name):
    path = tmp_path / name
    getattr(SHOP.events, f"to_{path.suffix[1:]}")(path, index=False)
    line = "compare", "--study", stocked.folder, "--cases", path
    assert "--force" in cli(*line).err
    assert [cli(*line, "--force").status, cli(*line).status] == [0, 0]
    assert len(getattr(pd, f"read_{path.suffix[1:]}")(path)) == 750


@pytest.mark.parametrize(("hits", "status", "action"), [(120, 0, "switch"), (40, 1, "stay")])
def test_the_documented_gate(cli, tmp_path, monkeypatch, hits, status, action):
    page = (Path(__file__).parents[3] / "docs/verdict.md").read_text("utf-8")
    command = re.search(r"## A gate in CI.*?```sh\nevalcore (.*?) > decision.json", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    SHOP.events.to_csv("log.csv", index=False)
    for seed, (name, count) in enumerate({"live": 80, "new": hits}.items()):
        pd.DataFrame(SHOP.vectors(seed=seed).vectors, SHOP.item_ids).to_csv(f"{name}.csv")
        ranked(count).to_csv(f"ranked-{name}.csv", index=False)
    finished = cli(*shlex.split(command.replace("\\\n", "")))
    decision = finished.json["decision"]
    assert (finished.status, decision["action"], decision["passes"]) == (status, action, not status)
    assert decision["lifts"]["new"]["value"] == pytest.approx(hits / 80 - 1)


def _panel(folder):
    from evalcore import Study
    from evalcore.features.compare.workflow import Compare
    from evalcore.ui.compare.own_results import own_results_panel

    study = Study(folder, durable=False)
    own_results_panel(study, Compare().run(study))


def _add(page, kind):
    next(each for each in page.button if each.label == f"Add these {kind}").click().run()


def test_the_panel_takes_explains_and_removes_results(stocked):
    from streamlit.testing.v1 import AppTest

    page = AppTest.from_function(_panel, args=(str(stocked.folder),), default_timeout=120).run()
    page.file_uploader[0].set_value([("s.csv", b"candidate,score\nz,1\n", "text/csv")]).run()
    _add(page, "scores")
    assert "no such candidate" in page.error[0].value
    page.file_uploader[0].set_value([("s.csv", b"candidate,auc,ndcg\na,9,1\nb,8,2\n", "text/csv")]).run()
    assert "may hold the score" in page.warning[0].value
    page.selectbox[0].select("ndcg").run()
    assert any("ndcg" in each.value and "not used" in each.value for each in page.caption)
    _add(page, "scores")
    assert [stocked.own_results[name].score for name in "ab"] == [(1,), (2,)]
    page.file_uploader[1].set_value([("r.csv", ranked(30)[10:].to_csv().encode(), "text/csv")]).run()
    assert "Choose the candidate" in page.info[0].value
    page.selectbox[0].select("b").run()
    _add(page, "rankings")
    text = " ".join(each.value for each in page.markdown)
    assert "too few" in text
    assert "1 of 150 test users have no list" in text
    assert "149 lists of 10 items" in text
    page.button("own-remove-b").click().run()
    page.button("own-remove").click().run()
    assert not page.exception
    assert not stocked.own_results
