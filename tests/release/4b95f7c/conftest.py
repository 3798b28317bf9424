"""The files and studies that release 4b95f7c added to the pins."""

import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def shop(shop):
    """Works in a folder that holds a copy of both releases' inputs, and of the files that this one wrote."""
    for name in ("inputs", "written"):
        shutil.copytree(HERE / name, Path.cwd(), dirs_exist_ok=True)


@pytest.fixture
def imported(tmp_path, command):
    """Makes a fresh copy of the study ``cutoff`` or ``own-test``."""

    def copy(name):
        command("study import", HERE / f"{name}.evalcore", tmp_path / name)
        return tmp_path / name

    return copy
