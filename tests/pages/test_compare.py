import json

import pytest

from evalcore import compare
from evalcore.domain import Candidate, Embeddings
from evalcore.features.compare.background import latest_confirmation
from evalcore.features.compare.workflow import Compare
from evalcore.jobs import Study
from evalcore.ui.frame import recovering
from tests.features.compare import test_given as given
from tests.planted import make_shop

SHOP = make_shop()
RUNS = {"good": [SHOP.vectors(), SHOP.vectors(seed=1)], "fair": SHOP.vectors(1.0), "poor": SHOP.vectors(3.0)}


@pytest.fixture(scope="module")
def retrained(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("retrained"), durable=False)
    compare(RUNS, log=SHOP.log, catalogue=SHOP.catalogue, retrain="lr", study=study)
    return study


@pytest.fixture
def at_once(monkeypatch):
    """Background jobs run before ``submit`` returns. The browser test has the real workers."""
    monkeypatch.setattr(Study, "submit", lambda study, jobs, retry=False: study.run(jobs))


def charts(page):
    return [json.loads(chart.proto.spec)["data"] for chart in page.get("plotly_chart")]


def test_both_kernel_scores_appear_without_being_asked_for(open_page, study, at_once):
    study.update(log=SHOP.log, candidates=[Candidate("good", (SHOP.vectors(),))])
    page = open_page("compare", study)
    assert "1 candidate scored without training" in page.subheader[0].value
    table = page.dataframe[0].value.set_index("candidate")
    assert (table.loc["good", ["kernel", "kernel-paper"]] > table.loc["plain popularity", "kernel"]).all()


def test_confirming_retrains_only_those_that_could_win(open_page, study, at_once):
    compare(RUNS, catalogue=SHOP.catalogue, study=study)
    page = open_page("compare", study).button(key="confirm").click().run()
    latest_confirmation(study).join()
    page = page.run()
    assert page.dataframe[0].value.set_index("candidate")[["lr"]].loc["poor"].isna().all()
    assert not Compare().result(study).verdict().provisional
    assert page.selectbox(key="model").value == "lr"
    assert not page.metric
    assert {"good", "fair", "poor"} <= set(
        json.loads(page.get("plotly_chart")[0].proto.spec)["layout"]["yaxis"]["ticktext"]
    )
    assert page.button(key="confirm").disabled
    assert not page.button(key="retrain").disabled


def test_the_scatter_comes_with_correlation_regret_time_and_a_warning(open_page, retrained):
    page = open_page("compare", retrained, task="Classify")
    assert "With 3 candidates we cannot tell" in page.subheader[0].value
    assert [(metric.label, metric.value) for metric in page.metric][:2] == [
        ("Rank correlation", "1.00"),
        ("Regret", "0.0%"),
    ]
    assert "Too few candidates" in page.warning[0].value
    assert {trace.get("name") for trace in charts(page)[0]} >= {
        "1. good",
        "2. fair",
        "3. poor",
        "random vectors",
    }


@pytest.mark.parametrize("query", [{"metric": "MRR"}, {"alpha": "1"}, {"correction": "Unclipped"}])
def test_the_url_restores_a_control_and_it_changes_the_scores(open_page, retrained, at_once, query):
    plain, changed = (open_page("compare", retrained, **given).dataframe[0].value for given in ({}, query))
    assert plain["kernel-paper"][0] != changed["kernel-paper"][0]


@pytest.mark.parametrize(
    ("query", "column", "entry"),
    [
        ({"tab": "Slices", "by": "History length"}, "slice", "9 events"),
        ({"tab": "Slices", "task": "Classify"}, "slice", "group 3"),
        ({"tab": "Confusions", "task": "Classify", "confused": "poor"}, "actual", "group 3"),
        ({"view": "Intervals and times", "task": "Classify"}, "method", "Logistic regression"),
        ({"view": "Diagnostics", "task": "Classify"}, "method", "The paper's score"),
    ],
)
def test_each_tab_opens_from_its_link(open_page, retrained, query, column, entry):
    assert entry in set(open_page("compare", retrained, **query).dataframe[0].value[column])


def test_the_uncertainty_is_split_by_source(open_page, retrained):
    page = open_page("compare", retrained, tab="Uncertainty")
    said = " ".join(each.value for each in page.markdown)
    assert "from the test sample" in said
    assert "from the pre-training run" in said


