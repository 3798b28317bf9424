"""Files and Python data as domain objects. Notes on what was guessed go to the ``evalcore`` logger."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions, Judgements, Queries
from evalcore.readers.cells import as_text
from evalcore.readers.formats import as_source, decode, name_of
from evalcore.readers.formats.shards import by_shard_names
from evalcore.readers.id_lists import split_off_id_lists
from evalcore.readers.limits import release_freed_memory
from evalcore.readers.options import DEFAULTS, Kind, ReadOptions
from evalcore.readers.reading import Reading, is_ids_and_vectors, read
from evalcore.readers.source import Source, errors_named, natural_order, printable


def read_embeddings(source: Any, options: ReadOptions = DEFAULTS) -> Embeddings:
    """The one run in ``source``."""
    reading = _read_and_log(source, "embeddings", options)
    if len(runs := reading.runs) > 1:
        raise InputError(
            f"{printable(reading.name)}: It holds {len(runs):,} runs. Give a file with one run here."
        )
    return runs[0]


def read_candidates(sources: Any, options: ReadOptions = DEFAULTS) -> list[Candidate]:
    """Candidates with distinct names, from one source, a list of them, or names mapped to runs."""
    return list(iter_candidates(sources, options))


def iter_candidates(sources: Any, options: ReadOptions = DEFAULTS) -> Iterator[Candidate]:
    """As ``read_candidates``, but a source is read only when the one before has been let go."""
    if _is_by_name(sources):
        for name, runs in sources.items():
            yield Candidate(str(name), tuple(_runs(runs, options, str(name))))
    else:
        yield from _candidates(sources, options)


def _candidates(sources: Any, options: ReadOptions, name: str = "") -> Iterator[Candidate]:
    taken: list[str] = []
    for source in each_source(sources):
        waiting = list(_read_and_log(source, "embeddings", options, name).candidates)
        while waiting:
            taken.append(unused_name(waiting[0].name, taken))
            yield Candidate(taken[-1], waiting.pop(0).runs)


def read_runs(sources: Any, options: ReadOptions = DEFAULTS) -> list[Embeddings]:
    """Every run of every source."""
    return _runs(sources, options)


def read_log(source: Any, options: ReadOptions = DEFAULTS) -> Interactions:
    return cast(Interactions, _read_and_log(source, "log", options).log)


def read_catalogue(source: Any, options: ReadOptions = DEFAULTS) -> Catalogue:
    return cast(Catalogue, _read_and_log(source, "catalogue", options).catalogue)


def read_judgements(source: Any, options: ReadOptions = DEFAULTS) -> Judgements:
    return cast(Judgements, _read_and_log(source, "judgements", options).judgements)


def read_queries(source: Any, options: ReadOptions = DEFAULTS) -> Queries:
    return cast(Queries, _read_and_log(source, "queries", options).queries)


def read_table(source: Any) -> pd.DataFrame:
    """Any small table with a header, every cell as text."""
    source = as_source(source)
    table = decode(source, "catalogue", ReadOptions(header=True))
    with errors_named(name_of(source)):
        if table.flaws:
            raise InputError(f"{table.flaws[0]} Mend those rows.")
        texts = {name: as_text(column) for name, column in table.columns.items()}
        return pd.DataFrame({name: pd.array(column, dtype="str") for name, column in texts.items()})


def unused_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(choice for choice in (name, *numbered) if choice not in taken)


def _runs(sources: Any, options: ReadOptions, name: str = "") -> list[Embeddings]:
    found = (
        iter_candidates(sources, options)
        if _is_by_name(sources)
        else _candidates(_by_number(sources), options, name)
    )
    return [run for candidate in found for run in candidate.runs]


def _is_by_name(sources: Any) -> bool:
    return isinstance(sources, Mapping) and not any(map(_is_vector, sources.values()))


def _read_and_log(source: Any, kind: Kind, options: ReadOptions, name: str = "") -> Reading:
    """``name`` is what messages call Python data, which has no name of its own."""
    name = "" if (is_file := isinstance(source, str | Path | Source)) else name
    with errors_named(name) if name else nullcontext():
        reading = read(source, kind, options)
    release_freed_memory()
    for note in reading.remarks.lines if is_file else reading.remarks.notes:
        _log_note(name or reading.name, note)
    return reading


def _log_note(name: str, note: str) -> None:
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
            _log_note(paths[0], "It and the files named like it are taken in the order of their numbers.")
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
                _log_note(file.name, "It looks like an id list, so it is no candidate.")
        return list(by_shard_names(data, "parts"))
    return list(sources)
