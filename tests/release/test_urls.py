"""Links to the release's pages still lead to what they showed."""

import re
import shutil
from pathlib import Path

import pytest

import evalcore
from tests.release.checks import charts, content

HERE = Path(__file__).resolve().parent
PAGES = ("overview", "data", "train", "stability", "compare", "explore", "experiments")
URLS = [line for line in (HERE / "urls.txt").read_text().splitlines() if line.startswith("/")]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("urls") / "shown"
    shutil.unpack_archive(HERE / "study-folder.zip", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_WORKERS", "1")
        evalcore.compare(study=folder)
    return folder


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
