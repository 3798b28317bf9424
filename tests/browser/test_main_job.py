"""The product's main job in a real browser: upload, follow an item, retrain, read the comparison, send it on."""

import re

import pytest
from playwright.sync_api import expect

from evalcore.jobs import Study
from evalcore.study.export import embeddings_parquet
from tests.browser.driving import choose, go_to, settle
from tests.planted import make_shop


def write_files(folder):
    shop = make_shop()
    shop.events.to_csv(folder / "log.csv", index=False)
    shop.items.to_csv(folder / "catalogue.csv", index=False)
    runs = {f"good-run{seed}": shop.vectors(seed=seed, rotated=True) for seed in (1, 2)}
    for name, run in (runs | {"fair": shop.vectors(1.5), "poor": shop.vectors(4.0)}).items():
        (folder / f"{name}.parquet").write_bytes(embeddings_parquet(run))
    return sorted(folder.glob("*.*"))


@pytest.mark.smoke
def test_from_files_to_a_confirmed_verdict_and_its_report(serve, visit, tmp_path):
    page = visit(serve(Study(tmp_path / "study")) + "/data")
    main = page.get_by_test_id("stMain")
    headline = main.locator("h3").first

    page.locator("input[type=file]").first.set_input_files(write_files(tmp_path))
    choose(page, "good: What were these trained on?", "Text or images, and no events")
    page.get_by_role("button", name="Add to study").click()
    expect(headline).to_contain_text(
        "Loaded 3 candidates, a log of 4,000 events and a catalogue of 180 items"
    )

    go_to(page, "Stability")
    expect(headline).to_contain_text("2 runs put an item in 2 places")
    settle(page)
    search = page.get_by_role("combobox", name="Add an item")
    search.click()
    search.press_sequentially("i0042")
    page.get_by_role("option", name="i0042").click()
    expect(page).to_have_url(re.compile("item=i0042"))

    go_to(page, "Compare")
    expect(headline).to_contain_text("3 candidates scored without training")
    page.get_by_role("button", name="Retrain all").click()
    page.get_by_role("button", name="Cancel").click()
    expect(main).to_contain_text("Finished results were kept")
    page.get_by_role("button", name="Retrain all").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()

    # The app stays usable meanwhile, and a reload loses nothing.
    choose(page, "Metric", "MRR")
    page.reload()
    expect(page.get_by_role("button", name="Retrain all")).to_be_disabled(timeout=300_000)
    # On so few users, which of the two best retrains higher depends on the processor.
    expect(headline).to_contain_text(re.compile("(Both pick|Its pick,) “good”"))
    expect(main.locator(".xtitle").first).to_contain_text("Kernel score (MRR)")
    expect(main.locator(".legend").first).to_contain_text("random vectors")

    page.get_by_role("radio", name="Classify").click()
    expect(main.locator(".xtitle").first).to_contain_text("macro-F1")
    page.get_by_role("button", name="Retrain all").click()
    expect(main.locator(".ytitle").first).to_contain_text("Logistic regression")

    go_to(page, "Overview")
    expect(headline).to_have_text("Use “good”.")
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")
    page.close()

    report = visit("about:blank")
    report.goto((tmp_path / "report.html").as_uri(), timeout=300_000)
    expect(report.locator("h1")).to_have_text("Use “good”.")
    expect(report.locator("figure .scatterlayer").first.locator(".point")).to_have_count(5)
    with report.expect_download() as table:
        report.get_by_role("link", name="Download CSV").first.click()
    assert "baseline:majority" in table.value.path().read_text("utf-8")
