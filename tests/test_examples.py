"""The examples that users copy are run as they are written."""

import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import evalcore

ROOT = Path(__file__).parents[1]
API_PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")


def test_the_api_page_runs_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", API_PAGE, re.DOTALL)), {})
    assert "“sharp”" in (tmp_path / "report.html").read_text("utf-8")


def test_the_api_page_names_every_public_function():
    functions = {name for name in evalcore.__all__ if name.islower() and not name.startswith("_")}
    assert functions == functions & set(re.findall(r"evalcore\.(\w+)\(", API_PAGE)) != set()


@pytest.mark.slow
def test_the_notebook_shows_tables_figures_and_a_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples" / "choose_embeddings.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("application/vnd.plotly.v1+json" in data for data in shown) == 3
    assert any(
        "An estimate without training" in data.get("text/html", "") and "<table" in data["text/html"]
        for data in shown
    )
    assert (tmp_path / "report.html").exists()
