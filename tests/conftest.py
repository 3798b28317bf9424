"""Fixtures for all tests: a study, the command line, and pages without a browser."""

import json
import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from evalcore.jobs import Study, StudyError
from evalcore.study.library import APP_ROOT

SLOWEST_FOLDERS = ("browser", "release", "features", "pages", "cli")


def pytest_configure():
    """Set in the environment, so that it reaches xdist's processes, servers and workers too."""
    # Test processes share the cores, and idle BLAS threads spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path.home() / ".cache" / "evalcore-tests" / "jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use Chromium, and put slow files first so that no process is left to finish alone."""
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker("browser")
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{name}/") for name in SLOWEST_FOLDERS])


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_persons_studies(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALCORE_STUDIES", str(tmp_path_factory.mktemp("studies")))
        # With one worker, a caller who waits runs the jobs itself, and no test pays for starting JAX twice.
        patch.setenv("EVALCORE_WORKERS", "1")
        for name in ("EVALCORE_STUDY", "EVALCORE_VISITORS", "EVALCORE_SCHEDULER"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study", durable=False)
    yield study
    with suppress(StudyError):
        study.cancel()


@pytest.fixture
def two_epochs(monkeypatch):
    """Stops the networks of this process early, for a test that does not need them to learn."""
    for module in ("towers", "sasrec"):
        monkeypatch.setattr(f"evalcore.models.{module}.MOST_EPOCHS", 2)


@dataclass(frozen=True)
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs ``evalcore`` with these arguments, in this process."""
    from evalcore.cli import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def open_page(monkeypatch):
    """Runs one page on a study and returns its ``AppTest``. Keywords are the URL's parameters."""
    from streamlit.testing.v1 import AppTest

    # The app has no components, and each run would search every installed package for them.
    search = "streamlit.testing.v1.app_test.BidiComponentManager.discover_and_register_components"
    monkeypatch.setattr(search, lambda *arguments, **keywords: None)

    # The app would hide a page's exception, and tests look for it.
    monkeypatch.setattr("evalcore.ui.frame.recovering", nullcontext)

    def run(name, study, /, *, visitor=False, **query):
        monkeypatch.setenv("EVALCORE_STUDY", str(study.folder))
        monkeypatch.setenv("EVALCORE_VISITORS", "1" if visitor else "")
        test = AppTest.from_function(_app_on, args=(str(APP_ROOT), name), default_timeout=120)
        test.query_params.update(query)
        test.run()
        assert not test.exception, test.exception[0].value + "\n" + "".join(test.exception[0].stack_trace)
        return test

    return run


def _app_on(root, name):
    """The real app, with the named page first and so the default."""
    import runpy
    from unittest import mock

    from evalcore.ui import navigation

    with mock.patch.object(navigation, "ICONS", {name: "", **navigation.ICONS}), mock.patch("streamlit.App"):
        runpy.run_path(f"{root}/app.py")["main"]()
