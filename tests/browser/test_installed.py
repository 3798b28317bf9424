"""The product as a user gets it: installed away from the checkout, with the dependencies already here."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from playwright.sync_api import expect

from evalcore.study.export import embeddings_parquet
from evalcore.study.library import APP_ROOT
from tests.browser.driving import running_app
from tests.planted import make_shop

SHIPPED = ("evalcore", "pages", "data", "app.py", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")


def run(*line, **options):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it is now, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SHIPPED:
        (shutil.copytree if (APP_ROOT / name).is_dir() else shutil.copy)(APP_ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *command, cwd=folder)
    return folder


def install(requirement, folder):
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    packages = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    # A path in a .pth file lends its packages but not its own .pth files, so the checkout stays out of sight.
    (folder / packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    run(python, "-m", "pip", "install", *OFFLINE, "--no-compile", "--ignore-installed", requirement)
    return folder / packages


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_opens_the_demo_and_compares(source, repository, visit, tmp_path):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    packages = install(requirement, tmp_path / "venv")
    assert [path.name for path in packages.iterdir() if not path.suffix] == ["evalcore"]

    environment = {**os.environ, "EVALCORE_STUDIES": str(tmp_path / "studies"), "PYTHONPATH": ""}
    away, command = {"cwd": tmp_path, "env": environment}, tmp_path / "venv" / "bin" / "evalcore"
    assert str(packages) in run(command.with_name("python"), "-c", "import evalcore; print(evalcore)", **away)

    shop = make_shop()
    shop.items.to_csv(tmp_path / "items.csv", index=False)
    for name, noise in (("sharp", 0.3), ("blurred", 5)):
        (tmp_path / f"{name}.parquet").write_bytes(embeddings_parquet(shop.vectors(noise)))
    flags = ["--catalogue", "items.csv", "--retrain", "lr", "--report", "report.html", "--json"]
    answer = json.loads(run(command, "compare", "sharp.parquet", "blurred.parquet", *flags, **away))
    assert {verdict["winner"] for verdict in answer["verdicts"] if verdict["method"] == "lr"} == {"sharp"}

    with running_app(command=[command], **away) as url:
        expect(visit(url).locator(".js-plotly-plot").first).to_be_visible()
