"""The screen, a copied link and the report say the same, and a stakeholder can read it."""

import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from evalcore import compare
from evalcore.features.stability.plan import stability_job
from evalcore.jobs import Study
from tests.browser.driving import choose, go_to, running_app, settle
from tests.planted import make_shop

SHOP = make_shop()
MOST_WORDS = 160
BLANK_SPOT = 150, 880  # In the sidebar; a click there closes a popover.
CLICKS, CLICKS_BETWEEN_CHECKS = 8, 4

# Every sentence, control and plotted value of the page.
SHOWN = """main => ({
    text: main.innerText.split(/\\s+/).filter(Boolean).join(" "),
    boxes: [...main.querySelectorAll('[data-testid="stSelectbox"] input')].map(box => box.value),
    charts: [...main.querySelectorAll(".js-plotly-plot")].map(chart => JSON.stringify(chart.data)),
})"""
# What a reader sees without scrolling, the words in charts included.
WORDS_ON_SCREEN = """main => {
    const words = [], walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
        const node = walker.currentNode, holder = node.parentElement;
        range.selectNodeContents(node);
        const {top, height} = range.getBoundingClientRect();
        const isIcon = getComputedStyle(holder).fontFamily.includes("Material");
        if (height && top < innerHeight && !isIcon && holder.checkVisibility({opacityProperty: true}))
            words.push(...node.data.split(/\\s+/).filter(word => /[\\p{L}\\p{N}]/u.test(word)));
    }
    return words;
}"""


@pytest.fixture(scope="module")
def url(serve, tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("views"), durable=False)
    runs = {
        "good": [SHOP.vectors(seed=seed, rotated=True) for seed in range(2)],
        **{name: SHOP.vectors(noise) for name, noise in (("fair", 1.5), ("poor", 3.0))},
    }
    # Declared, so that no click lands in the unsaved form that asks what they were trained on.
    said = dict.fromkeys(runs, "content")
    compare(runs, log=SHOP.log, catalogue=SHOP.catalogue, retrain="lr,svm", trained_on=said, study=study)
    study.run([stability_job(study, "good")])
    return serve(study)


def shown(page):
    """Once background work has ended and every chart is drawn."""
    main = page.get_by_test_id("stMain")
    expect(main.get_by_test_id("stProgress")).to_have_count(0)
    settle(page)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    expect(main.locator(".js-plotly-plot .main-svg:first-child")).to_have_count(
        main.get_by_test_id("stPlotlyChart").count()
    )
    page.mouse.move(0, 0)
    return main.evaluate(SHOWN)


def click_something(page, rng):
    main = page.get_by_test_id("stMain")
    kind = rng.choice(["box", "box", "button", "button", "tab", "option", "page"])
    if kind == "page":
        return go_to(page, "Overview" if "/compare" in page.url else "Compare")
    if kind == "option":
        main.get_by_role("button", name="Options").click()
        main = page.get_by_test_id("stPopoverBody")
        expect(main.get_by_test_id("stSelectbox").first).to_be_visible()
    controls = {
        "button": main.get_by_test_id("stButtonGroup").get_by_role("radio", checked=False),
        "tab": main.get_by_role("tab", selected=False),
    }.get(kind, main.get_by_test_id("stSelectbox").locator("input:visible"))
    if count := controls.count():
        control = controls.nth(rng.randrange(count))
        control.scroll_into_view_if_needed()
        settle(page)
        control.click()
        if kind in ("box", "option"):
            options = page.get_by_role("option")
            options.first.wait_for()
            options.nth(rng.randrange(min(5, options.count()))).click()
        settle(page)
    if kind == "option":
        page.mouse.click(*BLANK_SPOT)
        expect(main).to_be_hidden()


@pytest.mark.parametrize(("seed", "path"), [(0, "/"), (1, "/compare")])
def test_after_random_clicks_a_second_browser_finds_the_same_figures_at_the_url(visit, url, seed, path):
    rng, page, addresses = random.Random(seed), visit(url + path), set()
    for click in range(1, CLICKS + 1):
        shown(page)
        click_something(page, rng)
        if click % CLICKS_BETWEEN_CHECKS == 0:
            shown(page)
            second = visit(page.url)
            for _ in range(10):  # A chart redraws a moment after its page has settled.
                if (first := shown(page)) == (copy := shown(second)):
                    break
            assert first["charts"]
            assert copy == first, page.url
            second.close()
        addresses.add(page.url)
    assert len(addresses) > CLICKS / 3


