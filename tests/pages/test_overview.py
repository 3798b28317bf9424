import json

import pytest
import streamlit as st

from evalcore import compare
from evalcore.domain import Candidate
from evalcore.features.compare.sections import PARTS
from evalcore.features.compare.shoppers.workflow import ShowShoppers
from evalcore.features.compare.workflow import Compare
from evalcore.jobs import Study
from evalcore.present.section import Section
from tests.planted import make_shop

SHOP = make_shop()
RUNS = {"good": [SHOP.vectors(seed=seed, rotated=True) for seed in range(3)], "poor": SHOP.vectors(3.0)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("finished"), durable=False)
    compare(RUNS, log=SHOP.log, catalogue=SHOP.catalogue, retrain="lr,svm", study=study)
    return study


def text_of(page):
    return " ".join(block.value for block in page.markdown)


def test_it_opens_on_a_provisional_verdict_that_can_be_confirmed(open_page, finished):
    page = open_page("overview", finished)
    assert page.subheader[0].value == "“good” looks best so far."
    assert "in the top ten for" in text_of(page)
    assert page.button(key="confirm").label == "Confirm the pick"
    assert "run noise is unknown" in text_of(open_page("overview", finished, tab="How sure is that?"))


def test_the_url_picks_the_task_metric_and_model(open_page, finished):
    page = open_page("overview", finished, task="Classify", metric="micro-F1", model="svm")
    assert page.subheader[0].value == "“good” looks best. “good” may have seen the test's answers."
    assert page.selectbox(key="declared-good-").value == ""
    assert "tested with a support vector machine" in text_of(page)
    assert (page.query_params["task"], page.query_params["metric"]) == ("classify", "micro_f1")
    assert "confirm" not in {button.key for button in page.button}


def test_an_unknown_shopper_is_named_and_no_other_is_shown(open_page, finished):
    ShowShoppers("kernel", ("good", "poor")).run(finished)
    page = open_page("overview", finished, shopper="nobody")
    assert "has the id “nobody”" in page.warning[0].value
    assert "bought next" not in text_of(page)
    assert "Shopper u0007 bought next" in text_of(open_page("overview", finished, shopper="u0007"))


def test_single_runs_and_a_name_with_markup_still_get_a_plain_verdict(open_page, study):
    compare({"![x](y) **bold**": SHOP.vectors()}, log=SHOP.log, study=study)
    page = open_page("overview", study)
    assert r"!\[x\](y) \*\*bold\*\*” is the only candidate" in page.subheader[0].value


def test_an_empty_study_offers_the_next_step(open_page, study):
    assert "no embeddings yet" in open_page("overview", study).info[0].value


def test_a_candidate_that_the_shortlist_dropped_stays_on_the_chart(open_page, study):
    found = compare(RUNS, catalogue=SHOP.catalogue, retrain="lr", shortlist=True, study=study)
    assert found.verdict().screened == ("poor",)
    chart = json.loads(open_page("overview", study, visitor=True).get("plotly_chart")[0].proto.spec)
    assert chart["layout"]["yaxis"]["ticktext"][:2] == ["good", "poor"]
    assert chart["data"][0]["marker"]["symbol"][:2] == ["circle", "x-thin"]


def test_each_part_of_a_comparison_has_a_tab_and_so_does_a_new_one(open_page, finished, monkeypatch):
    monkeypatch.setitem(PARTS, "New", lambda comparison, focus: [Section("New", f"On {focus.task}.")])
    for tab, words in {"New": "On recommend.", "Size": "smaller size", "Retraining": "too early"}.items():
        assert words in text_of(open_page("overview", finished, tab=tab))


def test_two_candidates_and_nothing_else_get_a_first_answer(open_page, study):
    study.update(candidates=[Candidate("old", RUNS["good"][:1]), Candidate("new", [RUNS["poor"]])])
    page = open_page("overview", study)
    assert page.subheader[0].value.startswith("“old” and “new” are related")
    assert [each.label for each in page.metric][:2] == ["Items in common", "Neighbours that stay"]
    assert "To learn which is better" in page.info[0].value
    assert "are related" in text_of(open_page("data", study))


def test_the_chosen_uses_verdict_shows_while_the_other_scores_wait(open_page, study, monkeypatch):
    study.update(
        log=SHOP.log, candidates=[Candidate("good", (RUNS["good"][0],)), Candidate("poor", (RUNS["poor"],))]
    )
    study.run([*Compare().checking(study).jobs, *Compare().scoring(study, use="transformer").jobs])
    # No worker takes the other scores, so they stay queued.
    monkeypatch.setattr(Study, "_send", lambda self, jobs: None)
    page = open_page("overview", study, use="transformer")
    assert Compare().scoring(study).active
    assert "“good”" in page.subheader[0].value
    assert not open_page("overview", study, use="neighbours").subheader


def test_the_headline_does_not_wait_for_the_lines_below_it(open_page, finished, monkeypatch):
    monkeypatch.setattr("evalcore.features.compare.sections.answer_section", lambda *_: st.stop())
    page = open_page("overview", finished, margin="0.1")
    assert page.subheader[0].value.startswith("“good” looks best")
    assert not page.get("plotly_chart")
