"""Links to the release's pages still lead to what they showed."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from streamlit.testing.v1 import AppTest

import evalcore

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = ("overview", "data", "train", "stability", "compare", "explore", "experiments")
URLS = [line for line in (HERE / "urls.txt").read_text().splitlines() if line.startswith("/")]
_TEXTS = ("title", "header", "subheader", "markdown", "caption", "info", "success", "warning", "metric")
_CONTROLS = ("selectbox", "multiselect", "number_input", "radio", "button_group", "slider", "select_slider")


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("urls") / "shown"
    shutil.unpack_archive(HERE / "study-folder.zip", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_WORKERS", "1")
        evalcore.compare(study=folder)
    return folder


@pytest.fixture
def visit(shown, monkeypatch):
    """Opens a URL as a visitor, for whom no long job can start: whatever shows was found in the study."""
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("EVALCORE_STUDY", str(shown))
    monkeypatch.setenv("EVALCORE_VISITORS", "1")
    # For speed alone: each AppTest would search every installed package for components.
    with suppress(AttributeError, ImportError):
        search = "streamlit.testing.v1.app_test.BidiComponentManager.discover_and_register_components"
        monkeypatch.setattr(search, lambda *arguments, **keywords: None)

    def run(url):
        path, _, query = url.partition("?")
        page = AppTest.from_string("import app\napp.main()", default_timeout=180)
        if path != "/":
            page.switch_page(str(ROOT / "pages" / f"{path[1:]}.py"))
        page.query_params.update(parse_qs(query))
        page.run()
        assert not page.exception, (url, page.exception[0].value, page.exception[0].stack_trace)
        return page

    return run


def charts(page):
    return [chart.proto.spec for chart in page.main.get("plotly_chart")]


def content(page):
    """What a reader sees, less the elements' ids, which differ from visit to visit."""
    tables = [table.value.to_csv() for table in (*page.main.dataframe, *page.main.table)]
    values = [str(each.value) for kind in _TEXTS + _CONTROLS for each in page.main.get(kind)]
    return (*charts(page), *tables, *values)


def test_each_path_is_a_page_of_its_own(visit):
    contents = {name: content(visit(f"/{name}")) for name in PAGES}
    assert len(set(contents.values())) == len(PAGES)
    assert content(visit("/")) == contents["overview"]
    # Were this not so, any two visits would differ, and the next test could not fail.
    for name in PAGES:
        assert content(visit(f"/{name}?unknown=1")) == contents[name]


@pytest.mark.parametrize("pattern", URLS)
def test_each_parameter_takes_effect(pattern, visit):
    start, choices, end = re.split("[{}]", pattern)
    seen = {}
    for choice in choices.split("|"):
        assert seen.setdefault(content(visit(start + choice + end)), choice) == choice


def test_stored_umap_maps_are_drawn(visit):
    pca, umap = (charts(visit(f"/explore?left=sharp&right=noise&map={name}")) for name in ("PCA", "UMAP"))
    assert umap
    assert umap != pca


def test_the_stored_structure_test_is_drawn(visit):
    stored, never_run = (visit(f"/experiments?tab=Head structure&structure-runs={runs}") for runs in (4, 5))
    assert len(charts(stored)) > len(charts(never_run))


def test_an_owners_link_names_a_study_on_the_shelf(visit, command, monkeypatch):
    monkeypatch.delenv("EVALCORE_VISITORS")
    name = Path(command("study import", HERE / "experiments.evalcore").out.strip()).name
    here, there = (" ".join(content(visit(url))) for url in ("/train", f"/train?study={name}"))
    assert "factors" in here
    assert "factors" not in there
    assert "word2vec" in there
