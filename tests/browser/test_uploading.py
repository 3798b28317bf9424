import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore.jobs import Study
from tests.browser.driving import choose, settle
from tests.planted import make_shop
from tests.readers.forms import lines, npy, wide_csv

HOSTILE = "=![x](http://img.invalid/x.png) <b>bold</b> ../"


@pytest.mark.smoke
def test_files_are_uploaded_corrected_and_checked_and_their_text_stays_text(serve, visit, tmp_path):
    shop, study = make_shop(), Study(tmp_path / "study")
    ids, vectors = list(HOSTILE + shop.item_ids), shop.vectors().vectors
    files = {
        "![n](http:img.invalid) <i>name.csv": wide_csv(ids, vectors),
        "text.npy": npy(vectors * (shop.groups > 0)[:, None]),
        "text_ids.txt": lines(ids),
        "events.csv": shop.events.assign(item=HOSTILE + shop.events["item"]).to_csv(index=False),
        "products.csv": shop.items.assign(item=ids, title=HOSTILE, **{HOSTILE: shop.items["brand"]}).to_csv(),
    }
    page = visit(serve(study) + "/data")
    main = page.get_by_test_id("stMain")
    foreign = main.locator("img, b, i, a[href*='invalid']")
    page.locator("input[type=file]").first.set_input_files(
        [
            {
                "name": name,
                "mimeType": "text/plain",
                "buffer": data if isinstance(data, bytes) else data.encode(),
            }
            for name, data in files.items()
        ]
    )
    expect(main).to_contain_text("Found 2 candidates (2 runs), a log and a catalogue.")
    expect(main).to_contain_text("![n](http:img.invalid) <i>name.csv")
    page.get_by_text("Columns and first rows").last.click()
    choose(page, "Label", HOSTILE)
    assert foreign.count() == 0

    page.get_by_role("button", name="Add to study").click()
    expect(main).to_contain_text("The health check found a serious problem in “text”.")
    expect(main).to_contain_text("30 of 180 vectors (17%) are all zero")
    expect(main.locator(".ytick text").first).to_contain_text("<i>name")
    settle(page)
    assert foreign.count() == 0
    assert study.load(study.catalogue).table["label"].nunique() == 3

    page.get_by_text("Do similar items look related?").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    neighbours = pd.read_csv(download.value.path())
    assert neighbours["item"].str.startswith("'" + HOSTILE).all()

    page.get_by_role("tab", name="Protocol").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the training part").click()
    assert len(pd.read_parquet(download.value.path())) == 400 * 8
