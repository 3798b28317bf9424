import json

import pytest

from data.build_demo import opening_jobs
from evalcore.domain import Candidate, Embeddings
from evalcore.features.stability.workflow import CheckVersion
from evalcore.jobs import Study
from evalcore.ui.stability import item_picker
from tests.features.stability.runs import with_moved_items
from tests.planted import make_shop

SHOP = make_shop()


@pytest.fixture(scope="module")
def ready(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("ready"), durable=False)
    full = [SHOP.vectors(0.1, seed=seed, rotated=True) for seed in range(4)]
    moved = Embeddings(SHOP.item_ids, with_moved_items(SHOP.vectors(0.1, seed=9, rotated=True).vectors)[0])
    flat = [SHOP.vectors(0.05, 2, seed, rotated=True) for seed in range(10)]
    candidates = [Candidate("full", full), Candidate("flat", flat), Candidate("moved", [moved])]
    study.update(log=SHOP.log, catalogue=SHOP.catalogue, candidates=candidates)
    assert study.run(job for job in opening_jobs(study) if job.kind.name != "swap_towers") == []
    for new in ("moved", "full"):
        CheckVersion("full", new).on(study).finish()
    return study


def words(page):
    kinds = ("subheader", "markdown", "caption", "info", "warning", "success", "error")
    return " ".join(element.value for kind in kinds for element in getattr(page, kind))


def pictured(page):
    traces = json.loads(page.get("plotly_chart")[0].proto.spec)["data"]
    return [trace["name"][-6:-1] for trace in traces if trace.get("showlegend")]


def search(page, text):
    box = page.selectbox("pick-item")
    box.options.append(text)  # AppTest cannot type a new option.
    return box.set_value(text).run()


def test_the_page_opens_on_the_ten_flat_runs_with_their_figures_and_the_swap_test(open_page, ready):
    page = open_page("stability", ready, visitor=True)
    assert page.selectbox("candidate").value == "flat"
    assert page.subheader[0].value.startswith("10 runs put an item in 10 places, but 9")
    assert [metric.label.split()[0] for metric in page.metric] == ["Scatter", "Neighbours", "Overall"]
    assert "Served another run, a classifier (logistic regression) falls" in words(page)


def test_the_url_restores_the_candidate_and_the_items_and_drops_unknown_ones(open_page, ready):
    page = open_page("stability", ready, candidate="full", item=["i0003", "nope", "i0004"], tab="This item")
    assert pictured(page) == ["i0003", "i0004"]
    page.session_state["open-How this is measured"] = True
    assert "of the variance between items in 8 dimensions" in words(page.run())
    assert set(page.dataframe[0].value["label"]) == {"group 4"}


def test_a_random_item_replaces_the_choice(open_page, ready):
    page = open_page("stability", ready, item=["i0003", "i0004"])
    next(button for button in page.button if button.label == "Random item").click().run()
    assert len(pictured(page)) == 1
    assert pictured(page)[0] in str(page.query_params["item"])


def test_a_catalogue_too_long_to_list_is_searched_by_the_server(open_page, ready, monkeypatch):
    monkeypatch.setattr(item_picker, "_MOST_OPTIONS", 10)
    page = open_page("stability", ready)
    assert page.selectbox("pick-item").options == []
    assert pictured(search(page, "I0042 group")) == ["i0042"]

    monkeypatch.setattr(item_picker, "_MOST_MATCHES", 25)
    search(page, "group")
    assert page.toast[0].value == "180 items match ` group `. The list now opens with 25 of them."
    assert len(page.selectbox("pick-item").options) == 25


def test_a_choice_adds_an_item_and_its_button_drops_it(open_page, ready):
    page = open_page("stability", ready, item="i0003")
    assert pictured(search(page, "i0004")) == ["i0003", "i0004"]
    assert page.selectbox("pick-item").value is None
    assert pictured(page.button("drop-item-i0003").click().run()) == ["i0004"]


def test_a_long_table_of_items_says_how_many_it_shows(open_page, ready, monkeypatch):
    monkeypatch.setattr(item_picker, "_MOST_ROWS", 40)
    page = open_page("explore", ready)
    assert "Where they differ most: the first 40 of 180." in words(page)
    assert len(page.dataframe[0].value) == 40


