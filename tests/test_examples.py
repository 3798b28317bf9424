"""The examples that users copy are run as they are written."""

import os
import re
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import evalcore

ROOT = Path(__file__).parents[1]
PLOTLY = "application/vnd.plotly.v1+json"
# The kernel and its workers run this as they start.
HIDING = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {} else find(name, *rest)
"""
API_PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")


@pytest.mark.slow
def test_the_api_page_runs_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", API_PAGE, re.DOTALL)), {})
    assert "“sharp”" in (tmp_path / "report.html").read_text("utf-8")


def test_the_api_page_names_every_public_function():
    functions = {name for name in evalcore.__all__ if name.islower() and not name.startswith("_")}
    assert functions == functions & set(re.findall(r"evalcore\.(\w+)\(", API_PAGE)) != set()


def modules_beyond(*wanted):
    """The installed top-level modules that neither these requirements bring, nor those that they require."""
    todo, seen = list(map(Requirement, wanted)), set()
    while todo:
        each = todo.pop()
        for extra in ("", *each.extras):
            if (key := (canonicalize_name(each.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, requires(each.name) or ())
                todo += [one for one in needs if not one.marker or one.marker.evaluate({"extra": extra})]
    brought = {name for name, _ in seen} | {"evalcore-workbench"}
    owners = packages_distributions()
    return {module for module, names in owners.items() if brought.isdisjoint(map(canonicalize_name, names))}


@pytest.mark.slow
def test_the_notebook_runs_in_a_plain_kernel_with_only_its_extra(tmp_path, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    hidden = modules_beyond(
        "ipykernel", *project["dependencies"], *project["optional-dependencies"]["notebook"]
    )
    assert {"jupyterlab", "nbclient", "pytest"} <= hidden
    (tmp_path / "sitecustomize.py").write_text(HIDING.format(hidden))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (tmp_path, ROOT))))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples" / "choose_embeddings.ipynb", as_version=4)
    notebook.cells.append(
        nbformat.v4.new_code_cell(
            "import importlib.util\nassert not importlib.util.find_spec('pytest')\nresult.plot()"
        )
    )
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert sum(PLOTLY in data for data in shown) == 4
    assert "An estimate without training" in pages
    assert "<progress" not in pages
    assert not [output for output in outputs if "\x1b" in output.get("text", "")]
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    charts = [each["state"]["outputs"] for each in widgets if each["model_name"] == "OutputModel"]
    assert [[PLOTLY in output.get("data", {}) for output in chart] for chart in charts] == [[True], [True]]
    assert (tmp_path / "report.html").exists()
