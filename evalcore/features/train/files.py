"""Where trained runs are written, and which files they may replace."""

import json
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from evalcore.domain import InputError
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import counted
from evalcore.features.train.plan import swept_settings
from evalcore.pretrain import PRETRAINERS
from evalcore.readers.export import ORIGIN_KEY
from evalcore.study.outputs import RECIPE_KEY


def run_files(runs: int) -> list[str]:
    return [f"run-{number:02}.parquet" for number in range(1, runs + 1)]


def is_run(method: str, settings: dict[str, Any], seed: int, path: Path) -> bool:
    """Whether it was trained in this way, on whatever data: a nightly command meets a longer log."""
    metadata = pq.read_schema(path).metadata or {}
    origin = json.loads(metadata.get(ORIGIN_KEY, "{}"))
    # A model's folder is data too, so its checksum may have changed.
    alike = origin.get("settings", {}) | {"checksum": ""} == settings | {"checksum": ""}
    return (
        # A consensus keeps its first run's origin.
        RECIPE_KEY not in metadata
        and origin.get("method") == method
        and alike
        and (origin.get("seed") == seed or not PRETRAINERS[method].seeded)
    )


def run_folders(out: Path, method: str, family: list[dict[str, Any]], runs: int) -> list[Path]:
    """One for each candidate."""
    swept = swept_settings(family)
    names = ["-".join([method, *(f"{key}{member.get(key, '')}"[-24:] for key in swept)]) for member in family]
    if len(set(map(file_name, names))) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    folders = [out / file_name(name) for name in names] if swept else [out]
    for folder in folders:
        require_no_older_runs(folder, runs)
    return folders


def require_no_older_runs(folder: Path, runs: int) -> None:
    """A folder's files are read as one candidate, so no older run may stay in it."""
    if older := sorted({path.name for path in folder.glob("run-*.parquet")} - set(run_files(runs))):
        raise InputError(
            f"{folder} holds {counted(len(older), 'older run')} (first: {older[0]}) that would be mixed with "
            "the new ones. Delete them, or name another folder."
        )