def test_a_control_in_a_closed_popover_does_not_undo_a_later_choice(visit, serve, study):
    compare({"good": SHOP.vectors()}, log=SHOP.log, retrain="dense", study=study)
    page = visit(f"{serve(study)}/?use=small-model&tab=All+scores")
    page.get_by_role("button", name="Options").click()
    expect(page.get_by_role("combobox", name="Judged by")).to_have_value("Small network")
    page.mouse.click(*BLANK_SPOT)
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    for role, name in (("radio", "Transformer"), ("tab", "How sure is that?")):
        page.get_by_role(role, name=name).click()
        shown(page)
    view = {"use": "transformer", "current": "baseline:none", "tab": "How sure is that?"}
    assert dict(parse_qsl(urlsplit(page.url).query)) == view


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_the_report_opens_on_a_slide_of_the_view_and_its_charts_save(visit, url, tmp_path):
    page = visit(f"{url}/?task=classify&metric=micro_f1&model=svm")
    on_screen = shown(page)
    (path := tmp_path / "report.html").write_bytes(saved(page, page.get_by_role("button", name="Report")))

    report = visit(path.as_uri())
    slide = report.locator(".slide")
    expect(slide.locator("h1")).to_have_text(page.locator("h3").first.inner_text())
    expect(slide.locator(".xtitle")).to_have_text("Support vector machine (micro-F1)")
    assert slide.locator("div > p").first.inner_text() in on_screen["text"]
    assert slide.bounding_box()["height"] <= 720
    assert saved(report, slide.get_by_role("button", name="PNG")).startswith(b"\x89PNG")
    assert b"Support vector machine (micro-F1)" in saved(report, slide.get_by_role("button", name="SVG"))
    assert report.get_by_role("button", name="SVG").count() == report.locator(".js-plotly-plot").count()
    # In points, the first printed page is the slide and the second is paper.
    pages = re.findall(rb"/MediaBox \[0 0 (\S+) (\S+)\]", report.pdf(prefer_css_page_size=True))
    assert [size == (b"960", b"540") for size in pages[:2]] == [True, False]


def test_a_pages_chart_saves_as_png_or_svg(visit, url):
    page = visit(url)
    chart = page.locator(".js-plotly-plot").first
    camera = chart.locator('.modebar-btn[data-title^="Download plot"]')
    chart.hover()
    assert saved(page, camera).startswith(b"\x89PNG")
    page.get_by_role("radio", name="SVG").click()
    go_to(page, "Compare")
    chart.hover()
    assert saved(page, camera).startswith(b"<svg")


def test_the_demo_opens_on_a_short_decision_and_leads_to_ones_own_files(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "studies"))
    with running_app() as url:
        page = visit(url)
        main = page.get_by_test_id("stMain")
        shown(page)
        words = main.evaluate(WORDS_ON_SCREEN)
        assert len(words) <= MOST_WORDS, words
        for needed in ("of 100 shoppers", "counting", "How sure?", "Next:", "(leaked)"):
            assert needed in " ".join(words)

        page.get_by_role("tab", name="One shopper").click()
        expect(main.locator("ol li")).to_have_count(20)
        choose(page, "Against", "MiniLM")
        expect(main).to_contain_text("Top ten of “MiniLM”")

        page.get_by_role("button", name="Try your own files").click()
        examples = saved(page, page.get_by_role("button", name="Download example files"))
        upload = {"name": "example-files.zip", "mimeType": "application/zip", "buffer": examples}
        page.locator("input[type=file]").set_input_files(upload)
        expect(main.locator("h3").first).to_have_text("Found 3 candidates (5 runs), a log and a catalogue.")


def test_options_stay_open_when_the_task_is_switched(visit, url):
    page = visit(url)
    page.get_by_role("button", name="Options").click()
    page.get_by_role("radio", name="Classify").click()
    shown(page)
    expect(page.get_by_test_id("stPopoverBody").get_by_role("combobox", name="Metric")).to_have_value(
        "macro-F1"
    )
