import zipfile

import pytest
from playwright.sync_api import expect

from evalcore.study import library as shelf
from evalcore.study.archive import import_study
from evalcore.ui.navigation import ICONS
from tests.browser.driving import choose, go_to, running_app, settle
from tests.jobs import toys


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.smoke if name == "compare" else ()) for name in ICONS]
)
def test_a_page_of_the_demo_opens_from_a_cold_deep_link(visit, name):
    """Each has a server of its own, since only a server's first request can bypass the navigation."""
    with running_app() as url:
        page = visit(f"{url}/{name}")
        expect(page.get_by_role("heading", level=1)).to_have_text(name.title())
        expect(page.get_by_test_id("stSidebarNavLink")).to_have_count(len(ICONS))
        expect(page.get_by_role("button", name="Manage studies")).to_be_visible()
        assert not page.get_by_role("dialog").count(), "such as Page not found"
        assert not page.get_by_test_id("stAlertContentError").all_inner_texts()


def manage(page, tab):
    page.get_by_role("button", name="Manage studies").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("tab", name=tab).click()
    return dialog


def test_studies_are_created_renamed_exported_switched_and_deleted(visit, study, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "shelf"))
    study.update(log=toys.log())
    name = "![x](http://127.0.0.1/x.png) <b>Shoes</b>"

    def names():
        return sorted(map(shelf.study_name, shelf.list_studies()))

    with running_app(study.folder) as url:
        page = visit(url)
        dialog = manage(page, "This study")
        dialog.get_by_label("Name", exact=True).fill(name)
        dialog.get_by_role("button", name="Rename").click()
        expect(dialog).to_be_hidden()
        assert study.name == name

        dialog = manage(page, "This study")
        expect(dialog.get_by_text(name)).to_be_visible()
        with page.expect_download() as download:
            dialog.get_by_role("button", name="Export as one file").click()
        download.value.save_as(archive := tmp_path / "sent.evalcore")
        assert "study.db" in zipfile.ZipFile(archive).namelist()

        assert import_study(archive, shelf.studies_folder() / "sent").log == study.log
        page.reload()
        settle(page)

        dialog = manage(page, "New")
        dialog.get_by_label("Name of the new study").fill("Boots")
        dialog.get_by_role("button", name="Create").click()
        page.wait_for_url("**/data?*study=boots*")
        go_to(page, "Compare")
        page.wait_for_url("**/compare?*study=boots*")
        page.reload()
        settle(page)

        dialog = manage(page, "This study")
        dialog.get_by_text("for good").click()
        dialog.get_by_role("button", name="Delete").click()
        expect(dialog).to_be_hidden()
        assert names() == [name]
        choose(page, "Study", "(sent)")
        page.wait_for_url("**/*study=sent*")


def test_the_printed_address_holds_the_base_path_and_links_under_it_open(visit, study, monkeypatch, capsys):
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "/tools/evalcore/")
    with running_app(study.folder) as url:
        for name in ("overview", "data"):
            expect(visit(f"{url}/tools/evalcore/{name}").get_by_role("heading", level=1)).to_have_text(
                name.title()
            )
    assert f"is at {url}/tools/evalcore with" in capsys.readouterr().out