def test_the_catalogue_tab_ranks_items_and_draws_its_two_charts(open_page, ready):
    page = open_page("stability", ready, tab="The catalogue")
    least, most = (frame.value["instability"] for frame in page.dataframe[:2])
    assert least.min() > most.max()
    assert [chart.key for chart in page.get("plotly_chart")] == ["runs", "by-popularity", "run-against-run"]
    assert "No run stands apart" in words(page)


def test_the_ship_tab_lists_the_items_that_were_moved(open_page, ready):
    page = open_page("stability", ready, tab="Ship a new version")
    assert "9 of 180 common items (5%) moved" in words(page)
    assert len(page.dataframe[0].value) == 9
    page.number_input("min_overlap").set_value(0.99).run()
    assert "; the items' neighbours changed more than you allow" in words(page)
    page.number_input("max_lost").set_value(0.25).run()
    assert "25% may be lost" in words(page)


def test_the_ship_tab_tests_an_index(open_page, ready):
    page = open_page("stability", ready, tab="Ship a new version", served="neighbours")
    ready.wait()
    assert "rebuild takes the hit rate from" in words(page.run())


def test_the_ship_tab_says_no_yes_until_the_recommender_is_tested(open_page, ready):
    page = open_page("stability", ready, tab="Ship a new version", old="full", new="full")
    ready.wait()
    assert not page.run().success
    assert "Run it (choose “Small network” under Model)" in words(page)


@pytest.mark.slow
def test_a_log_alone_offers_ten_runs_and_then_draws_them(open_page, study):
    study.update(log=SHOP.log)
    page = open_page("stability", study)
    page.button("ten-runs").click().run()
    for _ in range(2):
        study.wait()
        page.run()
    assert page.subheader[0].value.startswith("10 runs put an item in 10 places")
    settings = next(iter(study.candidates.values())).runs[0].origin.settings
    assert settings.items() >= {"dim": 2, "window": 3, "negatives": 3}.items()


def test_one_run_gets_an_explanation(open_page, study):
    study.update(candidates=[Candidate("only", [SHOP.vectors()])])
    assert "no candidate here has more than one" in words(open_page("stability", study))


@pytest.mark.parametrize("name", ["stability", "explore"])
def test_runs_with_few_common_items_get_an_explanation(open_page, study, name):
    run = SHOP.vectors()
    halves = [Embeddings(run.item_ids[rows], run.vectors[rows]) for rows in (slice(93), slice(90, None))]
    study.update(candidates=[Candidate("halves", halves)])
    assert "only 3 items in common" in words(open_page(name, study, visitor=True))


@pytest.mark.parametrize(
    ("colour", "note"),
    [
        ("Label", "largest labels"),
        ("Difference", "movement once aligned"),
        ("Popularity", "training events"),
        ("Instability", "own aligned runs"),
        ("Classify error", "the kernel score gave it the wrong label"),
        ("Recommend error", "the kernel score ranked above"),
    ],
)
def test_explore_draws_every_item_on_both_maps_in_each_colour(open_page, ready, colour, note):
    page = open_page("explore", ready, visitor=True, colour=colour)
    traces = json.loads(page.get("plotly_chart")[0].proto.spec)["data"]
    assert sum(len(trace["hovertext"]) for trace in traces) == 2 * 180
    assert any("coloraxis" in trace["marker"] for trace in traces) == (colour != "Label")
    assert note in words(page)


def test_explore_marks_an_items_lost_and_gained_neighbours_and_offers_umap(open_page, ready):
    item = open_page("explore", ready).dataframe[0].value.index[0]
    page = open_page("explore", ready, item=item, map="UMAP")
    assert list(page.dataframe[0].value["status"]) == ["lost"] * 10 + ["gained"] * 10
    assert page.button("umap").label == "Make the UMAP maps"
    page.session_state["open-How far to trust the map"] = True
    assert "PCA keeps" in words(page.run())


def test_explore_maps_a_lone_run(open_page, study):
    study.update(catalogue=SHOP.catalogue, candidates=[Candidate("alone", [SHOP.vectors(0.1)])])
    page = open_page("explore", study, item="i0007")
    assert len(page.get("plotly_chart")) == 1
    assert set(page.dataframe[0].value["label"]) == {SHOP.items["label"][7]}
