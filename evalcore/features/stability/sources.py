"""The runs that a verb is given, as candidates of its study."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalcore.domain import Candidate, InputError
from evalcore.features.stability.drift.summary import ONE_RUN
from evalcore.jobs import Study
from evalcore.readers import ReadOptions, read_runs, unused_name
from evalcore.study.draft import working_in
from evalcore.study.inputs import store_inputs
from evalcore.study.settings import is_held_name, require_applied


@contextmanager
def study_with(
    given: str | Path | Study | None,
    sources: Mapping[str, Any],
    log: Any,
    catalogue: Any,
    options: ReadOptions,
) -> Iterator[tuple[Study, list[str]]]:
    """A draft of the study, and the candidate that stands for each source. ``sources`` is by role, such as ``left``.

    A source may name a candidate, and runs that the study holds keep their name. Others are named after their
    file, or else their role, and take a number rather than another candidate's place.
    """
    with working_in(given) as study:
        require_applied(study, options, embeddings=[*sources.values()], log=log, catalogue=catalogue)
        names: list[str] = []
        new = list(_new_candidates(study, sources, options, names, by_file=given is not None))
        store_inputs(study, log=log, catalogue=catalogue, candidates=new or None, options=options)
        yield study, names


def _new_candidates(
    study: Study, sources: Mapping[str, Any], options: ReadOptions, names: list[str], by_file: bool
) -> Iterator[Candidate]:
    """Those that the study lacks. ``names`` gains the name that stands for each source."""
    held = {name: [run.digest for run in each.runs] for name, each in study.candidates.items()}
    for role, source in sources.items():
        if isinstance(source, list | tuple) and len(source) == 1 and is_held_name(study, source[0]):
            source = source[0]
        if is_held_name(study, source):
            names.append(str(source))
            continue
        found = _read((by_file and _name_of(source)) or role, source, options)
        digests = [run.digest for run in found.runs]
        if len(sources) == len(digests) == 1:
            raise InputError(ONE_RUN)
        # Two sides never share a name by chance, since a candidate against itself means its second run.
        if same := [name for name in held if held[name] == digests and name not in names]:
            names.append(same[0])
            continue
        earlier = held.get(found.name, [])
        has_grown = len(sources) == 1 and earlier == digests[: len(earlier)]
        names.append(found.name if has_grown else unused_name(found.name, [*held, *names]))
        yield Candidate(names[-1], found.runs)


def _read(name: str, source: Any, options: ReadOptions) -> Candidate:
    runs = read_runs(source, options)
    if len(dims := sorted({run.dim for run in runs})) > 1:
        raise InputError(
            f"Runs of one method have one dimension, and these have {', '.join(map(str, dims))}. To compare two "
            "versions of different dimensions, give them to the ship check as old and new."
        )
    return Candidate(name, tuple(runs))


def _name_of(source: Any) -> str:
    """The file's name, or the folder's that holds the files; empty for tables in memory."""
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        return ""
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))
    return common.name if common.is_dir() else common.stem
