"""The verb ``inspect``: the health of each file, and for several, how they differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import Candidate, Embeddings, InputError
from evalcore.features.health.result import Inspection
from evalcore.features.health.verb import inspect_file, inspect_in
from evalcore.jobs import Study
from evalcore.readers import Reading, each_source, read, unused_name
from evalcore.readers.options import DEFAULTS, Kind, ReadOptions
from evalcore.readers.reading import is_ids_and_vectors
from evalcore.study.draft import working_in
from evalcore.study.settings import warn_idle

if TYPE_CHECKING:
    from evalcore.features.stability.pairs import Inspections


def inspect(
    source: Any,
    *others: Any,
    kind: Kind | None = None,
    log: Any = None,
    catalogue: Any = None,
    cutoff: str | None = None,
    target: str | None = None,
    trained_on: str | None = None,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
) -> "Inspection | Inspections":
    """Say what a file holds, and check the health of any vectors in it. Of several, also say how each two differ.

    Args:
        source: A file, a folder of runs or Python data, or a list of files or tables.
        others: Further tables of vectors, of any width.
        kind: ``"embeddings"``, ``"log"`` or ``"catalogue"``, if the guess is wrong.
        log: Events, as a path or a table, to check the vectors against.
        catalogue: Items, as a path or a table, to check the vectors against.
        cutoff: Check for a leak of the events from this time on, in place of each user's last.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        trained_on: What the vectors have seen: ``content``, ``train``, ``all`` or a date. It overrules that check.
        study: A folder that keeps what was read and the findings, and supplies a log or catalogue that is left out.
        options: Answers to a reader's questions.
    """
    is_list = isinstance(source, list | tuple) and all(map(_is_table, source))
    sources = each_source([source, *others] if others else source) if others or is_list else [source]
    against = log, catalogue, cutoff, target, trained_on
    if len(sources) < 2:
        return inspect_file(next(iter(sources), source), kind, study, options, *against)
    # These load Plotly, which one file's check starts without.
    from evalcore.features.stability.pairs import Inspections
    from evalcore.features.stability.workflow import Pair

    readings = _read_all(sources, kind, options)
    names = [reading.candidates[0].name for reading in readings]
    with working_in(study) as draft:
        files = inspect_in(draft, readings, options, *against)
        if not draft.log:
            warn_idle("a log", cutoff=cutoff, trained_on=study is None and trained_on)
        pairs = tuple(Pair(*two).run(draft) for two in combinations(names, 2))
        return Inspections(dict(zip(names, files, strict=True)), pairs, inputs=files[0].inputs)


def _is_table(given: Any) -> bool:
    """A list of anything else holds the rows of one table."""
    return isinstance(given, str | Path | Embeddings | pd.DataFrame) or is_ids_and_vectors(given)


def _read_all(sources: Sequence[Any], kind: Kind | None, options: ReadOptions) -> list[Reading]:
    """Two exports often have one file name, so the later one takes a number."""
    readings: list[Reading] = []
    taken: list[str] = []
    for source in sources:
        if not (reading := read(source, kind, options)).runs:
            raise InputError(
                f"{reading.name} holds {reading.summary}, and only embeddings are set side by side. "
                f"Give it with --{reading.kind}, or inspect it alone."
            )
        candidates = []
        for each in reading.candidates:
            taken.append(unused_name(each.name, taken))
            candidates.append(Candidate(taken[-1], each.runs))
        readings.append(replace(reading, candidates=tuple(candidates)))
    return readings
