import pandas as pd
import pytest

from evalcore.domain import Candidate
from evalcore.features.experiments.four_models import FourModels
from evalcore.features.experiments.online.arms import read_arms
from evalcore.features.experiments.online.workflow import keep_arms, kept_arms
from evalcore.features.experiments.structure import Structure
from tests.planted import make_shop

SHOP = make_shop()
FOUR_RUNS = {"structure-runs": "4"}
RESULTS = b"arm,visitors,conversions,gmv\nA,9000,200,5000\n![b](http://x.invalid/b.png),9000,400,5500\n"


@pytest.mark.parametrize("tab", ["Head structure", "CL and BERT"])
def test_without_labels_a_tab_says_what_it_needs(open_page, study, tab):
    study.update(log=SHOP.log)
    assert "label column" in open_page("experiments", study, tab=tab).info[0].value


@pytest.mark.slow
def test_the_structure_test_waits_to_be_asked_and_then_opens_on_its_answer(open_page, study):
    study.update(log=SHOP.log, catalogue=SHOP.catalogue)
    page = open_page("experiments", study, **FOUR_RUNS)
    assert page.button(key="structure").label == "Run the test"
    assert not study.active()
    Structure(4).on(study).finish()
    page = open_page("experiments", study, visitor=True, metric="micro-F1", **FOUR_RUNS)
    assert page.subheader[0].value.startswith(
        "On retrained vectors, a classifier that compares items holds up better"
    )
    assert page.selectbox(key="metric").value == "micro_f1"
    assert len(page.get("plotly_chart")) == 1


def test_any_candidates_can_stand_in_the_papers_table(open_page, study):
    runs = {"clean": SHOP.vectors(0.3), "noisy": SHOP.vectors(3.0)}
    study.update(catalogue=SHOP.catalogue, candidates=[Candidate(name, (run,)) for name, run in runs.items()])
    page = open_page("experiments", study, tab="CL and BERT")
    assert [button.key for button in page.main.button] == ["train-CL", "train-BERT"]
    FourModels({"CL": "noisy", "BERT": "clean"}).run(study)
    page = open_page("experiments", study, tab="CL and BERT", cl="noisy", bert="clean")
    table = page.dataframe[0].value
    assert table["model"].tolist() == [
        "CL-LR",
        "CL-IP",
        "BERT-LR",
        "BERT-IP",
        "random vectors",
        "the majority class",
    ]
    assert list(table)[1:] == ["micro-F1", "macro-F1"]
    assert "cannot tell BERT-IP and BERT-LR apart" in page.subheader[0].value


def test_uploaded_online_results_are_kept_and_their_names_stay_text(open_page, study):
    page = open_page("experiments", study, tab="Online results")
    page.file_uploader[0].set_value(("test.csv", RESULTS, "text/csv")).run()
    page = open_page("experiments", study, tab="Online results")
    assert "by +100.0%" in page.subheader[0].value
    assert "` “![b](http://x.invalid/b.png)” `" in page.subheader[0].value
    assert page.dataframe[0].value["gmv lift"].tolist() == ["control", "+10.0%"]


def test_a_broken_upload_is_explained_and_not_kept(open_page, study):
    page = open_page("experiments", study, tab="Online results")
    page.file_uploader[0].set_value(
        ("test.csv", b"arm,visitors,conversions\nA,9,10\nB,9,1\n", "text/csv")
    ).run()
    assert "more conversions than visitors" in page.error[0].value
    assert kept_arms(study) == []


def test_an_arm_that_names_a_candidate_offers_the_offline_ranking(open_page, study):
    study.update(log=SHOP.log, candidates=[Candidate("mine", (SHOP.vectors(),))])
    arms = pd.DataFrame({"arm": ["A", "B"], "visitors": [90, 90], "orders": [5, 9]})
    keep_arms(study, read_arms(arms))
    page = open_page("experiments", study, tab="Online results")
    assert "offline" not in [button.key for button in page.button]
    keep_arms(study, read_arms(arms.assign(candidate=["A", "mine"])))
    page.run()
    assert page.button(key="offline").label == "Rank the arms offline"
