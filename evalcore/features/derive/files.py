"""A derived candidate's files: each run in its compact form, and beside it the transform for new items."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow.parquet as pq

from evalcore.domain.embeddings import SECOND_TABLES, Derived
from evalcore.domain.file_names import file_name
from evalcore.features.derive.jobs import transform_job
from evalcore.features.derive.plan import Child, parent_tables
from evalcore.features.derive.transform import Transform
from evalcore.features.train.files import require_no_older_runs, run_files
from evalcore.jobs import Study
from evalcore.readers.metadata import ORIGIN_KEY, origin_of
from evalcore.study.export import embeddings_parquet
from evalcore.study.outputs import RECIPE_KEY, require_output, write_file

_LONGEST_STEM = 36


def candidate_files(study: Study, name: str) -> Iterator[tuple[str, bytes]]:
    """Yield any candidate's runs by file name, with their transforms if they were derived in this study.

    Query and user vectors have folders of their own, since all the files of a folder are read as one candidate.
    """
    runs = study.candidates[name].runs
    for file, run in zip(run_files(len(runs)), runs, strict=True):
        yield file, embeddings_parquet(study.load(run))
        for kind, table in run.tables.items():
            yield f"{kind}/{file}", embeddings_parquet(study.load(table))
        if isinstance(run.origin, Derived) and (transform := study.result(transform_job(run.origin))):
            yield _transform_file(file), _transform_npz(transform, run.origin)


def zipped_runs(study: Study, name: str) -> bytes:
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for file, content in candidate_files(study, name):
            archive.writestr(file, content)
    return sink.getvalue()


def write_files(study: Study, name: str, folder: Path) -> None:
    """Second tables go beside the folder. Those that the same steps made earlier must not outlast their items."""
    runs = study.candidates[name].runs
    for kind, file in product(SECOND_TABLES, run_files(len(runs))):
        with suppress(OSError, ValueError):
            if _is_run(_steps(cast(Derived, runs[0].origin)), path := _place(folder, f"{kind}/{file}")):
                path.unlink()
    for file, content in candidate_files(study, name):
        write_file(_place(folder, file), content)


def _place(folder: Path, file: str) -> Path:
    return folder.parent / f"{folder.name}-{file}" if "/" in file else folder / file


def free_folders(
    held: Study, out: Path, children: Sequence[Child], inputs: Any, force: bool, study: Path | None
) -> dict[str, Path]:
    """Return a folder for each child. Only what the same steps made of parents so named may be replaced."""
    names = [_folder_name(child) for child in children]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    folders = {child.name: out / name for child, name in zip(children, names, strict=True)}
    for child in children:
        folder, steps = folders[child.name], _steps(child.origins[0])
        require_no_older_runs(folder, len(child.origins))
        for file in run_files(len(child.origins)):
            tables = [(f"{kind}/{file}", _is_run) for kind in parent_tables(held, child.origins[0])]
            for name, is_repeat in ((file, _is_run), (_transform_file(file), _is_transform), *tables):
                require_output(
                    _place(folder, name), inputs, partial(is_repeat, steps), force=force, study=study
                )
    return folders


def _folder_name(child: Child) -> str:
    """A long name is cut before the steps, which tell the children apart."""
    stem = file_name("-".join(parent.name for parent in child.parents))[:_LONGEST_STEM]
    return file_name("-".join([stem, *child.recipe.words]))


def _transform_file(run_file: str) -> str:
    return run_file.replace(".parquet", ".transform.npz")


def _steps(origin: Derived) -> str:
    """Describe the steps without the parents' vectors, since a nightly command meets new ones."""
    return json.dumps(
        {"parents": [parent.name for parent in origin.parents], **origin.settings}, sort_keys=True
    )


def _transform_npz(transform: Transform, origin: Derived) -> bytes:
    """Write plain arrays of numbers and text, which NumPy reads with no pickle."""
    arrays: dict[str, Any] = {key: value for key, value in vars(transform).items() if value is not None}
    arrays |= {"scale": np.float32(transform.scale), "steps": _steps(origin)}
    del arrays["n_shortened"]
    np.savez(sink := io.BytesIO(), **arrays)
    return sink.getvalue()


def _is_run(steps: str, path: Path) -> bool:
    metadata = pq.read_schema(path).metadata or {}
    origin = origin_of(json.loads(metadata.get(ORIGIN_KEY, "{}")))
    return RECIPE_KEY not in metadata and isinstance(origin, Derived) and _steps(origin) == steps


def _is_transform(steps: str, path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with np.load(path, allow_pickle=False) as arrays:
        return "steps" in arrays and str(arrays["steps"]) == steps
