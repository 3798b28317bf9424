"""Where trained runs are written, and which files they may replace."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from evalcore.domain import Embeddings, InputError
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import counted
from evalcore.features.train.sweep import swept_settings
from evalcore.features.train.workflow import Train
from evalcore.jobs import Job, Study
from evalcore.pretrain import PRETRAINERS
from evalcore.readers.metadata import ORIGIN_KEY
from evalcore.study.export import embeddings_parquet
from evalcore.study.outputs import RECIPE_KEY, require_output, write_file


def free_paths(out: Path, train: Train, inputs: list[Any], force: bool, study: Path | None) -> list[Path]:
    """Return the file of each run under ``out``. Refuse to replace anything but the same run."""
    swept = swept_settings(train.family)
    names = [
        "-".join([train.method, *(f"{key}{member.get(key, '')}"[-24:] for key in swept)])
        for member in train.family
    ]
    if len(set(map(file_name, names))) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    paths = []
    for name, member in zip(names, train.family, strict=True):
        folder = out / file_name(name) if swept else out
        require_no_older_runs(folder, train.runs)
        for seed, file in zip(train.seeds, run_files(train.runs), strict=True):
            is_repeat = partial(_is_run, train.method, member, seed)
            require_output(folder / file, [*inputs, member.get("model")], is_repeat, force=force, study=study)
            paths.append(folder / file)
    return paths


def write_runs(study: Study, jobs: list[Job[Embeddings]], paths: list[Path]) -> dict[str, Path]:
    """Write each finished run to its path, and return the files by their jobs' keys."""
    files = {}
    for job, path in zip(jobs, paths, strict=True):
        if (run := study.result(job)) is not None:
            files[job.key] = write_file(path, embeddings_parquet(run))
        else:  # An earlier run of this name would pass for the one that failed.
            path.unlink(missing_ok=True)
    return files


def run_files(runs: int) -> list[str]:
    return [f"run-{number:02}.parquet" for number in range(1, runs + 1)]


def _is_run(method: str, settings: dict[str, Any], seed: int, path: Path) -> bool:
    """Tell whether the file was trained in this way, on whatever data: a nightly command meets a longer log."""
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


def require_no_older_runs(folder: Path, runs: int) -> None:
    """A folder's files are read as one candidate, so no older run may stay in it."""
    if older := sorted({path.name for path in folder.glob("run-*.parquet")} - set(run_files(runs))):
        raise InputError(
            f"{folder} holds {counted(len(older), 'older run')} (first: {older[0]}) that would be mixed with "
            "the new ones. Delete them, or name another folder."
        )