def test_a_bad_cutoff_is_refused_and_a_good_one_applied(open_page, study, at_once):
    compare(RUNS, log=SHOP.log, study=study)
    page = open_page("compare", study, tab="Protocol")
    for cutoff, expected in (("soon", None), ("2020-09-20", "2020-09-20")):
        next(box for box in page.text_input if box.label == "Time cutoff").set_value(cutoff)
        next(button for button in page.button if button.label == "Apply").click().run()
        assert study.protocol.cutoff == expected
        assert bool(page.error) == (expected is None)


def test_a_visitor_sees_the_comparison_and_cannot_retrain(open_page, retrained):
    page = open_page("compare", retrained, visitor=True, task="Classify")
    assert "Both pick “good”" in page.subheader[0].value
    assert not {"confirm", "retrain"} & {button.key for button in page.button}


def test_embeddings_alone_are_told_what_would_unlock_the_page(open_page, study):
    study.update(candidates=[Candidate("good", (SHOP.vectors(),))])
    assert "**log**" in open_page("compare", study).info[0].value


def test_ids_that_match_nothing_show_the_cause(open_page, study, at_once):
    study.update(log=SHOP.log, candidates=[Candidate("far", (Embeddings(["x", "y"], [[1], [2]]),))])
    assert "same item ids" in open_page("compare", study).error[0].value


def test_changing_the_task_leaves_no_stale_choice_on_screen_or_in_the_url(open_page, retrained):
    page = open_page("compare", retrained, metric="Recall@10", tab="Training curves")
    for task in ("classify", "recommend"):
        page.button_group(key="task").set_value(task).run()
    assert next(box for box in page.selectbox if box.label == "Metric").value == "ndcg"
    assert dict(page.query_params) == {"task": "recommend", "use": "none", "current": "baseline:none"}


def test_alpha_is_offered_only_beside_the_score_that_reads_it(open_page, retrained):
    for score, offered in (("kernel", False), ("kernel-paper", True)):
        assert (
            "alpha" in {box.key for box in open_page("compare", retrained, kernel=score).selectbox}
        ) == offered


@pytest.mark.parametrize("kind", ["scores", "rankings"])
def test_own_results_for_several_candidates_are_shown_and_can_be_removed(open_page, study, kind):
    runs = {name: given.SHOP.vectors(noise) for name, noise in zip("abcd", (0.1, 1, 2, 9), strict=True)}
    values = {"a": 90, "b": 60, "c": 30}
    own = values | {"d": 1} if kind == "scores" else {name: given.ranked(n) for name, n in values.items()}
    compare(runs, log=given.SHOP.log, study=study, **{kind: own})
    page = open_page("compare", study, tab="Your model")
    assert [each.label for each in page.metric] == ["Rank correlation", "Regret"]
    assert page.button(key="own-remove" if kind == "scores" else "own-remove-a")
    if kind == "rankings":
        compare(study=study, cutoff="2020-09-17")
        assert "rank them again" in open_page("overview", study).warning[0].value


def test_a_page_that_fails_shows_no_traceback_and_offers_to_remove_the_cause(open_page, study, monkeypatch):
    compare({"a": SHOP.vectors()}, catalogue=SHOP.catalogue, scores={"a": 1}, study=study)
    monkeypatch.setattr("evalcore.ui.frame.recovering", recovering)
    monkeypatch.setattr("evalcore.ui.compare.scoring.scored", lambda study, view: 1 / 0)
    page = open_page("compare", study)
    assert "This page failed (ZeroDivisionError" in page.error[0].value
    page.button(key="after-failure").click().run()
    assert not study.own_results


def test_a_table_is_wide_enough_for_a_long_name_and_its_mark(open_page, study):
    name = "item2vec, window 5, on the whole log of September"
    compare({"a": RUNS["fair"], name: RUNS["poor"]}, log=SHOP.log, trained_on={name: "all"}, study=study)
    table = open_page("compare", study).dataframe[0]
    assert (marked := f"{name} (leaked)") in set(table.value["candidate"])
    assert json.loads(table.proto.columns)["candidate"]["width"] > 7 * len(marked)
