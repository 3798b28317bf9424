"""A gate passes only on the judge that was asked for, complete for both sides, under the present split."""

import sys

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.features.compare.own.models import models_named, remember_models
from tests.features.compare.test_given import ANSWERS, SHOP, ranked
from tests.planted import events_of, make_shop

SHARP, NOISE = SHOP.vectors(0.1), SHOP.vectors(100, seed=1)
CUTOFF = "2020-09-17"


class Mean:
    """Likes vectors that tell the groups apart, or with a negative sign dislikes them."""

    def __init__(self, sign=1):
        self.sign = sign

    def fit(self, sequences, vectors, seed):
        self.vectors = vectors

    def scores(self, histories):
        return self.sign * np.array([self.vectors[each].mean(axis=0) for each in histories]) @ self.vectors.T


class Broken(Mean):
    def fit(self, sequences, vectors, seed):
        raise KeyError("rank")


def compared(study=None, log=SHOP.events, **more):
    """A sharp challenger against noise, which only a lack of evidence can stop."""
    terms = {"current": "live", "margin": 0.1, "trained_on": {"new": "content"}} | more
    return evalcore.compare({"live": NOISE, "new": SHARP}, log=log, study=study, **terms)


def lacks(comparison):
    decision = comparison.to_json()["decision"]
    assert decision["passes"] == comparison.decision().passes
    assert not decision["passes"]
    return " ".join(decision["lacks"])


def test_the_exit_status_and_the_json_agree_and_name_what_is_lacking(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "shop", sys.modules[__name__])
    SHOP.events.to_csv("log.csv", index=False)
    for name, run in {"live": NOISE, "new": SHARP}.items():
        pd.DataFrame(run.vectors, SHOP.item_ids).to_csv(f"{name}.csv")
    line = ["compare", "live.csv", "new.csv", "--log", "log.csv", "--current", "live", "--study", "s"]
    for more, status, words in [
        ([], 1, "--trained-on new="),
        (["--trained-on", "new=content"], 0, "The gate passes"),
        (["--retrain", "shop:Broken"], 1, "no complete result from shop:Broken"),
        (["--trained-on", "new=all"], 1, "saw the test's answers"),
    ]:
        done = cli(*line, *more, "--gate", "--json")
        assert (done.status, done.json["decision"]["passes"]) == (status, not status)
        assert words in done.err


def test_a_model_that_failed_or_never_ran_holds_the_gate_when_the_study_is_opened_again(study):
    assert compared(study).decision().passes
    remember_models(study, models_named({"killed": Mean()}))
    assert "no complete result from killed" in lacks(evalcore.compare(study=study))
    assert "from broken" in lacks(evalcore.compare(study=study, retrain={"broken": Broken()}))
    assert "from broken" in lacks(evalcore.compare(study=study))
    assert evalcore.compare(study=study, retrain={"sound": Mean()}).decision().passes


def test_the_model_that_was_asked_for_decides_in_a_study_that_holds_another(study):
    assert compared(study, retrain={"first": Mean()}).decision().passes
    for retrain in ({"second": Mean(-1)}, ()):
        found = evalcore.compare(study=study, retrain=retrain)
        assert (found.verdict().method, found.decision().passes) == ("second", False)


def test_a_classifier_that_was_asked_for_decides_though_there_is_a_log():
    decision = compared(catalogue=SHOP.items, retrain="lr").decision()
    assert decision.verdict.method == "lr"


def test_a_built_in_model_with_no_result_for_new_vectors_holds_the_gate(study):
    compared(study, None, catalogue=SHOP.items, retrain="lr")
    evalcore.compare({"new": SHOP.vectors(0.1, seed=2)}, study=study, trained_on={"new": "content"})
    assert "(--retrain lr)" in lacks(evalcore.compare(study=study))


def test_the_gate_speaks_only_of_the_challenger_that_it_names():
    runs = {"live": NOISE, "best": SHARP, "declared": SHOP.vectors(1.0)}
    found = evalcore.compare(runs, log=SHOP.events, current="live", trained_on={"declared": "content"})
    assert found.decision().challenger == "best"
    assert "whether “best” saw" in lacks(found)


def test_rankings_for_another_split_are_set_aside_even_if_they_are_given_again(study):
    rankings = {"live": ranked(30), "new": ranked(120)}
    assert compared(study, rankings=rankings).decision().passes
    for again in (None, rankings):
        found = compared(study, cutoff=CUTOFF, rankings=again)
        assert found.verdict().method != "your-rankings"
        assert "made for another split. Rank them again" in lacks(found)
    assert compared(study, cutoff="").decision().passes


def whole_lists():
    """Every item for every user, the answer first."""
    return ranked(len(ANSWERS), length=len(SHOP.item_ids))


@pytest.mark.parametrize(
    ("live", "new", "words"),
    [
        (ranked(30), ranked(150), "“new” hold nearly every answer"),
        (ranked(30, 59), whole_lists(), "“new” hold nearly every answer"),
        (ranked(30, 20, place=3), ranked(60, 1), "“new” end at rank 1"),
        (ranked(30, 1), ranked(120, 20), "“live” end at rank 1"),
        (ranked(3)[:300], ranked(120), "“live” leave out many"),
        (None, ranked(120), "“live” are missing"),
    ],
)
def test_rankings_that_cannot_measure_the_metric_open_no_gate(study, live, new, words):
    rankings = {"new": new} | ({} if live is None else {"live": live})
    assert words in lacks(compared(study, rankings=rankings, metric="recall@10"))


@pytest.mark.parametrize(
    "bought", [np.tile(SHOP.item_ids[:6], (400, 1)), np.reshape(SHOP.item_ids[:12], (2, 6))]
)
def test_copies_of_one_user_or_two_users_name_no_leader(bought):
    found = compared(log=events_of(bought))
    assert found.verdict().winner is None
    assert "cannot tell good vectors from bad" in lacks(found)


def test_copying_every_user_makes_no_interval_narrower():
    shop = make_shop(n_items=60, n_users=40, n_events=6)
    bought = shop.events["item"].to_numpy().reshape(40, 6)
    once, tenfold = (
        compared(log=events_of(np.tile(bought, (copies, 1)))).verdict().row("baseline:popularity").score
        for copies in (1, 10)
    )
    assert tenfold.value == pytest.approx(once.value)
    assert tenfold.high - tenfold.low == pytest.approx(once.high - once.low, rel=0.1)
