"""Files and Python data as domain objects. Notes on what was guessed go to the ``evalcore`` logger."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from evalcore.domain import Candidate, Catalogue, Embeddings, Interactions, Judgements, Queries
from evalcore.readers.formats.shards import by_shard_names
from evalcore.readers.id_lists import split_off_id_lists
from evalcore.readers.limits import release_freed_memory
from evalcore.readers.options import DEFAULTS, Kind, ReadOptions
from evalcore.readers.reading import Reading, is_ids_and_vectors, read
from evalcore.readers.source import Source, errors_named, natural_order, printable


def iter_candidates(sources: Any, options: ReadOptions = DEFAULTS, name: str = "") -> Iterator[Candidate]:
    """Candidates with distinct names, from a source, a list or names mapped to runs, read one at a time."""
    if isinstance(sources, Mapping) and not any(map(_is_vector, sources.values())):
        for key, runs in sources.items():
            yield Candidate(str(key), tuple(read_runs(runs, options, str(key))))
        return
    taken: list[str] = []
    for source in each_source(sources):
        waiting = list(_read_and_log(source, "embeddings", options, name).candidates)
        while waiting:
            taken.append(unused_name(waiting[0].name, taken))
            yield Candidate(taken[-1], waiting.pop(0).runs)


def read_runs(sources: Any, options: ReadOptions = DEFAULTS, name: str = "") -> list[Embeddings]:
    """Every run of every source. ``name`` is what messages call Python data."""
    return [run for each in iter_candidates(_by_number(sources), options, name) for run in each.runs]


def read_log(source: Any, options: ReadOptions = DEFAULTS) -> Interactions:
    return cast(Interactions, _read_and_log(source, "log", options).log)


def read_catalogue(source: Any, options: ReadOptions = DEFAULTS) -> Catalogue:
    return cast(Catalogue, _read_and_log(source, "catalogue", options).catalogue)


def read_judgements(source: Any, options: ReadOptions = DEFAULTS) -> Judgements:
    return cast(Judgements, _read_and_log(source, "judgements", options).judgements)


def read_queries(source: Any, options: ReadOptions = DEFAULTS) -> Queries:
    return cast(Queries, _read_and_log(source, "queries", options).queries)


def unused_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(choice for choice in (name, *numbered) if choice not in taken)


def _read_and_log(source: Any, kind: Kind, options: ReadOptions, name: str = "") -> Reading:
    """``name`` is what messages call Python data, which has no name of its own."""
    name = "" if (is_file := isinstance(source, str | Path | Source)) else name
    with errors_named(name) if name else nullcontext():
        reading = read(source, kind, options)
    release_freed_memory()
    _log_notes(name or reading.name, *(reading.remarks.lines if is_file else reading.remarks.notes))
    return reading


def _log_notes(name: str, *notes: str) -> None:
    for note in notes:
        logging.getLogger("evalcore").warning("%s: %s", printable(name), printable(note))


def _is_vector(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 0 and isinstance(value[0], int | float | np.number)
    return not isinstance(value, str | Path | pd.Series) and getattr(value, "ndim", None) == 1


def _by_number(sources: Any) -> Any:
    """A shell expands ``run*`` to run1, run10, run2. Any other order is the user's own, and stays."""
    if not isinstance(sources, list | tuple) or not all(isinstance(each, str | Path) for each in sources):
        return sources
    families: dict[str, list[str]] = {}
    for path in map(str, sources):
        families.setdefault(re.sub(r"\d+", "0", path), []).append(path)
    for paths in families.values():
        if (ordered := sorted(paths, key=natural_order)) != paths and ordered == sorted(paths, key=len):
            paths[:] = ordered
            _log_notes(paths[0], "It and the files named like it are taken in the order of their numbers.")
    return [families[re.sub(r"\d+", "0", str(path))].pop(0) for path in sources]


def each_source(sources: Any) -> list[Any]:
    """Return the sources in a list one by one. Id lists and shards stay with their tables."""
    is_several = isinstance(sources, list | tuple) and not is_ids_and_vectors(sources)
    if not is_several or any(map(_is_vector, sources)):
        return [sources]
    # A pattern such as runs/* names the id lists too, and each array finds its own.
    files = [Source.at(source) for source in sources if isinstance(source, str | Path)]
    if len(files) == len(sources) and (data := split_off_id_lists(files)[0]):
        for file in files:
            if file not in data:
                _log_notes(file.name, "It looks like an id list, so it is no candidate.")
        return list(by_shard_names(data, "parts"))
    return list(sources)
