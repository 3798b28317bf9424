"""Fixtures that touch only the public surface."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs

import pandas as pd
import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "shelf"))
    monkeypatch.setenv("EVALCORE_WORKERS", "1")
    for name in ("EVALCORE_STUDY", "EVALCORE_VISITORS", "EVALCORE_SCHEDULER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Works in a folder that holds a copy of the inputs."""
    monkeypatch.chdir(shutil.copytree(HERE / "inputs", tmp_path / "shop"))


@pytest.fixture
def command(capsys):
    """Runs a command line, split at spaces, and checks its status."""
    from evalcore.cli import main

    def run(line, *more, status=(0,)):
        capsys.readouterr()
        try:
            main([*line.split(), *map(str, more)])
            code = 0
        except SystemExit as ended:
            code = ended.code or 0
        out, err = capsys.readouterr()
        assert code in status, out + err
        return SimpleNamespace(status=code, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def stored(tmp_path, command):
    """A fresh copy of the study that the release exported."""
    command("study import", HERE / "study.evalcore", tmp_path / "stored")
    return tmp_path / "stored"


@pytest.fixture
def visit(shown, monkeypatch):
    """Opens a URL on the study ``shown`` as a visitor, for whom no long job can start."""
    from streamlit.testing.v1 import AppTest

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


@pytest.fixture(scope="session")
def released():
    """Checks that a table has the release's columns, or JSON its keys with values of the same types or null."""
    shapes = json.loads((HERE / "shapes.json").read_text())

    def check(name, value):
        found = _shape(value)
        # A list of notes or names may be empty.
        assert not [path for path in shapes[name] if path not in found and not path.endswith("[]")]
        assert not {
            path: found[path]
            for path, kind in shapes[name].items()
            if kind and found.get(path) and kind != found[path]
        }

    return check


def _shape(value, path=""):
    if isinstance(value, pd.DataFrame):
        return dict.fromkeys(name for name in (*value.index.names, *value.columns) if name)
    if isinstance(value, dict):
        kind, parts = "object", [(f"{path}.{key}", part) for key, part in value.items()]
    elif isinstance(value, list | tuple):
        kind, parts = "array", [(f"{path}[]", part) for part in value]
    else:
        value = value.item() if hasattr(value, "item") else value
        kind, parts = {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value)), []
    shape = {path: kind}
    for place, part in parts:
        for inner, inner_kind in _shape(part, place).items():
            shape[inner] = shape.get(inner) or inner_kind
    return shape
