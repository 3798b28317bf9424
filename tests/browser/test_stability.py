import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from data.build_demo import opening_jobs
from evalcore.domain import Candidate, Catalogue
from evalcore.jobs import Study
from tests.browser.driving import settle
from tests.planted import make_shop

SHOP = make_shop()

# Where the left map draws the points of its first trace, which is one label's, in the page's pixels.
FIRST_LABEL = """chart => {
    const {x, y, name} = chart._fullData[0], {xaxis, yaxis} = chart._fullLayout;
    const {left, top} = chart.getBoundingClientRect();
    return {
        name,
        x: Array.from(x, value => left + xaxis._offset + xaxis.l2p(value)),
        y: Array.from(y, value => top + yaxis._offset + yaxis.l2p(value)),
    };
}"""


@pytest.fixture(scope="module")
def url(serve, tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("stability"), durable=False)
    items = SHOP.items.set_index("item")
    items.loc["i0042", "title"] = "Smoked <b>paprika</b>"
    items.loc["i0007", "title"] = "Golden " + "and very fine " * 6 + "saffron"
    runs = [SHOP.vectors(0.01, 2, seed, rotated=True) for seed in range(10)]
    study.update(catalogue=Catalogue(items), candidates=[Candidate("flat", runs)])
    study.run(opening_jobs(study))
    return serve(study)


def test_an_item_found_by_its_title_is_drawn_and_kept_in_the_url(visit, url):
    page = visit(f"{url}/stability")
    box = page.get_by_role("combobox", name="Add an item")
    box.click()
    box.fill("paprika")
    page.get_by_role("option", name="paprika").click()
    expect(page).to_have_url(re.compile("item=i0042"))

    page.reload()
    picture = page.locator(".js-plotly-plot").first
    expect(picture.locator(".legendtext")).to_have_text("Smoked <b>paprika</b> (i0042)")
    expect(picture.locator(".annotation-text")).to_contain_text(["As trained", "After alignment"])


@pytest.mark.parametrize(("path", "label"), [("stability", "Add an item"), ("explore", "Find an item")])
def test_items_are_chosen_by_keyboard_one_after_another_without_losing_the_focus(visit, url, path, label):
    page = visit(f"{url}/{path}")
    box = page.get_by_role("combobox", name=label)
    box.focus()
    for item in ("i0042", "i0043"):
        page.keyboard.type(item)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name=item)).to_be_visible()
        settle(page)
        expect(box).to_be_focused()
        expect(box).to_have_value("")
        expect(page.get_by_role("option")).to_have_count(0)


@pytest.mark.parametrize("n_items", [2, 5])
def test_on_a_phone_no_words_cover_the_ten_run_picture_or_leave_the_screen(visit, url, n_items):
    items = "&".join(f"item=i{7 + number:04}" for number in range(n_items))
    page = visit(f"{url}/stability?{items}", viewport={"width": 390, "height": 844})
    picture = page.locator(".js-plotly-plot").first
    expect(picture.locator(".legendtext")).to_have_count(n_items)
    page.wait_for_timeout(1000)
    names, titles, rings = (
        [each.bounding_box() for each in picture.locator(part).all()]
        for part in (".legendtext", ".annotation-text", ".shapelayer path")
    )
    for above, below in ((names, titles), (titles, rings)):
        assert max(box["y"] + box["height"] for box in above) <= min(box["y"] for box in below) + 1
    assert all(0 <= box["x"] <= 390 - box["width"] for box in names + titles + rings)
    assert max(box["width"] for box in rings) > 150


def test_a_rerun_between_typing_and_clicking_leaves_the_same_item_under_the_pointer(visit, url):
    page = visit(f"{url}/stability")
    box = page.get_by_role("combobox", name="Add an item")
    box.click()
    box.press_sequentially("i0042")
    expect(page.get_by_role("option")).to_have_count(2)  # The item, and the search for what was typed.
    row = page.get_by_role("option", name="i0042").bounding_box()

    # Streamlit's key for a rerun, which is also what a finishing job causes.
    page.evaluate(
        "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'r', keyCode: 82, bubbles: true}))"
    )
    settle(page)
    page.mouse.click(row["x"] + 40, row["y"] + row["height"] / 2)
    expect(page).to_have_url(re.compile("item="))
    assert page.url.endswith("item=i0042")
    expect(page.get_by_role("option")).to_have_count(0)


def test_words_in_any_order_find_an_item_by_the_end_of_a_long_title(visit, url):
    page = visit(f"{url}/stability")
    box = page.get_by_role("combobox", name="Add an item")
    box.click()
    box.fill("saffron golden")
    expect(page.get_by_role("option")).to_have_count(1)
    box.press("Enter")
    expect(page).to_have_url(re.compile("item=i0007"))


def test_a_lasso_round_one_group_gives_a_table_of_it_that_downloads(visit, url):
    page = visit(f"{url}/explore", viewport={"width": 1440, "height": 1200})
    chart = page.locator(".js-plotly-plot")
    expect(chart.locator(".legendtext")).to_have_count(6)
    page.wait_for_timeout(1000)
    group = chart.evaluate(FIRST_LABEL)
    (left, right), (top, bottom) = ((min(group[axis]) - 9, max(group[axis]) + 9) for axis in "xy")
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=3)
        page.wait_for_timeout(150)
    page.mouse.up()
    expect(page.get_by_text("30 items in the lasso")).to_be_visible()
    settle(page)
    with page.expect_download() as download:
        page.locator(".st-key-csv-lasso button:visible").click()
    table = pd.read_csv(download.value.path())
    assert set(table["item"]) == set(SHOP.items["item"][SHOP.items["label"] == group["name"]])

    page.get_by_role("button", name="Clear the lasso").click()
    expect(page.get_by_text("items in the lasso")).to_have_count(0)
