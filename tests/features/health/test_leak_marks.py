"""A leak, or the doubt of one, is shown wherever a result is."""

import pandas as pd
import pytest

import evalcore
from evalcore.domain import Candidate
from evalcore.features.experiments.online.arms import read_arms
from evalcore.features.experiments.online.workflow import Online
from evalcore.features.health.checkup import HealthCheck
from evalcore.features.health.declarations import declare
from evalcore.features.report.report import report_of
from evalcore.readers import read_log
from tests.planted import make_shop

SHOP = make_shop()
DOUBT = "“good” may have seen the test's answers."


@pytest.fixture
def shop(study):
    """Its log is too small for the check to tell anything."""
    log = read_log(SHOP.events.head(450))
    runs = {"good": SHOP.vectors(), "poor": SHOP.vectors(noise=5)}
    study.update(
        log=log,
        candidates=[Candidate(name, (run,)) for name, run in runs.items()],
    )
    declare(study, {"poor": "content"})
    return study


def test_an_unknown_leader_is_named_on_every_front_until_it_is_declared(shop):
    def fronts(**said):
        found = evalcore.compare(study=shop, trained_on=said, progress=False)
        slide = report_of(found).replace("&#x27;", "'").replace("&#39;", "'")
        texts = found.brief().headline, repr(found), found.to_json()["verdicts"][0]["sentence"], slide
        return [DOUBT in text for text in (*texts, " ".join(found.to_text().split()))]

    assert all(fronts())
    assert "cannot tell whether “good” saw" in HealthCheck().run(shop).sentence
    assert not any(fronts(good="train"))


def test_a_leaked_arm_has_no_offline_rank_and_judges_no_score(shop):
    arms = read_arms(pd.DataFrame({"arm": ["poor", "good"], "visitors": 10_000, "conversions": [100, 300]}))
    comparison = evalcore.compare(study=shop, progress=False)
    found = Online(arms).result(shop)
    assert "orders 1 of 1 pair" in found.sentence
    assert DOUBT in found.sentence
    assert "leaked" not in comparison.summary()

    comparison = evalcore.compare(study=shop, trained_on={"good": "all"}, progress=False)
    found = Online(arms).result(shop)
    assert "pair" not in found.sentence
    table = found.tables["rankings"][["candidate", "online rank", "kernel rank"]]
    assert table.to_numpy().tolist() == [["poor", "2", "1"], ["good (leaked)", "1", ""]]
    for frame in (found.to_frame(), comparison.summary()):
        assert set(frame.query("leaked")["candidate"]) == {"good"}


def test_without_a_log_all_means_the_labels():
    runs = {"a": SHOP.vectors(), "b": SHOP.vectors(noise=5)}
    found = evalcore.compare(runs, catalogue=SHOP.items, trained_on={"a": "all"}, progress=False).verdict()
    assert (found.leaked, found.in_doubt) == (("a",), ["b"])
