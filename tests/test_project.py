"""What the project says about installing and testing it agrees with what it does."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
DISTRIBUTIONS = {"IPython": "ipython", "sklearn": "scikit-learn", "umap": "umap-learn"}


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


def modules_imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, level=0):
                yield module
            case ast.Call(func=function, args=[ast.Constant(value=str(module)), *_]):
                if ast.unparse(function) in ("lazy.load", "lazy_loader.load"):
                    yield module


def test_declared_and_imported_dependencies_agree():
    sources = [ROOT / "app.py", *(ROOT / "evalcore").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    modules = {module.partition(".")[0] for path in sources for module in modules_imported(path)}
    outside = modules - sys.stdlib_module_names - {"evalcore"}
    imported = {DISTRIBUTIONS.get(module, module.replace("_", "-")) for module in outside}
    declared = names([*PROJECT["dependencies"], *EXTRAS["text"], *EXTRAS["cluster"], *EXTRAS["notebook"]])
    assert imported - declared == set()
    # Plotly imports nbformat to draw in a notebook, without declaring it.
    assert declared - imported == {"nbformat"}


def test_every_declared_dependency_has_a_tested_version():
    pinned = names(re.findall(r"^\S+==", (ROOT / "constraints.txt").read_text("utf-8"), re.MULTILINE))
    for requirements in (PROJECT["dependencies"], *EXTRAS.values()):
        assert names(requirements) - pinned == set()


def test_ci_runs_the_readmes_commands():
    for file in ("README.md", ".ci/run"):
        commands = re.findall(r"^make (\w+)", (ROOT / file).read_text("utf-8"), re.MULTILINE)
        assert {"test", "lint"} <= set(commands)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("system", "folder"), [("", ".venv/bin/"), ("Windows_NT", ".venv/Scripts/")])
def test_the_commands_without_make_are_those_that_make_runs(system, folder):
    line = ["make", "--dry-run", "--always-make", "test", "lint", f"OS={system}", "ARGS=", "EXTRAS="]
    printed = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    commands = [command.strip() for command in printed.splitlines() if command.startswith(".venv")]
    documented = (ROOT / "docs/install.md").read_text("utf-8").splitlines()
    assert len(commands) >= 3
    for command in commands:
        assert command.startswith(folder)
        assert command.removeprefix(folder).replace(" --disable-pip-version-check", "") in documented
