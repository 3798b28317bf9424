"""The mode for a shared app, turned on by its flag: the server stays on loopback."""

import pytest
from playwright.sync_api import expect

from evalcore import compare
from evalcore.jobs import Study
from evalcore.study.export import embeddings_parquet
from tests.browser.driving import choose, go_to, settle
from tests.jobs import toys
from tests.planted import make_shop


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    shop, study = make_shop(), Study(tmp_path_factory.mktemp("shared"))
    compare({"sharp": shop.vectors(0.3), "blurred": shop.vectors(3)}, catalogue=shop.catalogue, study=study)
    return study


@pytest.fixture(scope="module")
def url(serve, shared):
    return serve(shared, "--visitors")


def upload(page, name, seed):
    file = {"name": f"{name}.parquet", "mimeType": "", "buffer": embeddings_parquet(toys.vectors(seed))}
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("button", name="Add to study").click()
    expect(page.get_by_role("button", name="Add to study")).to_be_hidden()
    settle(page)


@pytest.mark.smoke
def test_two_visitors_share_the_named_study_and_nothing_else(visit, url, shared):
    before = toys.contents(shared.folder)
    ann, bob = visit(f"{url}/data"), visit(f"{url}/data")
    expect(ann.get_by_test_id("stMain")).to_contain_text("2 candidates")
    assert not ann.locator("input[type=file]").count()

    for page, name, seed in ((ann, "only-anns", 1), (bob, "only-bobs", 2)):
        choose(page, "Study", "My study")
        assert "path" not in page.get_by_test_id("stMain").text_content().lower()
        upload(page, name, seed)

    for page, own, others in ((ann, "only-anns", "only-bobs"), (bob, "only-bobs", "only-anns")):
        page.reload()
        expect(page.get_by_role("combobox", name="Candidate")).to_have_value(own)
        assert others not in page.content()

    with_anns_link = visit(ann.url)
    assert "study=mine" in with_anns_link.url
    expect(with_anns_link.get_by_test_id("stMain")).to_contain_text("This study is empty")
    assert toys.contents(shared.folder) == before


def test_ten_visitors_at_once_all_get_the_answer(visit, url):
    pages = [visit(url, wait=False, viewport={"width": 900, "height": 600}) for _ in range(10)]
    for page in pages:
        settle(page)
        expect(page.get_by_test_id("stMain")).to_contain_text("sharp")
    assert (
        len(
            {
                cookie["value"]
                for page in pages
                for cookie in page.context.cookies()
                if cookie["name"] == "evalcore_visitor"
            }
        )
        == 10
    )


def test_back_retraces_whole_addresses_and_returns_to_the_shared_study(visit, url):
    page = visit(url)
    steps, length = [page.url], page.evaluate("history.length")
    assert length == 2, "the blank tab, and one step for the first page"
    for move in (
        lambda: go_to(page, "Compare"),
        lambda: choose(page, "Metric", "micro-F1"),
        lambda: go_to(page, "Overview"),
        lambda: choose(page, "Study", "My study"),
    ):
        move()
        steps.append(page.url)
    assert page.evaluate("history.length") == length + 4
    for earlier in reversed(steps[:-1]):
        page.go_back()
        settle(page)
        assert page.url == earlier
        expect(page.get_by_test_id("stMain")).to_contain_text("sharp")
