import pandas as pd
import pytest

from evalcore import Study, compare
from evalcore.domain import Catalogue, Judgements, Queries
from evalcore.features.compare.shoppers.queries import Searches
from evalcore.study import library
from evalcore.study.search_example import SEARCH_DEMO, add_search_demo
from tests.pretrain.test_encoder import save_model

BM25 = "baseline:bm25"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    add_search_demo(study := Study(tmp_path_factory.mktemp("search") / "study"))
    return study, compare(study=study)


def test_the_demo_has_the_planted_order_with_keywords_between_its_best_and_worst(demo):
    scores = {row.candidate: row.score.value for row in demo[1].table("search", "vector-search")}
    assert scores["sharp"] > scores["blurred"] > scores["noisy"]
    assert scores["sharp"] > scores[BM25] > scores["noisy"]
    assert not demo[1].serious


def test_the_queries_shown_add_up_to_the_verdict_and_favour_both_sides(demo):
    searches = Searches.of(demo[1], "vector-search")
    for row in demo[1].table("search", "vector-search"):
        assert searches.scores[row.candidate].mean() == pytest.approx(row.score.value)
    gaps = searches.scores["sharp"] - searches.scores[BM25]
    assert gaps[searches.most_different("sharp", BM25)].tolist() == [*gaps.nlargest(2), *gaps.nsmallest(2)]


def test_a_query_is_found_by_its_text_and_its_top_tens_carry_grades(demo, open_page):
    study, comparison = demo
    titles = Searches.of(comparison, "vector-search").titles.values()
    exact = next(
        text for text in titles if text.startswith("K300") and text.split()[1] in ("cup", "pan", "rug")
    )
    page = open_page("overview", study, query=exact, second="noisy")
    shown = [each.value for each in page.markdown]
    owners = [text for text in shown if text.startswith("**Top ten")]
    assert [name in text for name, text in zip(("sharp", "noisy", "keyword"), owners, strict=True)] == [
        True
    ] * 3
    # Eight colours of this series and thing come first by keywords.
    lines = shown[shown.index(owners[2]) + 1].splitlines()
    assert ["K300" in line and "grade 3" in line for line in lines] == [True] * 8 + [False] * 2


def test_an_unknown_query_is_named_and_no_other_is_shown(demo, open_page):
    page = open_page("overview", demo[0], query="no such words")
    assert "“no such words”" in page.warning[-1].value
    assert not any(each.value.startswith("**Top ten") for each in page.markdown)


def test_one_click_makes_the_demo_and_a_second_makes_no_other(open_page):
    for _ in range(2):
        open_page("data", Study(library.demo_folder())).button(key="search-demo").click().run()
    assert [library.study_name(each) for each in library.list_studies()].count(SEARCH_DEMO) == 1


@pytest.mark.text
def test_the_train_page_encodes_both_sides_and_new_queries_wait_for_a_click(open_page, study, tmp_path):
    ids, texts = pd.Index(["a", "b"]), pd.Index(["dry hair", "power drill"])
    catalogue = Catalogue(pd.DataFrame({"title": texts}, ids))
    study.update(catalogue=catalogue, queries=Queries(ids, texts), judgements=Judgements(ids, ids, [1, 1]))
    page = open_page("train", study)
    page.text_input(key="encoder-model").set_value(str(save_model(tmp_path / "model"))).run()
    page.button(key="train").click().run()
    study.wait()
    page.run()
    (name,) = study.candidates
    first = study.load_candidate(name).runs[0].queries.vectors

    study.update(queries=Queries(ids, texts[::-1]))
    page = open_page("overview", study)
    assert not study.candidates[name].has("queries")
    page.button(key="encode-queries").click().run()
    study.wait()
    assert not page.run().exception
    assert study.load_candidate(name).runs[0].queries.vectors == pytest.approx(first[::-1], abs=1e-5)
